import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import yaml
from support import field
from support.field import contents_of, lines_of, run, summary_of

from tea_perception import geometry
from tea_perception.images.photos import read_photo, write_image
from tea_perception.report.streaming import read_ahead
from tea_perception.settings.loading import read_parameters


def test_lines_follow_the_contract_and_match_the_truth(full_run):
    lines = lines_of(full_run / "picks.jsonl")
    assert [line["stamp_ns"] for line in lines] == [frame.stamp_ns for frame in field.frames()]
    last, (frame, truth) = lines[-1], field.captures()[-1]
    assert last["frame_id"] == "odom"
    assert {"box", "score", "grade", "pixel", "position", "orientation"} < set(last["picks"][0])
    assert {"id", "position", "orientation", "sigma_m", "sway_m"} < set(last["targets"][0])
    assert {each["reason"] for each in lines[0]["withheld"]} == {"unconfirmed"}
    truth_m = geometry.move_points(frame.pose.target_from_camera, truth.cut_m)
    for part in ("picks", "targets"):
        found_m = np.array([each["position"] for each in last[part]])
        assert np.median(np.linalg.norm(found_m[:, None] - truth_m, axis=2).min(1)) < 0.008


def test_summary_adds_up(full_run):
    summary, lines = summary_of(full_run), lines_of(full_run / "picks.jsonl")
    assert (summary["format_version"], summary["frames"]) == (1, field.FRAME_COUNT)
    assert summary["model"]["sha256"] == field.TruthDetector.sha256
    assert summary["picks"] == sum(len(line["picks"]) for line in lines)
    assert summary["detections"] == summary["picks"] + sum(summary["rejected"].values())
    assert summary["distinct_targets"] == len({t["id"] for line in lines for t in line["targets"]})
    assert " ".join(summary["timing"]["stages_ms"]) == "reading detection picking targets writing"
    assert {*summary["files"], "summary.json"} == {path.name for path in full_run.iterdir()}


def test_saved_settings_repeat_the_run_byte_for_byte(bag, full_run, tmp_path):
    run("replay", bag, "--out", tmp_path, "--params", full_run / "params.yaml")
    assert (tmp_path / "picks.jsonl").read_bytes() == (full_run / "picks.jsonl").read_bytes()


def test_saved_settings_hold_what_was_given_and_never_the_source(bag, tmp_path):
    run("replay", bag, "--out", tmp_path, "--end=0.1", "--set=source=sim", "--set=grades=bud")
    assert read_parameters(tmp_path / "params.yaml") == {"settings_version": 1, "grades": ["bud"]}


def test_start_end_and_every_choose_frames(bag, tmp_path):
    run("replay", bag, "--out", tmp_path, "--start", 0.1, "--end", 0.35, "--every", 2)
    stamps = [line["stamp_ns"] for line in lines_of(tmp_path / "picks.jsonl")]
    assert stamps == [field.frames()[index].stamp_ns for index in (2, 4)]


def test_a_wrong_topic_is_named_and_nothing_is_written(bag, tmp_path):
    said = run("replay", bag, "--out", tmp_path / "a" / "b", "--depth-topic", "/deep", status=2)
    assert "/deep" in said
    assert not contents_of(tmp_path)


def test_a_recording_with_no_usable_frame_names_the_commonest_cause(bag, tmp_path):
    said = run("replay", bag, "--out", tmp_path / "out", "--target-frame", "arm_base", status=2)
    assert "arm_base" in said and said.count("\n") == 1
    assert not contents_of(tmp_path)


def test_bad_frames_are_counted_and_a_frame_of_holes_gets_its_line(tmp_path):
    first, second, third = field.frames()[:3]
    holes = replace(second, depth=np.full_like(second.depth, np.nan))
    lost = replace(third, frame_id="elsewhere")
    with field.BagWriter(tmp_path / "a.mcap") as bag:
        link = ("odom", first.frame_id, first.pose.target_from_camera)
        bag.write("/tf_static", field.tf_message(first.stamp_ns, link), first.stamp_ns)
        for frame in (first, holes, lost):
            bag.write_frame(frame)
    said = run("replay", tmp_path / "a.mcap", "--out", tmp_path / "out", "--target-frame", "odom")
    _, of_holes = lines_of(tmp_path / "out" / "picks.jsonl")
    assert not of_holes["picks"] and "no_depth" in {x["reason"] for x in of_holes["rejected"]}
    assert summary_of(tmp_path / "out")["skipped"] == {"no_transform": 1}
    assert "Skipped 1 (no_transform)" in said


def stills(folder, frame):
    folder.mkdir(parents=True)
    camera = frame.intrinsics
    write_image(folder / "color.png", frame.color)
    depth_mm = np.nan_to_num(frame.depth * 1000, posinf=0, neginf=0).astype(np.uint16)
    write_image(folder / "depth.png", depth_mm)
    matrix = {
        "data": [float(x) for x in (camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1)]
    }
    info = {"image_width": camera.width, "image_height": camera.height, "camera_matrix": matrix}
    (folder / "camera_info.yaml").write_text(yaml.safe_dump(info))
    return folder


def test_stills_get_overlays_even_in_a_folder_named_sim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = field.frames()[0]
    for name in "ab":
        stills(tmp_path / "sim" / name, frame)
    run("replay", "sim/a", "--out", "one", "--video")
    run("replay", "sim", "--out", "two")
    overlay = read_photo(tmp_path / "one" / "overlay.jpg")
    u, v = np.round(lines_of(tmp_path / "one" / "picks.jsonl")[0]["picks"][0]["pixel"]).astype(int)
    assert overlay.shape[:2] == frame.color.shape[:2]
    assert overlay[v, u, 2] > 180 > overlay[v, u, 1]
    assert len(list((tmp_path / "two" / "overlays").iterdir())) == 2


def at_call(monkeypatch, number, action):
    on_call = staticmethod(lambda call: call == number and action())
    monkeypatch.setattr(field.TruthDetector, "on_call", on_call)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_was_done(bag, full_run, tmp_path, monkeypatch, number):
    at_call(monkeypatch, 2, lambda: signal.raise_signal(number))
    run("replay", bag, "--out", tmp_path, "--target-frame=odom", "--mcap", status=130)
    # Detection runs a frame ahead, so the signal meets the first frame or the second.
    whole = lines_of(full_run / "picks.jsonl")
    assert lines_of(tmp_path / "picks.jsonl") in (whole[:1], whole[:2])
    assert summary_of(tmp_path)["interrupted"] and (tmp_path / "topics.mcap").exists()
    assert "was interrupted" in (tmp_path / "report.html").read_text("utf-8")


def test_an_earlier_run_survives_refusal_failure_and_interruption(bag, tmp_path, monkeypatch):
    run("replay", bag, "--out", tmp_path, "--end", 0.1)
    earlier = contents_of(tmp_path)
    assert "--overwrite" in run("replay", bag, "--out", tmp_path, status=2)
    run("replay", bag, "--out", tmp_path, "--overwrite", "--target-frame", "nowhere", status=2)

    def fill_the_disk():
        raise OSError(28, "No space left on device")

    at_call(monkeypatch, 2, fill_the_disk)
    assert "No space left" in run("replay", bag, "--out", tmp_path, "--overwrite", status=2)
    assert contents_of(tmp_path) == earlier

    at_call(monkeypatch, 1, lambda: signal.raise_signal(signal.SIGINT))
    said = run("replay", bag, "--out", tmp_path, "--overwrite", status=130)
    (kept,) = tmp_path.glob("interrupted-*")
    assert earlier.items() < contents_of(tmp_path).items()
    assert len(lines_of(kept / "picks.jsonl")) == 1 and kept.name in said


def test_reading_runs_ahead_of_processing_but_not_far():
    taken, third_taken = [], threading.Event()

    def items():
        for item in range(100):
            taken.append(item)
            if item == 2:
                third_taken.set()
            yield item

    with ThreadPoolExecutor(1) as reader:
        assert next(read_ahead(items(), reader)) == 0
        assert third_taken.wait(60)
    assert taken == [0, 1, 2]


def test_the_folder_of_a_bag_is_never_written_to(tmp_path):
    with field.BagWriter(tmp_path / "a.mcap", with_metadata=True) as bag:
        bag.write_frame(field.frames()[0])
    before = contents_of(tmp_path)
    for path in (tmp_path, tmp_path / "a.mcap", tmp_path / "metadata.yaml"):
        assert "never written to" in run("replay", path, "--out", tmp_path, "--mcap", status=2)
    assert contents_of(tmp_path) == before
