"""The split graph under `ros2 launch`, fed by a camera and TF that keep failing.

In a built and sourced workspace: python -m benchmarks.soak [--minutes 30] [NAME:=VALUE ...]
"""

import argparse
import itertools
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from scipy.spatial import cKDTree
from sensor_msgs.msg import CameraInfo, Image
from tf2_ros import StaticTransformBroadcaster, TransformBroadcaster

from benchmarks.measuring import there_and_back
from benchmarks.ros_rig import FRAMES, Listener, listening, wait_until
from tea_perception.report.messages import header
from tea_perception.ros.camera_outputs import image_message, info_message
from tea_perception.ros.transforms import stamped_transform
from tea_perception.ros.wire import make
from tea_perception.settings import Settings
from tea_perception.simulation.row import BASE_FRAME, WORLD_FRAME, SimulatedRow
from tea_perception.sources.assembly import stamp_of

RATE_HZ, RENDERED_FRAMES = 5, 20
FAULT_S, CALM_S = 3, 7
FAULTS = ("camera loss", "corrupt frames", "TF gap", "clock back", "clock forward")
CLOCK_STEPS_S = {"clock back": (-5, -3600), "clock forward": (7, 3600)}
NODES = ("detection", "picking", "zed_camera")
STALE_S, RECOVERY_S, MEMORY_GROWTH = 1.0, 2.0, 0.05
#: The machine moves 20 mm a frame, so a neighbouring frame's transform is further off than this.
WRONG_PLACE_M, ENOUGH_POSES = 0.010, 5


class Judge:
    """Checks every pose message against what was sent under its stamp."""

    def __init__(self, row: SimulatedRow) -> None:
        self._row, self._shoots = row, cKDTree(row.canopy.shoots(-1, 2).cut_m)
        self.sent: dict[int, tuple[float, int]] = {}
        self.counts = Counter(messages=0, poses=0, stale=0, unfounded=0, wrong_frame=0)
        self.recoveries_s: dict[str, list[float]] = defaultdict(list)
        self.ages_s: list[float] = []
        self.awaited: tuple[str, float] | None = None

    def take(self, array: Any) -> None:
        self.counts["messages"] += 1
        self.counts["poses"] += len(array.poses)
        if not array.poses:
            return
        if (sent := self.sent.get(stamp_of(array))) is None:
            self.counts["unfounded"] += 1
            return
        sent_s, index = sent
        self.ages_s.append(time.monotonic() - sent_s)
        self.counts["stale"] += self.ages_s[-1] > STALE_S
        points_m = np.array([(p.position.x, p.position.y, p.position.z) for p in array.poses])
        gaps_m = self._shoots.query(points_m + self._row.odom_from_base(index / RATE_HZ)[:3, 3])[0]
        misplaced = len(gaps_m) >= ENOUGH_POSES and np.median(gaps_m) > WRONG_PLACE_M
        self.counts["wrong_frame"] += bool(array.header.frame_id != BASE_FRAME or misplaced)
        if (awaited := self.awaited) and sent_s >= awaited[1]:
            self.awaited = None
            self.recoveries_s[awaited[0]].append(time.monotonic() - awaited[1])


class Machine:
    """Drives to and fro, and publishes as another camera driver and an odometry node would."""

    def __init__(self, node: Listener, row: SimulatedRow, judge: Judge) -> None:
        self._row, self._judge = row, judge
        self._frames = list(itertools.islice(row, RENDERED_FRAMES))
        self._color = node.create_publisher(Image, "soak/rgb/image_rect", 3)
        self._depth = node.create_publisher(Image, "soak/depth/image_rect", 3)
        self._info = node.create_publisher(CameraInfo, "soak/rgb/camera_info", 3)
        self._tf, self._static_tf = TransformBroadcaster(node), StaticTransformBroadcaster(node)
        mount = BASE_FRAME, self._frames[0].frame_id, row.base_from_camera
        self._static_tf.sendTransform(stamped_transform(0, *mount))
        self._steps, self._due_s = itertools.count(), time.monotonic()
        self.clock_offset_ns = 0

    def run(self, duration_s: float, fault: str = "") -> None:
        for step in itertools.islice(self._steps, round(duration_s * RATE_HZ)):
            self._send(step, fault)
            self._due_s = max(self._due_s + 1 / RATE_HZ, time.monotonic())
            time.sleep(max(self._due_s - time.monotonic(), 0))

    def _send(self, step: int, fault: str) -> None:
        index, stamp_ns = (
            there_and_back(step, RENDERED_FRAMES),
            time.time_ns() + self.clock_offset_ns,
        )
        frame, odom_from_base = self._frames[index], self._row.odom_from_base(index / RATE_HZ)
        stamped = header(make, stamp_ns, frame.frame_id)
        color, depth = image_message(frame.color, stamped), image_message(frame.depth, stamped)
        if not fault:
            self._judge.sent[stamp_ns] = time.monotonic(), index
        elif fault == "corrupt frames" and step % 2:
            del color.data[-1000:]
        elif fault == "corrupt frames":
            depth.encoding = "garbage"
        if fault != "camera loss":
            self._info.publish(info_message(frame.intrinsics, stamped))
            self._color.publish(color)
            self._depth.publish(depth)
        if fault != "TF gap":
            link = stamped_transform(stamp_ns, WORLD_FRAME, BASE_FRAME, odom_from_base)
            self._tf.sendTransform(link)


def node_processes(launch: subprocess.Popen[bytes]) -> dict[str, psutil.Process]:
    children = psutil.Process(launch.pid).children()
    return {Path(child.cmdline()[1]).name: child for child in children if child.cmdline()}


def disturb(
    machine: Machine, judge: Judge, launch: subprocess.Popen[bytes], duration_s: float
) -> list[dict[str, Any]]:
    """Each node is killed once, early, so that the rest of the run shows its memory's growth."""
    kills = [f"kill {name}" for name in NODES]
    plan = itertools.chain(FAULTS, kills, itertools.cycle(FAULTS))
    steps_s = {fault: itertools.cycle(steps) for fault, steps in CLOCK_STEPS_S.items()}
    memory = []
    for fault in itertools.islice(plan, round(duration_s / (FAULT_S + CALM_S))):
        lasting_s = 0 if fault in kills or fault in steps_s else FAULT_S
        machine.run(lasting_s, fault)
        if fault in kills:
            node_processes(launch)[fault.split()[1]].kill()
        elif fault in steps_s:
            machine.clock_offset_ns += next(steps_s[fault]) * 10**9
        judge.awaited = fault, time.monotonic()
        machine.run(FAULT_S + CALM_S - lasting_s)
        wait_until(lambda: not judge.awaited or machine.run(1), f"poses after {fault}")
        memory.append({name: p.memory_info() for name, p in node_processes(launch).items()})
    return memory


def report(judge: Judge, memory: list[dict[str, Any]], log: str) -> bool:
    counts = judge.counts
    counts["crashes"] = len(re.findall(r"process has died.*exit code (?!-9)|Traceback", log))
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    print(f"age of poses: median {np.median(judge.ages_s):.2f} s, most {max(judge.ages_s):.2f} s")
    passed = not any(counts[name] for name in ("stale", "unfounded", "wrong_frame", "crashes"))
    for fault, times_s in judge.recoveries_s.items():
        median_s, worst_s = statistics.median(times_s), max(times_s)
        print(f"{fault} x{len(times_s)}: poses after {median_s:.2f} s, at worst {worst_s:.2f} s")
        # A killed node's time includes its restart, which is not a return of the input.
        passed &= fault.startswith("kill") or worst_s < RECOVERY_S
    # Warm means that each restarted node has met every fault twice.
    warm = memory[3 * len(FAULTS) + len(NODES) :]
    for name in NODES if warm else ():
        resident_mb = np.array([(each[name].rss, each[name].shared) for each in warm]) / 1e6
        parts = np.array_split(resident_mb, max(len(warm) // 30, 2))
        first, last = (np.median(part[:, 0]) for part in (resident_mb[:5], resident_mb[-5:]))
        private = ", ".join(f"{np.median(part[:, 0] - part[:, 1]):.0f}" for part in parts)
        growth = last / first - 1
        print(f"{name}: {first:.0f} MB warm, {last:.0f} MB at the end ({growth:+.1%})")
        print(f"  unshared, about every five minutes: {private} MB")
        passed &= growth < MEMORY_GROWTH
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("launch_arguments", nargs="*", metavar="NAME:=VALUE")
    options = parser.parse_args()
    # A background job ignores SIGINT, and launch would inherit that and never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    row = SimulatedRow(Settings(sim_resolution="VGA", sim_rate_hz=RATE_HZ, sim_distance_m=0.35))
    judge = Judge(row)
    command = ["ros2", "launch", "tea_perception", "topics.launch.py", "split:=true"]
    command += [*(f"{name}:={frame}" for name, frame in FRAMES.items()), *options.launch_arguments]
    log = Path(tempfile.mkdtemp(prefix="soak_")) / "launch.log"
    print(f"The output of the launch and its nodes is in {log}.", flush=True)
    with listening(judge.take) as listener, log.open("w") as output:
        machine = Machine(listener, row, judge)
        with subprocess.Popen(command, stdout=output, stderr=output) as launch:
            try:
                wait_until(lambda: judge.counts["poses"] or machine.run(1), "the first pose")
                memory = disturb(machine, judge, launch, options.minutes * 60)
            finally:
                launch.send_signal(signal.SIGINT)
    passed = report(judge, memory, log.read_text())
    print("Passed." if passed else "Failed.")
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
