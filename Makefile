# Needs only Python 3.10 to 3.12. Choose one with `make test PYTHON=python3.12`.
PYTHON ?= python3
DEMO := .venv-demo/bin
TEST := .venv-test/bin

# A sourced ROS install must not leak into these environments, which carry their own ROS wheels.
unexport PYTHONPATH AMENT_PREFIX_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: demo test lint reference pins
.PRECIOUS: .venv-%/installed

demo: .venv-demo/installed
	$(DEMO)/tea-perception demo

test: lint
	$(TEST)/python -m pytest

lint: .venv-test/installed
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/mypy
	$(TEST)/lint-imports

reference: .venv-demo/installed
	$(DEMO)/python -m tea_perception.settings.reference

# After a change of dependencies in setup.cfg. Needs uv.
COMPILE := uv pip compile setup.cfg --quiet --universal --python-version 3.10 --no-annotate \
	--custom-compile-command "make pins"
pins:
	$(COMPILE) --all-extras -o requirements/test.txt
	$(COMPILE) --extra ros -c requirements/test.txt -o requirements/demo.txt

.venv-%/installed: requirements/%.txt setup.cfg
	@$(PYTHON) -c 'import sys; (3, 10) <= sys.version_info[:2] <= (3, 12) or \
	sys.exit("This needs Python 3.10 to 3.12; choose one with PYTHON=python3.12.")'
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --no-deps -r $<
	$(@D)/bin/python -m pip install --quiet --no-deps --editable .
	touch $@
