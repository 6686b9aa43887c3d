"""Colour, depth and camera info topics to matched sets: the only user of message_filters."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from message_filters import ApproximateTimeSynchronizer, SimpleFilter

from tea_perception.ros import wire
from tea_perception.ros.node import StageNode
from tea_perception.ros.topic_input import TopicInput
from tea_perception.sources.assembly import stamp_of
from tea_perception.sources.topic_choice import CameraTopics

_QUEUE_SIZE = 8


@dataclass(frozen=True)
class Pair:
    """Still as messages, so that a pair which is dropped was never decoded."""

    color: Any
    depth: Any
    info: Any
    depth_info: Any
    arrived_s: float


class Pairing:
    def __init__(
        self,
        node: StageNode,
        stack: ExitStack,
        topics: CameraTopics,
        on_pair: Callable[[Pair], None],
    ) -> None:
        self._node, self._on_pair = node, on_pair
        self._filters = SimpleFilter(), SimpleFilter()
        # Its limit is strict, so a tolerance of 0 would not even match equal stamps.
        slop_s = node.settings.pair_tolerance_s + 1e-6
        self._synchronizer = ApproximateTimeSynchronizer(self._filters, _QUEUE_SIZE, slop_s)
        self._synchronizer.registerCallback(lambda *images: self._matched.append(images))
        self._matched: list[tuple[Any, ...]] = []
        self._stamps_ns = [0, 0]
        self._received = [0, 0]
        self._paired = 0
        self._paired_s = time.monotonic()
        self._info: Any = None
        self._depth_info: Any = None
        self._early: tuple[Any, ...] | None = None

        def subscribe(topic: str, types: tuple[str, ...], take: Any) -> TopicInput:
            return stack.enter_context(closing(TopicInput(node, topic, types, take, 3)))

        self._info_input = subscribe(topics.info, wire.INFO_TYPES, self._take_info)
        if topics.depth_info:
            subscribe(topics.depth_info, wire.INFO_TYPES, partial(setattr, self, "_depth_info"))
        self._image_inputs = [
            subscribe(topic, wire.IMAGE_TYPES, partial(self._take_image, stream))
            for stream, topic in enumerate((topics.color, topics.depth))
        ]

    def problem(self) -> str:
        inputs = [*self._image_inputs, *([] if self._info else [self._info_input])]
        if problem := next(filter(None, (each.problem() for each in inputs)), ""):
            return problem
        if time.monotonic() - self._paired_s < self._node.settings.blind_after_s:
            return ""
        gap_ms = abs(self._stamps_ns[0] - self._stamps_ns[1]) / 1e6
        color, depth = (each.topic for each in self._image_inputs)
        return (
            f"No stamps of '{color}' and '{depth}' match (the newest are "
            f"{gap_ms:.0f} ms apart); synchronise them in the driver, or raise pair_tolerance_s."
        )

    def details(self) -> dict[str, object]:
        color, depth = (received - self._paired for received in self._received)
        return {"paired": self._paired, "unpaired_color": color, "unpaired_depth": depth}

    def _take_info(self, info: Any) -> None:
        self._info = info
        if self._early:
            (color, depth), self._early = self._early, None
            self._on_pair(Pair(color, depth, info, self._depth_info, time.monotonic()))

    def _take_image(self, stream: int, image: Any) -> None:
        stamp_ns = stamp_of(image)
        if stamp_ns < self._stamps_ns[stream]:
            # It evicts the smallest stamp, so after a jump back it would evict every new image.
            self._synchronizer.queues[stream].clear()
        self._stamps_ns[stream] = stamp_ns
        self._received[stream] += 1
        self._filters[stream].signalMessage(image)
        # Outside its callback, where an exception would leave its lock held.
        while self._matched:
            color, depth = self._matched.pop(0)
            self._paired, self._paired_s = self._paired + 1, time.monotonic()
            if self._info is None:
                self._early = color, depth
            else:
                self._on_pair(Pair(color, depth, self._info, self._depth_info, self._paired_s))
