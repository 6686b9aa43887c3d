"""An example arm client: look, pre-grasp, look again, approach, cut, report.

It uses nothing of tea_perception but its topics, so copy it and put your arm in `PrintingArm`'s
place. It is not a safety function.
"""

import copy
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import rclpy
from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from scipy.spatial.transform import Rotation

STAND_OFF_M = 0.04
MAX_AGE_S = 1.0


class Arm(Protocol):
    def move_to(self, goal: PoseStamped, straight: bool) -> bool:
        """Blocks until the tool is there; false when it cannot get there."""

    def cut(self) -> bool:
        """Whether the tool now holds a shoot."""


class PrintingArm:
    def move_to(self, goal: PoseStamped, straight: bool) -> bool:
        # MoveIt goes here: set_goal_state(pose_stamped_msg=goal, pose_link=...), plan, execute,
        # with a linear planner when `straight`. On a moving base, first transform the goal at its
        # stamp into the tracking frame, where the shoot stands still.
        at = goal.pose.position
        print(f"move to {at.x:.3f} {at.y:.3f} {at.z:.3f} in {goal.header.frame_id}", flush=True)
        return True

    def cut(self) -> bool:
        print("cut", flush=True)
        return True


class ArmClient:
    """Call `pick_one` from a thread of your own while the node spins."""

    def __init__(
        self,
        node: Node,
        arm: Arm,
        name: str = "arm",
        now_ns: Callable[[], int] | None = None,
        max_age_s: float = MAX_AGE_S,
    ) -> None:
        self._arm, self._max_age_s = arm, max_age_s
        self._now_ns = now_ns or (lambda: node.get_clock().now().nanoseconds)
        self._offer = PoseArray()
        self._offered = threading.Condition()
        self._picked = node.create_publisher(PoseArray, f"{name}/picked", 100)
        self._missed = node.create_publisher(PoseArray, f"{name}/missed", 100)
        node.create_subscription(PoseArray, f"{name}/next_pick", self._receive, 1)

    def pick_one(self) -> None:
        # The second look corrects for what moved meanwhile, and notices a target that was lost.
        for _ in range(2):
            offer = self._look()
            if offer is None:
                return
            pre_grasp = goal_for(offer, STAND_OFF_M)
            if not self._arm.move_to(pre_grasp, straight=False):
                self._missed.publish(offer)
                return
        picked = self._arm.move_to(goal_for(offer, 0.0), straight=True) and self._arm.cut()
        (self._picked if picked else self._missed).publish(offer)
        self._arm.move_to(pre_grasp, straight=True)

    def _receive(self, offer: PoseArray) -> None:
        with self._offered:
            self._offer = offer
            self._offered.notify_all()

    def _look(self) -> PoseArray | None:
        """An offer from an image taken after this call; an older one may hold a picked shoot."""
        asked_ns = self._now_ns()
        with self._offered:
            self._offer = PoseArray()
            is_fresh = self._offered.wait_for(
                lambda: Time.from_msg(self._offer.header.stamp).nanoseconds > asked_ns,
                self._max_age_s,
            )
            return self._offer if is_fresh and self._offer.poses else None


def goal_for(offer: PoseArray, stand_off_m: float) -> PoseStamped:
    """A side gripper waits on the pose's +X and advances along -X."""
    pose = copy.deepcopy(offer.poses[0])
    at, turn = pose.position, pose.orientation
    back_m = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([stand_off_m, 0, 0])
    at.x, at.y, at.z = (back_m + (at.x, at.y, at.z)).tolist()  # noqa: RUF005  # array sum
    return PoseStamped(header=offer.header, pose=pose)


def main() -> None:
    rclpy.init()
    node = Node("arm_client")
    client = ArmClient(node, PrintingArm(), node.declare_parameter("arm", "arm").value)

    def work() -> None:
        while rclpy.ok():
            client.pick_one()

    threading.Thread(target=work, daemon=True).start()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
    rclpy.try_shutdown()


if __name__ == "__main__":
    main()
