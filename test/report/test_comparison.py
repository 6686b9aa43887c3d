import json
import shutil

import pytest
from support.field import lines_of, run


def compared(a, b):
    return json.loads(run("compare", a, b, "--json"))


def test_a_run_equals_itself(full_run):
    found = compared(full_run, full_run / "picks.jsonl")
    assert (found["gained"], found["lost"], found["moved"]) == ({}, {}, 0)
    assert found["kept"] == found["picks"][0] > 0
    assert "settings are the same" in run("compare", full_run, full_run)


def test_a_threshold_loses_picks_and_an_offset_moves_the_rest(bag, full_run, tmp_path):
    changes = ["--min-score=0.65", "--set=cut_offset_m=0.004", "--target-frame=odom"]
    run("replay", bag, "--out", tmp_path, "--every", 2, *changes)
    scores = [p["score"] for x in lines_of(full_run / "picks.jsonl")[::2] for p in x["picks"]]
    weak = sum(score < 0.65 for score in scores)
    found = compared(full_run, tmp_path)
    assert found["shared_frames"] == 4
    assert found["differences"]["cut_offset_m"] == [0, 0.004]
    assert found["lost"] == compared(tmp_path, full_run)["gained"] == {"not_detected": weak}
    assert found["moved"] == found["kept"] == len(scores) - weak
    assert found["shift_mm"]["median"] == pytest.approx(4, abs=0.1)
    assert f"Lost: {weak} (in B: not_detected {weak})" in run("compare", full_run, tmp_path)


def test_a_lost_pick_names_its_rejection(full_run, tmp_path):
    other = shutil.copytree(full_run, tmp_path / "b")
    line = lines_of(other / "picks.jsonl")[3]
    line["rejected"].append({"box": line["picks"].pop()["box"], "reason": "hidden"})
    (other / "picks.jsonl").write_text(json.dumps(line) + "\r\n\r\n", encoding="utf-8-sig")
    found = compared(full_run, other)
    assert found["lost"] == {"hidden": 1}
    assert [frame["time_s"] for frame in found["most_changed"]] == [0.2]


def test_a_neighbour_that_both_reject_is_not_the_reason(full_run, tmp_path):
    line = lines_of(full_run / "picks.jsonl")[3]
    beside = [edge + 1 for edge in line["picks"][-1]["box"]]
    line["rejected"].append({"box": beside, "reason": "duplicate"})
    for name in "ab":
        shutil.copytree(full_run, tmp_path / name)
        (tmp_path / name / "picks.jsonl").write_text(json.dumps(line))
        line["picks"].pop()
    assert compared(tmp_path / "a", tmp_path / "b")["lost"] == {"not_detected": 1}


def test_positions_in_different_frames_are_not_compared(bag, full_run, tmp_path):
    run("replay", bag, "--out", tmp_path, "--end", 0.1)
    assert compared(full_run, tmp_path)["moved"] is None
    assert "different target frames" in run("compare", full_run, tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "share no frame"), ('{"stamp_ns": 1, "pi', "line 1"), ("[]", "line 1")],
)
def test_what_cannot_be_compared_is_named(full_run, tmp_path, text, cause):
    assert "not the folder of a replay" in run("compare", full_run, tmp_path, status=2)
    shutil.copy(full_run / "summary.json", tmp_path)
    (tmp_path / "picks.jsonl").write_text(text)
    assert cause in run("compare", full_run, tmp_path, status=2)
