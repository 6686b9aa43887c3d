"""A subscription that takes its type and reliability from whoever publishes."""

import time
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from tea_perception.ros import wire
from tea_perception.ros.node import StageNode

LOOK_PERIOD_S = 0.25


class TopicInput:
    """A reliable reader hears no best-effort camera, and a best-effort one loses large images.

    rclpy has no graph event to wait on, so a timer looks at the publishers while none delivers.
    """

    def __init__(
        self,
        node: StageNode,
        topic: str,
        types: Collection[str],
        callback: Callable[[Any], None],
        depth: int,
    ) -> None:
        self.topic = wire.full_name(node, topic)
        self._node, self._types, self._callback, self._depth = node, types, callback, depth
        self._subscription: Any = None
        self._chosen: tuple[str, bool, bool] | None = None
        self._heard_s = -LOOK_PERIOD_S
        self._timer = node.create_timer(LOOK_PERIOD_S, self._connect, clock=node.steady_clock)
        self._connect()

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._unsubscribe()

    def problem(self) -> str:
        """Empty while messages arrive."""
        if time.monotonic() - self._heard_s < self._node.settings.blind_after_s:
            return ""
        offered = {each.topic_type for each in self._node.get_publishers_info_by_topic(self.topic)}
        if offered & set(self._types):
            return f"'{self.topic}' has a publisher, but no message arrives; check its node."
        if offered:
            return f"'{self.topic}' carries {min(offered)}; name a {min(self._types)} topic."
        fitting = [name for name, kind in wire.published(self._node).items() if kind in self._types]
        near = get_close_matches(self.topic, fitting, cutoff=0.3)
        remedy = f"did you mean {' or '.join(near)}?" if near else "start its node."
        return f"Nothing publishes '{self.topic}'; {remedy}"

    def _connect(self) -> None:
        if time.monotonic() - self._heard_s < LOOK_PERIOD_S:
            return
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        publishers = [each for each in publishers if each.topic_type in self._types]
        if not publishers:
            return
        kind, offers = publishers[0].topic_type, [each.qos_profile for each in publishers]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        # Some drivers send their camera info only once. An old image must not be replayed.
        latched = kind in wire.INFO_TYPES and all(
            qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers
        )
        if self._chosen == (kind, reliable, latched):
            return
        self._unsubscribe()
        self._chosen = kind, reliable, latched
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_subscription(
            wire.message_class(kind), self.topic, self._receive, qos
        )

    def _unsubscribe(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)

    def _receive(self, message: Any) -> None:
        self._heard_s = time.monotonic()
        try:
            self._callback(message)
        except Exception as error:  # it would end the executor, and with it every node
            self._node.skip(error)
