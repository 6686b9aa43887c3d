"""Small recordings, and a detector that knows their truth."""

import json
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from tea_perception.cli.main import app
from tea_perception.detection.detections import Detections
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow
from tea_perception.sources.bag_writing import BagWriter, tf_message

FRAME_COUNT = 8
STEP_NS = 10**9 // 15


@cache
def row():
    return SimulatedRow(Settings(sim_resolution="VGA", target_frame="odom", sim_speed_m_s=0.3))


@cache
def captures():
    return [row().capture(index) for index in range(FRAME_COUNT)]


def frames():
    return [frame for frame, _ in captures()]


def write_bag(path, frames, world="odom"):
    with BagWriter(path) as bag:
        for frame in frames:
            link = (world, frame.frame_id, frame.pose.target_from_camera)
            bag.write("/tf", tf_message(frame.stamp_ns, link), frame.stamp_ns)
            bag.write_frame(frame)
    return path


class TruthDetector:
    """A shoot scores by its id, from 0.3 to 0.9. `on_call` is told each call's number."""

    model_path, sha256, provider = Path("truth.onnx"), "ab" * 32, "truth"
    on_call = staticmethod(lambda number: None)

    def __init__(self, settings):
        self.min_score = settings.min_score
        self._calls = 0
        self._truths = {self._key(frame.color): truth for frame, truth in captures()}

    @staticmethod
    def _key(color):
        return zlib.crc32(color[::16, ::16, :3].tobytes())

    def __call__(self, color):
        self._calls += 1
        self.on_call(self._calls)
        truth = self._truths.get(self._key(color))
        if truth is None:
            return Detections.empty()
        seen = truth[truth.visible_share >= 0.7]
        found = Detections.from_boxes(seen.boxes_xyxy, 0.3 + seen.ids % 7 / 10, seen.grades)
        found = replace(found, cut_uv=seen.cut_uv, tip_uv=seen.tip_uv)
        return found[found.scores >= self.min_score]


def use_truth_detector(monkeypatch):
    for module in ("report.replay", "report.photo_run", "labelling.label_run"):
        monkeypatch.setattr(f"tea_perception.{module}.load_detector", TruthDetector)


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def _no_nan(word):
    raise AssertionError(f"{word} is not JSON")


def lines_of(path):
    return [json.loads(line, parse_constant=_no_nan) for line in path.read_bytes().splitlines()]


def summary_of(folder):
    return json.loads((folder / "summary.json").read_bytes(), parse_constant=_no_nan)


def contents_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def noise(width, height, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
