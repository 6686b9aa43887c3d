"""The node `picking`: detections and depth to targets, and the exchange with the arms."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from std_srvs.srv import Trigger

from tea_perception.errors import BadFrame
from tea_perception.frame import Frame
from tea_perception.pipeline import Locator, Result
from tea_perception.report.messages import read_detections
from tea_perception.ros import wire
from tea_perception.ros.environment import installed, require
from tea_perception.ros.node import StageNode
from tea_perception.ros.outputs import Outputs
from tea_perception.ros.worker import Job, Worker
from tea_perception.settings import Settings
from tea_perception.settings.picking import PickingSettings
from tea_perception.settings.targets import TargetSettings
from tea_perception.sources.assembly import FrameAssembler, stamp_of
from tea_perception.sources.transforms import needs_pose

_NAMES = (*PickingSettings.model_fields, *TargetSettings.model_fields, "max_tf_gap_s")
_DEPTH_SAMPLE_STEP = 16
_LEAST_VALID_DEPTH = 0.05


class PickingNode(StageNode):
    """By reference it gets frames through `take`; otherwise it subscribes to its inputs."""

    def __init__(self, given: Mapping[str, Any], by_reference: bool) -> None:
        super().__init__("picking", _NAMES, given)
        self._by_reference = by_reference
        self._keeper_lock = threading.Lock()
        self._worker: Worker[Job] | None = None
        self._gate: Any = None
        self._input: Any = None
        self._latest: tuple[Frame, Result] | None = None
        # The camera node has rectified the images and taken its delay off the stamps.
        self._assembler = FrameAssembler(Settings(image_geometry="rectified"))

    def load(self, stack: ExitStack) -> None:
        if not self._by_reference:
            for package in ("vision_msgs", "message_filters"):
                require(package, "A picking node in its own process")
        self._locator = Locator(self.settings)
        self._outputs = Outputs(self, stack)
        service = self.create_service(Trigger, "reset", self._reset)
        stack.callback(self.destroy_service, service)

    def start(self, stack: ExitStack) -> None:
        stack.callback(self._forget)
        self._outputs.start(stack)
        self._worker = self.worker(stack, self._process)
        for arm in self.settings.arms:
            for topic, picked in (("picked", True), ("missed", False)):
                take = partial(self._take_report, arm, picked)
                reports = self.create_subscription(PoseArray, f"{arm}/{topic}", take, wire.FEEDBACK)
                stack.callback(self.destroy_subscription, reports)
        # Recordings and the simulator put the pose in the frame.
        uses_tf = not self._by_reference or self.settings.source in ("zed", "topics")
        if uses_tf and needs_pose(self.settings) and installed("tf2_ros"):
            from tea_perception.ros.transform_gate import TransformGate

            self._gate = stack.enter_context(closing(TransformGate(self, self._worker.put)))
        if not self._by_reference:
            from tea_perception.ros.detection_input import DetectionInput

            decoder = self.worker(stack, self._decode)
            self._input = DetectionInput(self, stack, lambda *match: decoder.put(match))

    def take(self, job: Job) -> None:
        if job.frame.pose is None and (gate := self._gate):
            gate.offer(job)
        elif self._worker:
            self._worker.put(job)

    def retune(self, settings: Settings) -> None:
        self._locator.settings = settings

    def why_blind(self) -> str:
        return self._input.problem() if self._input else "No frames come from detection."

    def summary(self) -> tuple[bool, str]:
        if not self._latest:
            return False, "Waiting for the first frame"
        frame, result = self._latest
        with self._keeper_lock:
            warning = self._locator.keeper.status().warning
        if warning:
            return False, warning
        if _valid_depth_share(frame) < _LEAST_VALID_DEPTH:
            return False, "Almost no pixel has depth; check the lenses and the distance."
        return True, f"{len(result.targets)} targets" if len(result.targets) else "Nothing to pick"

    def details(self) -> dict[str, object]:
        with self._keeper_lock:
            status = asdict(self._locator.keeper.status())
        del status["warning"]
        details: dict[str, object] = self._input.details() if self._input else {}
        groups = {"grade": status.pop("grades"), "withheld": status.pop("withheld")}
        details["tf"] = (self._gate and self._gate.state) or "not in use"
        if self._latest:
            frame, result = self._latest
            groups["rejected"] = Counter(result.rejected.reasons.tolist())
            details["valid_depth_share"] = round(_valid_depth_share(frame), 3)
            details |= {"picks": len(result.picks), "targets": len(result.targets)}
        for group, counts in groups.items():
            details |= {f"{group}.{name}": count for name, count in counts.items()}
        return details | status | {"sway_mm": round(status["sway_mm"], 1)}

    def _decode(self, match: tuple[Any, Any]) -> None:
        pair, array = match
        frame = self._assembler.assemble(pair.color, pair.depth, pair.info)
        self.take(Job(frame, read_detections(array), pair.arrived_s))

    def _process(self, job: Job) -> None:
        with self._keeper_lock:
            result = self._locator.locate(job.frame, job.detections)
            if (age_s := time.monotonic() - job.arrived_s) > self.settings.blind_after_s:
                raise BadFrame(
                    "too_late",
                    f"A frame took {age_s:.1f} s, so its poses were not sent; free the processor, "
                    "lower input_size, or raise blind_after_s.",
                )
            # An arm that is not listening must not hold a shoot back from the others.
            arms = self._outputs.listening_arms()
            next_picks = {arm: self._locator.keeper.next_pick(arm) for arm in arms}
            # Still under the lock, so that no offer from before a report or reset follows it.
            self._outputs.publish(job.frame, result, next_picks)
        self._latest = job.frame, result
        self.health.finished(
            picking=result.seconds["picking"],
            targets=result.seconds["targets"],
            arrival_to_pose=time.monotonic() - job.arrived_s,
            capture_to_pose=(self.get_clock().now().nanoseconds - result.stamp_ns) / 1e9,
        )

    def _take_report(self, arm: str, picked: bool, echo: Any) -> None:
        for pose in echo.poses:
            position_m = pose.position.x, pose.position.y, pose.position.z
            with self._keeper_lock:
                matched = self._locator.keeper.report(arm, stamp_of(echo), position_m, picked)
            if not matched:
                self.health.warn(
                    "report",
                    f"'{arm}' reported a pose that was not offered at that stamp; echo the "
                    "message that the arm acted on, header and all.",
                )

    def _reset(self, request: Any, response: Any) -> Any:
        with self._keeper_lock:
            self._locator.keeper.reset()
            self._outputs.clear()
        response.success, response.message = True, "Targets and picked places are forgotten."
        return response

    def _forget(self) -> None:
        self._gate = self._input = self._latest = None
        with self._keeper_lock:
            self._locator.keeper.reset()


def _valid_depth_share(frame: Frame) -> float:
    sample = frame.depth[::_DEPTH_SAMPLE_STEP, ::_DEPTH_SAMPLE_STEP]
    return float(np.mean((sample > 0) & np.isfinite(sample)))
