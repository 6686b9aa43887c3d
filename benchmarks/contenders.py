"""Times one contender on stored frames, in a process whose memory and threads are its own."""

import pickle
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.measuring import peak_bytes, there_and_back
from tea_perception.frame import Frame

Step = Callable[[Frame], tuple[int, dict[str, float]]]
_WARM_UP_FRAMES = 5


@dataclass(frozen=True)
class Timing:
    """`seconds` has each frame's time under "total" and under each stage's name."""

    seconds: dict[str, list[float]]
    found: int
    peak_memory_mb: float


def our_step(settings: dict[str, Any]) -> Step:
    from tea_perception.pipeline import Pipeline
    from tea_perception.settings.loading import load_settings

    pipeline = Pipeline(load_settings(target_frame="odom", **settings))
    in_networks_s: list[float] = []

    def timed(run: Callable[[Any], Any], tensor: Any) -> Any:
        started = time.perf_counter()
        outputs = run(tensor)
        in_networks_s.append(time.perf_counter() - started)
        return outputs

    for network in getattr(pipeline.detect, "networks", []):
        network.run = partial(timed, network.run)

    def step(frame: Frame) -> tuple[int, dict[str, float]]:
        in_networks_s.clear()
        result = pipeline.process(frame)
        return len(result.detections), {**result.seconds, "network": sum(in_networks_s)}

    return step


def export_paper_network(folder: Path) -> Path:
    """YOLOv4-lighted + ICBAM at the paper's size, untrained: weights do not change its time."""
    from tea_perception.training.checkpoint import Checkpoint
    from tea_perception.training.plan import Architecture, Plan
    from tea_perception.training.run import MODEL_NAME, TrainingRun

    architecture = Architecture(network="yolov4-lighted", input_size=416)
    TrainingRun(folder, Checkpoint(architecture=architecture, plan=Plan())).export()
    return folder / MODEL_NAME


def paper_network_step(model: Path) -> Step:
    from tea_perception.detection.runtime import Network
    from tea_perception.settings import Settings

    network = Network(model, Settings())

    def step(frame: Frame) -> tuple[int, dict[str, float]]:
        network.run(frame.color[None, :416, :416].copy())
        return 0, {}

    return step


def time_frames(make_step: Callable[[], Step], frames_file: Path, duration_s: float) -> Timing:
    with frames_file.open("rb") as file:
        frames: list[Frame] = pickle.load(file)
    step, seconds, index, ends_s = make_step(), defaultdict(list), 0, float("inf")
    while time.perf_counter() < ends_s:
        frame = frames[there_and_back(index, len(frames))]
        frame = replace(frame, stamp_ns=index * 10**9 // 30)
        started = time.perf_counter()
        found, stages = step(frame)
        stages["total"] = time.perf_counter() - started
        index += 1
        if index == _WARM_UP_FRAMES:
            ends_s = time.perf_counter() + duration_s
        elif index > _WARM_UP_FRAMES:
            for name, value in stages.items():
                seconds[name].append(value)
    return Timing(dict(seconds), found, (peak_bytes() - frames_file.stat().st_size) / 1e6)
