"""The node `zed_camera`: frames from the ZED Mini, or from whatever stands in for it."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from typing import Any

from tea_perception.detection.detections import Detections
from tea_perception.errors import BadFrame
from tea_perception.frame import Frame
from tea_perception.ros.camera_outputs import CameraOutputs
from tea_perception.ros.environment import require
from tea_perception.ros.node import StageNode
from tea_perception.ros.playback import played
from tea_perception.ros.worker import JOIN_TIMEOUT_S, Job
from tea_perception.settings import Settings
from tea_perception.settings.inputs import InputSettings
from tea_perception.settings.simulation import SimulationSettings
from tea_perception.settings.zed import ZedSettings
from tea_perception.sources.source import Source

_NAMES = (*InputSettings.model_fields, *ZedSettings.model_fields, *SimulationSettings.model_fields)
_SUBSCRIBER_WAIT_S = 0.1
_NOT_YET_DETECTED = Detections.empty()


class CameraNode(StageNode):
    """`on_end` is told when a recording is over, with the failure if it could not be read."""

    def __init__(
        self,
        given: Mapping[str, Any],
        hand_on: Callable[[Job], None] | None,
        on_end: Callable[[Exception | None], None],
        open_source: Callable[[Settings], Source] | None = None,
    ) -> None:
        super().__init__("zed_camera", _NAMES, given)
        self._hand_on, self._on_end = hand_on, on_end
        self._open_source = open_source or _open_live_source
        self._source: Source | None = None
        self._external: Any = None
        self._notices: list[str] = []
        self._notices_logged = 0
        self._image = ""

    def load(self, stack: ExitStack) -> None:
        self._source, self._external, self._notices, self._notices_logged = None, None, [], 0
        if self.settings.source == "topics":
            require("message_filters", "Reading a camera's topics")
        else:
            self._source = stack.enter_context(closing(self._open_source(self.settings)))
            self._notices = self._source.notices
        self._outputs = CameraOutputs(self, stack)

    def start(self, stack: ExitStack) -> None:
        self._outputs.start(stack)
        if self._source is None:
            from tea_perception.ros.external_camera import ExternalCamera

            self._external = ExternalCamera(self, stack, self._emit, self._notices)
            return
        halt = threading.Event()
        reader = threading.Thread(target=self._read, args=(self._source, halt), daemon=True)
        reader.start()
        stack.callback(reader.join, JOIN_TIMEOUT_S)
        stack.callback(halt.set)

    def retune(self, settings: Settings) -> None:
        if apply := getattr(self._source, "apply", None):
            apply(settings)

    def why_blind(self) -> str:
        if self._external:
            return str(self._external.problem())
        if self._hand_on or self._outputs.is_heard():
            return "The source gives no frames."
        return "No frames come, and nothing subscribes to the images; start the other nodes."

    def summary(self) -> tuple[bool, str]:
        return bool(self._image), self._image or "Waiting for the first frame"

    def details(self) -> dict[str, object]:
        notices = {f"notice.{number}": text for number, text in enumerate(self._notices, 1)}
        return {**(self._external.details() if self._external else {}), **notices}

    def _read(self, source: Source, halt: threading.Event) -> None:
        failure = None
        # The other processes may start later, and would miss the beginning of a recording.
        while not (self._hand_on or source.is_live or self._outputs.is_heard()):
            if halt.wait(_SUBSCRIBER_WAIT_S):
                return
        try:
            for item in played(source, self.settings.loop, halt):
                if halt.is_set():
                    return
                if isinstance(item, BadFrame):
                    self.skip(item)
                else:
                    self._emit(item, time.monotonic())
        except Exception as error:
            failure = error
        if not halt.is_set():
            self._log_notices()
            self._on_end(failure)

    def _emit(self, frame: Frame, arrived_s: float) -> None:
        if self._hand_on:
            self._hand_on(Job(frame, _NOT_YET_DETECTED, arrived_s))
        self._outputs.publish(frame, self._external.topics if self._external else ())
        self._image = f"{frame.intrinsics.width} x {frame.intrinsics.height} in {frame.frame_id}"
        self.health.finished()
        self._log_notices()

    def _log_notices(self) -> None:
        for notice in self._notices[self._notices_logged :]:
            self.get_logger().info(notice)
            self._notices_logged += 1


def _open_live_source(settings: Settings) -> Source:
    if settings.source == "sim":
        from tea_perception.ros.live_row import LiveRow

        return LiveRow(settings)
    if settings.source == "zed" or settings.source.lower().endswith((".svo", ".svo2")):
        from tea_perception.sources.zed_sdk import sdk_holds_gil

        if sdk_holds_gil():
            from tea_perception.ros.source_process import SourceProcess

            return SourceProcess(settings)
    from tea_perception.inputs import open_source

    return open_source(settings)
