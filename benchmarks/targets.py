"""Times the targets stage on synthetic picks: at 50 and 500 targets, and over an hour's drive.

python benchmarks/targets.py [--minutes 60]
"""

import argparse
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.targets import Rig, grid

RATE_HZ, SPEED_M_S, VIEW_M = 15, 0.1, 0.8
#: Where shoots come into view, and how far behind that they leave the reach.
REACH_BOX_M = [-0.45, -1, -1, 1, 1, 1]


def drive(columns: int, rows: int, frames: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each frame: seconds for update, next pick and report; the targets; resident bytes.

    One pick in ten is missing from each frame, and an arm picks twice a second.
    """
    spacing_m = VIEW_M / columns
    field_m = grid(columns, rows, spacing_m)
    rig = Rig(field_m, noisy=True, reach_box_m=REACH_BOX_M)
    rig.speed_m_s = SPEED_M_S
    present = np.ones(len(field_m), bool)
    process, records = psutil.Process(), np.empty((frames, 3))
    for index in range(frames):
        # A shoot that has left the view comes back as a new one ahead.
        passed = rig.shoots_m[:, 0] < rig.x_m - VIEW_M / 2
        rig.shoots_m[passed, 0] += VIEW_M
        present |= passed
        frame, picks = rig.see(present & (rig.random.random(len(present)) < 0.9))

        started = perf_counter()
        targets, _ = rig.keeper.update(frame, picks, rig.settings)
        target = rig.keeper.next_pick("arm")
        if picked := len(target) and index % 8 == 0:
            rig.keeper.report("arm", frame.stamp_ns, target.positions_m[0], picked=True)
        records[index] = perf_counter() - started, len(targets), process.memory_info().rss
        if picked:
            present &= np.linalg.norm(rig.shoots_m - rig.in_world(target), axis=1) > 0.01
    return records[:, 0], records[:, 1], records[:, 2]


def summary(seconds: np.ndarray, counts: np.ndarray) -> str:
    median_ms, tail_ms = 1000 * np.percentile(seconds, [50, 99])
    return (
        f"{counts.mean():.0f} targets: median {median_ms:.2f} ms, 99th percentile {tail_ms:.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=int, default=60, help="of simulated driving")
    minutes = parser.parse_args().minutes
    for columns, rows in ((11, 6), (34, 16)):
        seconds, counts, _ = drive(columns, rows, 400)
        print(summary(seconds[150:], counts[150:]), flush=True)
    if minutes:
        parts = (np.array_split(x, 6) for x in drive(11, 6, minutes * 60 * RATE_HZ))
        for part, (seconds, counts, resident) in enumerate(zip(*parts, strict=True), 1):
            memory = f"{resident[-1] / 1e6:.0f} MB"
            print(f"To minute {part * minutes / 6:.0f}: {summary(seconds, counts)}; {memory}")


if __name__ == "__main__":
    main()
