"""The node `detection`: colour images to detections."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.detector import load_detector
from tea_perception.images.codec import decode_color
from tea_perception.report import messages
from tea_perception.ros import wire
from tea_perception.ros.environment import installed, require
from tea_perception.ros.node import StageNode
from tea_perception.ros.topic_input import TopicInput
from tea_perception.ros.worker import Job, Worker
from tea_perception.settings import Settings
from tea_perception.settings.detection import DetectionSettings
from tea_perception.sources.assembly import stamp_of


class DetectionNode(StageNode):
    """With `hand_on` it gets frames through `take`; without, it subscribes to the colour topic."""

    def __init__(self, given: Mapping[str, Any], hand_on: Callable[[Job], None] | None) -> None:
        super().__init__("detection", (*DetectionSettings.model_fields, "method"), given)
        self._hand_on = hand_on
        self._worker: Worker[Any] | None = None
        self._input: TopicInput | None = None
        self._publisher: Any = None
        self._shoots = 0

    def load(self, stack: ExitStack) -> None:
        if not self._hand_on:
            require("vision_msgs", "A detection node in its own process")
        self._detector = load_detector(self.settings)
        stack.callback(delattr, self, "_detector")
        self.get_logger().info(f"{self._detector.model_path} runs on {self._detector.provider}.")
        if installed("vision_msgs"):
            array = wire.message_class("vision_msgs/msg/Detection2DArray")
            self._publisher = self.publisher(stack, array, wire.DETECTIONS_TOPIC, wire.SHORT_QUEUE)

    def start(self, stack: ExitStack) -> None:
        if self._hand_on:
            self._worker = self.worker(stack, self._process_job)
        else:
            self._worker = self.worker(stack, self._process_image)
            subscribed = TopicInput(self, wire.COLOR_TOPIC, wire.IMAGE_TYPES, self._worker.put, 1)
            self._input = stack.enter_context(closing(subscribed))

    def take(self, job: Job) -> None:
        if self._worker:
            self._worker.put(job)

    def retune(self, settings: Settings) -> None:
        self._detector.min_score = settings.min_score

    def why_blind(self) -> str:
        return self._input.problem() if self._input else "No frames come from zed_camera."

    def summary(self) -> tuple[bool, str]:
        return True, f"{self._shoots} shoots on {self._detector.provider}"

    def details(self) -> dict[str, object]:
        detector = self._detector
        model = {"model": detector.model_path, "model_sha256": detector.sha256}
        return {"provider": detector.provider, **model, "shoots": self._shoots}

    def _process_job(self, job: Job) -> None:
        frame = job.frame
        detections = self._detect(frame.color)
        if self._hand_on:
            self._hand_on(replace(job, detections=detections))
        self._publish(frame.stamp_ns, frame.frame_id, detections)

    def _process_image(self, image: Any) -> None:
        detections = self._detect(decode_color(image))
        self._publish(stamp_of(image), image.header.frame_id, detections)

    def _detect(self, color: Array) -> Detections:
        started_s = time.monotonic()
        detections = self._detector(color)
        self._shoots = len(detections)
        self.health.finished(detection=time.monotonic() - started_s)
        return detections

    def _publish(self, stamp_ns: int, frame_id: str, detections: Detections) -> None:
        if wire.is_heard(self._publisher):
            array = messages.detection_array(wire.make, stamp_ns, frame_id, detections)
            self._publisher.publish(array)
