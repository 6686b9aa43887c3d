"""The loop without ROS: simulated arms act on the pipeline's targets."""

from collections.abc import Callable, Iterator

from tea_perception.batch import Array
from tea_perception.evaluation.closed_loop import Referee
from tea_perception.frame import Frame
from tea_perception.pipeline import Result
from tea_perception.simulation.row import SimulatedRow
from tea_perception.simulation.truth import Truth
from tea_perception.targets.keeper import TargetKeeper


class SimulatedArm:
    """Takes its next pick, cuts there `cycle_s` later without a second look, and reports."""

    def __init__(self, name: str, keeper: TargetKeeper, referee: Referee, cycle_s: float) -> None:
        self._name, self._keeper, self._referee, self._cycle_s = name, keeper, referee, cycle_s
        self._job: tuple[int, Array] | None = None

    def step(self, stamp_ns: int) -> None:
        if self._job:
            offered_ns, position_m = self._job
            cut_s = self._referee.time_s(offered_ns) + self._cycle_s
            if self._referee.time_s(stamp_ns) < cut_s - 1e-6:
                return
            picked = self._referee.attempt(position_m, offered_ns, cut_s)
            self._keeper.report(self._name, offered_ns, position_m, picked)
        target = self._keeper.next_pick(self._name)
        self._job = (stamp_ns, target.positions_m[0]) if len(target) else None


def drive(
    row: SimulatedRow,
    process: Callable[[Frame, Truth], Result],
    referee: Referee,
    arms: list[SimulatedArm],
    frames: int,
) -> Iterator[Result]:
    """`process` gets the truth only so that it can stand in for a perfect detector."""
    for index in range(frames):
        frame, truth = row.capture(index)
        referee.observe(frame, truth)
        result = process(frame, truth)
        yield result
        for arm in arms:
            arm.step(frame.stamp_ns)
