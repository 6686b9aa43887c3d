import pytest
from support import field


@pytest.fixture(autouse=True)
def truth_detector(monkeypatch):
    field.use_truth_detector(monkeypatch)


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    return field.write_bag(tmp_path_factory.mktemp("bags") / "三号 row.mcap", field.frames())


@pytest.fixture(scope="session")
def full_run(bag, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "结果 1"
    with pytest.MonkeyPatch.context() as monkeypatch:
        field.use_truth_detector(monkeypatch)
        field.run("replay", bag, "--out", out, "--target-frame=odom", "--video", "--csv", "--mcap")
    return out
