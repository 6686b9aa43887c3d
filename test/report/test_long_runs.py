"""What the report keeps is bounded, however long or crowded a run is."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support import field

from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame, Intrinsics
from tea_perception.pipeline import Pipeline
from tea_perception.report import row_map, samples, timeline
from tea_perception.report.distribution import Distribution
from tea_perception.report.records import photo_record
from tea_perception.settings import Settings
from tea_perception.targets.targets import Withheld

SETTINGS = Settings(target_frame="odom")


@pytest.fixture(scope="module")
def result():
    return Pipeline(SETTINGS, field.TruthDetector(SETTINGS)).process(field.frames()[0])


def test_the_timeline_keeps_its_totals_in_few_bins(result):
    line = timeline.Timeline()
    for index in range(5000):
        line.add(result, index / 15) if index < 4000 else line.add_skipped()
    drawn = line.page_data()
    assert len(drawn["used"]) <= timeline.MAX_BINS
    assert (sum(drawn["used"]), sum(drawn["skipped"])) == (4000, 1000)
    assert (drawn["picks"][0], drawn["picks"][-1]) == (len(result.picks), None)


@pytest.mark.parametrize("expected", [None, 10, 20_000])
def test_samples_span_the_run_whatever_length_was_expected(monkeypatch, expected):
    described = []
    monkeypatch.setattr(samples, "_described", lambda *_: described.append(1) or {})
    chosen = samples.Samples(expected, SETTINGS)
    for index in range(20_000):
        if chosen.wants(index):
            chosen.add(index, 0.0, None, None, None)
    indices = [sample["index"] for sample in chosen.kept]
    assert samples.MAX_SAMPLES // 2 <= len(indices) <= samples.MAX_SAMPLES
    assert np.diff([0, *indices, 20_000]).max() <= 2600 and len(described) < 100


def test_the_worst_samples_and_map_fit_in_20_mb(result):
    rows = row_map.RowMap(SETTINGS)
    for start in range(0, 2 * row_map.MAX_SHOOTS, 1000):
        ids = np.arange(start, start + 1000)
        shoots = Withheld(ids, ids[:, None] / [7.0, -13, 17], np.full(1000, "unsteady_depth"))
        rows.add(field.frames()[0], replace(result, withheld=shoots), 12345.678)
    drawn = rows.page_data()
    assert (drawn["one_in"], len(drawn["shoots"])) == (2, row_map.MAX_SHOOTS)

    depth = np.random.default_rng(0).integers(400, 500, (1280, 1280), np.uint16)
    frame = Frame(field.noise(1280, 1280), depth, Intrinsics(1280, 1280, 900, 900, 640, 640))
    corners = np.random.default_rng(0).uniform(10, 1200, (500, 2))
    crowd = Detections.from_boxes(np.hstack([corners, corners + 60]))
    chosen = samples.Samples(1, Settings())
    chosen.add(0, 0.0, frame, Pipeline(Settings(), lambda _: crowd).process(frame), crowd)
    assert len(json.dumps(chosen.kept)) * samples.MAX_SAMPLES + len(json.dumps(drawn)) < 19.5e6


def test_the_map_is_in_the_tracking_frame():
    settings = Settings(target_frame="base_link", tracking_frame="odom")
    frame = field.frames()[-1]
    on_base = replace(
        frame, pose=replace(frame.pose, target_from_camera=field.row().base_from_camera)
    )
    maps = []
    for each, given in ((frame, SETTINGS), (on_base, settings)):
        rows = row_map.RowMap(given)
        rows.add(each, Pipeline(given, field.TruthDetector(given)).process(each), 0.0)
        maps.append([shoot[1:4] for shoot in rows.page_data()["shoots"]])
    assert maps[0]
    np.testing.assert_allclose(*maps, atol=2e-4)


def test_a_point_that_the_model_lacks_is_null():
    (found,) = photo_record("a.jpg", Detections.from_boxes([[0, 0, 5, 5]]))["detections"]
    assert found["cut_point"] is found["tip"] is None


def test_percentiles_are_within_one_percent():
    values, spread = np.random.default_rng(0).lognormal(3, 1, 5000), Distribution()
    for value in values:
        spread.add(value)
    exact = [values.mean(), *np.percentile(values, [50, 99, 100])]
    assert list(spread.summary().values()) == pytest.approx(exact, rel=0.01)
