"""For a picking node in its own process: each Detection2DArray meets the images of its stamp."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

from tea_perception.ros import wire
from tea_perception.ros.node import StageNode
from tea_perception.ros.pairing import Pair, Pairing
from tea_perception.ros.topic_input import TopicInput
from tea_perception.sources.assembly import stamp_of
from tea_perception.sources.topic_choice import CameraTopics

_TYPES = ("vision_msgs/msg/Detection2DArray",)
_EARLY_DETECTIONS = 4


class DetectionInput:
    def __init__(
        self, node: StageNode, stack: ExitStack, on_match: Callable[[Pair, Any], None]
    ) -> None:
        self._node, self._on_match = node, on_match
        self._pairs: deque[Pair] = deque()
        self._early: deque[Any] = deque()
        topics = CameraTopics(wire.COLOR_TOPIC, wire.DEPTH_TOPIC, wire.INFO_TOPIC)
        self._pairing = Pairing(node, stack, topics, self._take_pair)
        self._detections = TopicInput(node, wire.DETECTIONS_TOPIC, _TYPES, self._take_array, 3)
        stack.enter_context(closing(self._detections))
        stack.callback(self._pairs.clear)

    def problem(self) -> str:
        unmatched = (
            f"No stamp on '{self._detections.topic}' is that of a recent image; copy the image's "
            "header into the detections, or raise detection_wait_s for a slow detector."
        )
        return self._pairing.problem() or self._detections.problem() or unmatched

    def details(self) -> dict[str, object]:
        return self._pairing.details()

    def _take_pair(self, pair: Pair) -> None:
        self._pairs.append(pair)
        oldest_s = time.monotonic() - self._node.settings.detection_wait_s
        while self._pairs[0].arrived_s < oldest_s and len(self._pairs) > 1:
            self._pairs.popleft()
            self._node.health.count("undetected")
        self._match()

    def _take_array(self, array: Any) -> None:
        self._early.append(array)
        if len(self._early) > _EARLY_DETECTIONS:
            self._early.popleft()
            self._node.health.count("unmatched_detections")
        self._match()

    def _match(self) -> None:
        """Takes the newest match, and forgets what came before it."""
        arrays = {stamp_of(array): row for row, array in enumerate(self._early)}
        for pair_row in reversed(range(len(self._pairs))):
            array_row = arrays.get(stamp_of(self._pairs[pair_row].color))
            if array_row is not None:
                self._node.health.count("undetected", pair_row)
                self._node.health.count("unmatched_detections", array_row)
                self._on_match(_take(self._pairs, pair_row), _take(self._early, array_row))
                return


def _take(waiting: deque[Any], row: int) -> Any:
    for _ in range(row):
        waiting.popleft()
    return waiting.popleft()
