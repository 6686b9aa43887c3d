"""The closed loop over DDS: a simulated machine, the three nodes and the example arm client."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.exceptions import InvalidHandle
from rclpy.node import Node

from tea_perception.evaluation.closed_loop import Referee, Score
from tea_perception.frame import Frame
from tea_perception.ros.arm_client import ArmClient
from tea_perception.ros.graph import Graph
from tea_perception.ros.stopping import Stop
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow
from tea_perception.sources.assembly import stamp_of
from tea_perception.sources.source import Source

_PATIENCE_S = 60.0


class Drive(Source):
    """Moves on only when the last frame's poses have come back, so a slow computer just waits."""

    is_live = True

    def __init__(self, settings: Settings, duration_s: float, say: Callable[[str], None]) -> None:
        super().__init__()
        self._row = SimulatedRow(settings, start_ns=time.time_ns())
        self.referee = Referee(self._row, settings)
        self.period_s = 1 / settings.sim_rate_hz
        self.now_ns = 0
        self.poses_received = 0
        self._frames, self._say = round(duration_s / self.period_s), say
        self._answers: queue.SimpleQueue[PoseArray] = queue.SimpleQueue()
        self.receive = self._answers.put

    def __iter__(self) -> Iterator[Frame]:
        frames_a_second, offered = round(1 / self.period_s), 0
        for index in range(self._frames):
            due_s = time.monotonic() + self.period_s
            frame, truth = self._row.capture(index)
            self.referee.observe(frame, truth)
            self.now_ns = frame.stamp_ns
            yield frame
            try:
                answer = self._answers.get(timeout=_PATIENCE_S)
            except queue.Empty:
                self.poses_received = 0
                return
            self.poses_received += len(answer.poses)
            if len(answer.poses) > offered or index % frames_a_second == 0:
                self.tell(stamp_of(answer), _described(answer))
            offered = len(answer.poses)
            time.sleep(max(due_s - time.monotonic(), 0))

    def tell(self, stamp_ns: int, text: str) -> None:
        self._say(f"{self.referee.time_s(stamp_ns):5.1f} s  {text}")

    def interrupt(self) -> None:
        self._answers.put(PoseArray())


class SimulatedArm:
    """Moves in no time, and cuts one frame after the image that it last looked at."""

    def __init__(self, drive: Drive, name: str) -> None:
        self._drive, self._name = drive, name
        self._goal = PoseStamped()

    def move_to(self, goal: PoseStamped, straight: bool) -> bool:
        self._goal = goal
        return True

    def cut(self) -> bool:
        drive, at, stamp_ns = self._drive, self._goal.pose.position, stamp_of(self._goal)
        cut_s = drive.referee.time_s(drive.now_ns) + drive.period_s
        picked = drive.referee.attempt((at.x, at.y, at.z), stamp_ns, cut_s)
        outcome = "picked" if picked else "missed"
        drive.tell(stamp_ns, f"{self._name}/{outcome} at {at.x:+.3f} {at.y:+.3f} {at.z:+.3f}")
        return picked


def run_demo(
    settings: Settings, duration_s: float, stop: Stop, say: Callable[[str], None]
) -> tuple[int, Score]:
    """The number of poses that arrived, and the score. The nodes get frames, never the truth."""
    drive = Drive(settings, duration_s, say)
    with Graph(stop, ["demo"]) as graph:
        graph.add_stages(settings.model_dump(exclude_unset=True), open_source=lambda _: drive)
        machine = Node("simulated_machine")
        graph.add(machine)
        machine.create_subscription(PoseArray, "picking_poses", drive.receive, 1)
        for name in settings.arms:
            arm = SimulatedArm(drive, name)
            client = ArmClient(machine, arm, name, lambda: drive.now_ns, _PATIENCE_S)
            threading.Thread(target=_keep_picking, args=(client, stop), daemon=True).start()
        try:
            graph.run()
        finally:
            drive.interrupt()
    return drive.poses_received, drive.referee.score()


def _keep_picking(client: ArmClient, stop: Stop) -> None:
    with suppress(InvalidHandle):  # the drive may end in the middle of a pick
        while not stop.requested:
            client.pick_one()


def _described(array: PoseArray) -> str:
    if not array.poses:
        return "picking_poses: nothing to pick"
    at, turn = array.poses[0].position, array.poses[0].orientation
    return (
        f"picking_poses: {len(array.poses)} in {array.header.frame_id}, first at "
        f"{at.x:+.3f} {at.y:+.3f} {at.z:+.3f} m, "
        f"quaternion {turn.x:+.2f} {turn.y:+.2f} {turn.z:+.2f} {turn.w:+.2f}"
    )
