import configparser
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tea_perception import __version__

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("tea_perception", "config", "launch", "models", "resource")
FILES = ("setup.py", "setup.cfg", "pyproject.toml", "package.xml", "MANIFEST.in")


def names_in(requirements):
    return {name.lower() for name in re.findall(r"^[\w-]+", requirements, re.MULTILINE)}


def test_ros_and_python_agree_on_the_version():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__


def test_the_pins_cover_every_dependency_and_leave_a_robots_own_alone():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    pinned = {path.stem: names_in(path.read_text()) for path in ROOT.glob("requirements/*.txt")}
    needed = names_in(setup["options"]["install_requires"])
    extras = setup["options.extras_require"]
    assert needed | names_in("\n".join(extras.values())) <= pinned["test"]
    assert needed | names_in(extras["ros"]) <= pinned["demo"]
    assert "torch" not in pinned["demo"]
    from_the_distro = {"numpy", "opencv-python-headless", "scipy", "matplotlib"}
    assert needed - pinned["robot"] == from_the_distro | {"onnxruntime"}


def test_a_wheel_finds_its_model_and_files_outside_the_checkout(tmp_path):
    pytest.importorskip("build")
    source, target = tmp_path / "source", tmp_path / "target"
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", source]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = (source / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        packed = {name.rpartition("/share/tea_perception/")[2] for name in archive.namelist()}
    for name in FOLDERS[:-1]:
        files = [path for path in (source / name).rglob("*") if path.is_file()]
        assert {path.relative_to(source).as_posix() for path in files} <= packed

    options = ["--no-deps", "--no-index", "--no-compile", "--target", target, wheel]
    subprocess.run([sys.executable, "-m", "pip", "install", *options], check=True)
    command = [target / "bin/tea-perception", "doctor", "--source", "sim"]
    environment = os.environ | {"PYTHONPATH": str(target)}
    report = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert f"ok   model       {target}/share/tea_perception/models/" in report.stdout
