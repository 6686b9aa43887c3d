"""Rate, loss, latency, start-up and memory of the running graph, on frames rendered beforehand.

python -m benchmarks.graph --resolution HD1080 --rate 30 [--split] [--set NAME=VALUE]
"""

import argparse
import itertools
import json
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import peak_bytes, there_and_back
from benchmarks.ros_rig import FRAMES, Listener, listening, wait_until
from tea_perception.frame import Frame
from tea_perception.ros.graph import Graph
from tea_perception.ros.stopping import stop_on_signals
from tea_perception.settings.loading import load_settings
from tea_perception.sources.assembly import stamp_of
from tea_perception.sources.source import Source

_RENDERED_FRAMES = 8
_WARM_UP_S, _SETTLE_S = 2.0, 1.5


@dataclass(frozen=True)
class Figures:
    """Latency runs from a frame's arrival in `zed_camera` to its poses in another process.

    Start-up runs from the launch to the first message that holds a pose. Memory is the sum of the
    processes' peaks, less the rendered frames.
    """

    frames: int
    rate_hz: float
    lost_in_transport: int
    median_latency_ms: float
    p99_latency_ms: float
    first_pose_s: float
    peak_memory_mb: float


class Rendered(Source):
    """Copies each frame, as the ZED source does. SIGUSR1 pauses it, and starts it again."""

    is_live = True

    def __init__(self, frames: list[Frame], rate_hz: float) -> None:
        super().__init__()
        self._frames, self._period_s = frames, 1 / rate_hz
        self._running = threading.Event()
        self._running.set()
        signal.signal(signal.SIGUSR1, self._toggle)

    def __iter__(self) -> Iterator[Frame]:
        due_s = time.monotonic()
        for step in itertools.count():
            self._running.wait()
            due_s = max(due_s + self._period_s, time.monotonic())
            time.sleep(max(due_s - time.monotonic(), 0))
            frame = self._frames[there_and_back(step, len(self._frames))]
            stamp_ns = time.time_ns()
            yield replace(
                frame, color=frame.color.copy(), depth=frame.depth.copy(), stamp_ns=stamp_ns
            )

    def _toggle(self, *_: object) -> None:
        (self._running.clear if self._running.is_set() else self._running.set)()


def measure(
    resolution: str = "HD1080",
    rate_hz: float = 30,
    split: bool = False,
    duration_s: float = 20,
    settings: Mapping[str, Any] | None = None,
) -> Figures:
    from tea_perception.simulation.row import SimulatedRow

    given = {"source": "sim", "sim_resolution": resolution, "sim_rate_hz": rate_hz, **FRAMES}
    given |= settings or {}
    frames = list(itertools.islice(SimulatedRow(load_settings(**given)), _RENDERED_FRAMES))
    arrivals: list[tuple[int, int, int]] = []

    def note(array: Any) -> None:
        arrivals.append((stamp_of(array), time.time_ns(), len(array.poses)))

    with ExitStack() as stack:
        frames_file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "frames"
        frames_file.write_bytes(pickle.dumps(frames, protocol=5))
        listener = stack.enter_context(listening(note))
        launched_ns = time.time_ns()
        nodes = []
        for name in ("zed_camera", "detection", "picking") if split else ("",):
            serve = "import sys; from benchmarks.graph import serve; serve(*sys.argv[1:])"
            command = [sys.executable, "-c", serve, name, json.dumps(given), str(frames_file)]
            nodes.append(
                stack.enter_context(subprocess.Popen(command, cwd=Path(__file__).parents[1]))
            )
            stack.callback(nodes[-1].terminate)

        wait_until(lambda: any(count for *_, count in arrivals), "the first pose")
        first_ns = next(arrived_ns for _, arrived_ns, count in arrivals if count)
        time.sleep(_WARM_UP_S)
        before = _counts_at_rest(nodes[0], listener)
        arrivals.clear()
        time.sleep(duration_s)
        sent, unpublished, paired = _counts_at_rest(nodes[0], listener) - before
        measured = np.array(arrivals.copy())
        memory_bytes = sum(peak_bytes(node.pid) for node in nodes) - frames_file.stat().st_size

    measured = measured[measured[:, 0] < measured[0, 0] + duration_s * 1e9]
    stamps_ns, arrivals_ns, _ = measured.T
    median_ms, p99_ms = np.percentile((arrivals_ns - stamps_ns) / 1e6, [50, 99]).round(1).tolist()
    return Figures(
        frames=int(sent),
        rate_hz=round(float((len(stamps_ns) - 1) / np.ptp(stamps_ns) * 1e9), 1),
        lost_in_transport=int(sent - unpublished - paired) if split else 0,
        median_latency_ms=median_ms,
        p99_latency_ms=p99_ms,
        first_pose_s=round((first_ns - launched_ns) / 1e9, 2),
        peak_memory_mb=round(memory_bytes / 1e6),
    )


def serve(alone: str, given_json: str, frames_file: str) -> None:
    def open_source(settings: Any) -> Source:
        with Path(frames_file).open("rb") as file:
            return Rendered(pickle.load(file), settings.sim_rate_hz)

    with stop_on_signals() as stop, Graph(stop, ["serve"]) as graph:
        graph.add_stages(json.loads(given_json), alone or None, open_source)
        graph.run()


def _counts_at_rest(camera: subprocess.Popen[bytes], listener: Listener) -> Any:
    """With the camera paused, so that no frame is under way."""
    camera.send_signal(signal.SIGUSR1)
    time.sleep(_SETTLE_S)
    source, sink = listener.values["zed_camera"], listener.values["picking"]
    camera.send_signal(signal.SIGUSR1)
    return np.array([source["frames"], source["dropped"], sink.get("paired", 0)], int)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--resolution", default="HD1080", help="VGA, HD720, HD1080 or HD2K")
    parser.add_argument("--rate", type=float, default=30, help="frames a second")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--split", action="store_true", help="three processes; needs a full ROS 2")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    settings = load_settings(None, options.set).model_dump(exclude_unset=True)
    figures = measure(options.resolution, options.rate, options.split, options.seconds, settings)
    print(json.dumps(asdict(figures), indent=2))


if __name__ == "__main__":
    main()
