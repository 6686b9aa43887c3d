import pytest

from tea_perception.errors import InputError
from tea_perception.settings import Settings
from tea_perception.settings.loading import load_settings

ROS_FILE = "/**:\n  ros__parameters:\n    min_score: 0.5\n"


@pytest.fixture
def load(tmp_path):
    def from_text(text, *assignments, **overrides):
        path = tmp_path / "my.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(path, assignments, **overrides)

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        ROS_FILE,
        "min_score: 0.5",
        "min_score: 5e-1",
        'min_score: "0.5"',
        "\ufeff" + ROS_FILE.replace("\n", "\r\n"),
        ROS_FILE.replace("/**", "detection"),
        ROS_FILE.replace("/**", "/left/detection"),
        ROS_FILE.replace("/**", "renamed_detector"),
        "left:\n  detection:\n    ros__parameters: {min_score: 0.5}",
        ROS_FILE + "picking:\n  ros__parameters:\n    min_score: 0.50\n",
        ROS_FILE + "picking:\n  ros__parameters:\n",
        ROS_FILE + "arm_driver:\n  ros__parameters: {model: ur5, speed: 1, port: 3}",
        ROS_FILE + "    use_sim_time: true\n    qos_overrides: {/tf: {depth: 1}}\n",
    ],
)
def test_each_form_of_file_gives_the_same_settings(load, text):
    assert load(text).model_dump() == Settings(min_score=0.5).model_dump()


def test_later_sources_win(load):
    assert load("loop: true").min_score == Settings().min_score
    assert load(ROS_FILE, "min_score=0.6", min_score=None).min_score == 0.6
    assert load(ROS_FILE, "min_score=0.6", min_score=0.7).min_score == 0.7


def test_a_whole_number_serves_as_a_float_and_the_reverse(load):
    settings = load("min_score: 1\nthreads: 2.0")
    assert (repr(settings.min_score), repr(settings.threads)) == ("1.0", "2")


@pytest.mark.parametrize("name", ["no", "010", "1e3", "2024-05-01", "12:30", "茶园 a=b"])
def test_text_stays_text(load, name):
    assert load(f"source: {name}").source == name
    assert load(ROS_FILE, f"source={name}").source == name


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("loop=True", True),
        ("fp16=off", False),
        ("loop:=true", True),
        ("provider=CPU", "cpu"),
        ("source=", ""),
        ("source=[a]: #b", "[a]: #b"),
        ("arms=left,right", ["left", "right"]),
        ("arms=[left, 'no']", ["left", "no"]),
        ("arms=left", ["left"]),
    ],
)
def test_set_takes_values_as_typed(assignment, value):
    name = assignment.partition("=")[0].rstrip(":")
    assert load_settings(None, [assignment]).model_dump(mode="json")[name] == value


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("minscore: 1", "my.yaml.*no setting 'minscore'; did you mean min_score"),
        ("serial: 1", "did you mean zed_serial"),
        ("min_score: 1.5", "min_score cannot be 1.5; make it a number from 0.01 to 1"),
        ("min_score: 0,5", "min_score cannot be '0,5'"),
        ("min_score: true", "min_score cannot be 'true'"),
        ("min_score: .nan", "min_score cannot be"),
        ("min_score: inf", "min_score cannot be"),
        ("min_score:", "min_score cannot be empty"),
        ("min_score: [1]", "min_score cannot be"),
        ("threads: 1.5", "threads cannot be '1.5'; make it a whole number"),
        ("loop: maybe", "true or false"),
        ("provider: gpu", "one of auto, tensorrt, cuda, cpu"),
        ("arms: {a: b}", "arms cannot be.*a list"),
        ("min_score: 0.5\nmin_score: 0.6", "line 2 .'min_score' is given twice"),
        (ROS_FILE + ROS_FILE, "line 4.*given twice"),
        (ROS_FILE + "picking:\n  ros__parameters: {min_score: 0.6}", "0.5 in.*0.6 in.*picking"),
        (ROS_FILE.replace("__", "_"), "no `ros__parameters:`"),
        (ROS_FILE.replace("    min", "  min"), "'min_score' stands beside"),
        ("arm_driver:\n  ros__parameters: {speed: 1}", "no section is for"),
        ("new_thing: 1\nsettings_version: 2", "format version 2.*upgrade"),
        ("a:\n\tb: 1", "not valid YAML at line 2"),
        ("- min_score", "holds no settings"),
        ("", "holds no settings"),
        ("a:\xa01\nb: 2", "line 2.*plain spaces"),
        ("min_score: 0.5".encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * (2**20 + 1), "larger than 1 MB", id="huge"),
        ("zed_rate_hz: 60", "zed_rate_hz cannot be 60 at HD1080; make it 15 or 30"),
        ("zed_white_balance_k: 4650", "steps of 100"),
        ("zed_min_depth_m: 2\nzed_max_depth_m: 1", "zed_min_depth_m reaches"),
    ],
)
def test_a_wrong_file_is_refused_by_name(load, text, sentence):
    with pytest.raises(InputError, match=sentence) as refusal:
        load(text)
    assert "\n" not in str(refusal.value)


def test_an_assignment_needs_a_value():
    with pytest.raises(InputError, match="NAME=VALUE"):
        load_settings(None, ["loop"])
