"""Drives along unseen simulated rows while simulated arms pick, and scores the result.

    python benchmarks/closed_loop.py --attempts 1000

benchmarks/hand_eye.py and benchmarks/targets.py measure calibration and this stage's time.
"""

import argparse
import itertools
from collections.abc import Iterator
from typing import Any

from tea_perception.detection.detections import Detect
from tea_perception.detection.detector import load_detector
from tea_perception.evaluation.closed_loop import LOOP_SETTINGS, Referee, Score
from tea_perception.evaluation.closed_loop_arm import SimulatedArm, drive
from tea_perception.evaluation.closed_loop_audit import Audit
from tea_perception.frame import Frame
from tea_perception.pipeline import Locator, Pipeline, Result
from tea_perception.settings import Settings
from tea_perception.settings.loading import load_settings
from tea_perception.simulation.row import SimulatedRow
from tea_perception.simulation.truth import Truth

# Enough arms for the densest row, so that the score is perception's and not the machine's. They
# work where shoots leave the view; further ahead, targets are less exact.
MACHINE: dict[str, Any] = {
    **LOOP_SETTINGS,
    "arms": ["arm_1", "arm_2", "arm_3", "arm_4"],
    "reach_box_m": [-0.45, -0.25, 0.55, -0.18, 0.25, 0.95],
}
CYCLE_S = 0.2
STILL_AIR: dict[str, Any] = {**MACHINE, "sim_sway_m": 0, "sim_distance_m": 0.4}
STANDING: dict[str, Any] = {
    **STILL_AIR,
    "sim_speed_m_s": 0,
    "reach_box_m": [-0.15, -0.25, 0.55, 0.1, 0.25, 0.95],
}


def run_row(
    settings: Settings, detect: Detect | None, seconds: float, audit: Audit, picking: bool
) -> Score:
    """With no detector, the truth stands in for a perfect one."""
    row = SimulatedRow(settings)
    pipeline = Pipeline(settings, detect) if detect else None
    locator = pipeline.locator if pipeline else Locator(settings)

    def process(frame: Frame, truth: Truth) -> Result:
        return pipeline.process(frame) if pipeline else locator.locate(frame, truth.detections())

    referee = Referee(row, settings)
    arms = [SimulatedArm(name, locator.keeper, referee, CYCLE_S) for name in settings.arms]
    frames = round(seconds * settings.sim_rate_hz)
    for result in drive(row, process, referee, arms if picking else [], frames):
        audit.add(row, result)
    return referee.score()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--attempts", type=int, default=1000, help="add rows until this many")
    parser.add_argument("--row-seconds", type=float, default=15.0)
    parser.add_argument("--still-rows", type=int, default=6, help="rows for each still-air figure")
    parser.add_argument("--first-seed", type=int, default=9100)
    parser.add_argument("--ideal", action="store_true", help="use perfect detections")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    detect = None if options.ideal else load_detector(load_settings(None, options.set))

    def rows(scene: dict[str, Any]) -> Iterator[Settings]:
        given = [f"{name}={value}" for name, value in scene.items()] + options.set
        return (load_settings(None, given, sim_seed=s) for s in itertools.count(options.first_seed))

    total, audit = Score(), Audit()
    # The limit ends a run in which nothing is ever offered.
    for settings in itertools.islice(rows(MACHINE), options.attempts // 10):
        score = run_row(settings, detect, options.row_seconds, audit, picking=True)
        print(f"Row {settings.sim_seed}: {score}", flush=True)
        total += score
        if total.attempts >= options.attempts:
            break
    if total.attempts:
        print("Driving in wind, with arms", *total.lines(), *audit.lines(), sep="\n  ", flush=True)

    for title, scene, seconds in (("Driving", STILL_AIR, 5.0), ("Standing", STANDING, 1.5)):
        audit = Audit()
        for settings in itertools.islice(rows(scene), options.still_rows):
            run_row(settings, detect, seconds, audit, picking=False)
        if options.still_rows:
            print(f"{title} in still air, from 0.4 m", *audit.lines(), sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
