import pytest

from tea_perception.resources import resource_path
from tea_perception.settings import Settings
from tea_perception.settings.declaration import declarations
from tea_perception.settings.loading import load_settings
from tea_perception.settings.reference import generated_files, parameter_file


@pytest.mark.parametrize("relative", generated_files())
def test_the_generated_files_are_current(pytestconfig, relative):
    written = (pytestconfig.rootpath / relative).read_text(encoding="utf-8")
    assert written == generated_files()[relative], "run `make reference`"


def test_the_shipped_file_gives_the_defaults():
    loaded = load_settings(resource_path("config/tea_perception.yaml"))
    assert loaded.model_dump(mode="json") == Settings().model_dump(mode="json")


def test_saved_settings_load_again(tmp_path):
    settings = load_settings(source='C:\\茶 "園"\n#🍵', pair_tolerance_s=1e-5, arms=["no", "y"])
    path = tmp_path / "params.yaml"
    path.write_text(parameter_file(settings.model_dump()), encoding="utf-8")
    assert load_settings(path).model_dump(mode="json") == settings.model_dump(mode="json")


def test_every_setting_is_declared_once_with_a_type_that_ros_has():
    declared = declarations(Settings)
    assert sorted(each.name for each in declared) == sorted(Settings.model_fields)
    assert {each.item_type for each in declared} <= {bool, int, float, str}
