"""The doctor's checks that need ROS: it listens to the graph for a while and publishes nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from tea_perception.batch import Array
from tea_perception.doctor.check import Check
from tea_perception.doctor.topics import Stream, attempted, check_streams
from tea_perception.errors import InputError
from tea_perception.ros import wire
from tea_perception.ros.environment import require
from tea_perception.ros.graph import Graph
from tea_perception.ros.node import StageNode
from tea_perception.ros.stopping import Stop
from tea_perception.ros.topic_input import TopicInput
from tea_perception.settings import Settings
from tea_perception.sources.assembly import optical_frame_of
from tea_perception.sources.mount import read_mount
from tea_perception.sources.topic_choice import choose_topics
from tea_perception.sources.transforms import NoTransform, camera_pose, from_camera, needs_pose
from tea_perception.sources.zed_frames import camera_transforms, mounted_pose

_ENOUGH_FRAMES = 8
# A driver's topics are discovered one by one.
_SETTLE_S = 0.7


def probe(settings: Settings, namespace: str, wait_s: float) -> Iterator[Check]:
    """Each step waits up to `wait_s` for what it needs, and goes on as soon as that is there."""
    remap = ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"] if namespace else []
    with Graph(Stop(), ["doctor", *remap]):
        listener = _Listener(settings, wait_s)
        try:
            if settings.source == "topics":
                yield from listener.check_topics()
            if needs_pose(settings):
                yield attempted("tf", listener.reach_frames)
            yield from listener.check_arms()
        finally:
            listener.destroy_node()


class _Listener(Node):  # type: ignore[misc]
    """It stands in for a stage node, so that it subscribes just as they do."""

    def __init__(self, settings: Settings, wait_s: float) -> None:
        super().__init__("doctor", start_parameter_services=False)
        self.settings, self._wait_s = settings, wait_s
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._color: Stream | None = None

    def skip(self, error: Exception) -> None:
        raise error

    def check_topics(self) -> Iterator[Check]:
        settings = self.settings

        def choose() -> Any:
            given = settings.color_topic, settings.depth_topic, settings.info_topic
            named = [wire.full_name(self, topic) if topic else "" for topic in given]
            return choose_topics(wire.published(self).items(), *named)

        try:
            self._retried(choose)
            self._spin_until(lambda: False, _SETTLE_S)
            chosen = choose()
        except InputError as error:
            yield Check("topics", "fail", str(error))
            return
        images = [self._listen(name, wire.IMAGE_TYPES) for name in (chosen.color, chosen.depth)]
        infos = [self._listen(x, wire.INFO_TYPES) for x in (chosen.info, chosen.depth_info) if x]
        self._spin_until(
            lambda: min(len(x.stamps_ns) for x in images) >= _ENOUGH_FRAMES and infos[0].stamps_ns,
            self._wait_s,
        )
        self._color = images[0]
        yield from check_streams(settings, *images, *infos)

    def reach_frames(self) -> str:
        settings = self.settings
        reached = " and ".join(sorted({settings.target_frame, settings.tracking_frame} - {""}))
        if settings.source == "zed" and mounted_pose(settings):
            return f"The camera's own frames and its mount lead to {reached}."
        if settings.source == "topics" and not (self._color and self._color.newest):
            raise InputError("No image came to name the camera's frame; mend the topics first.")
        require("tf2_ros", f"The frame {reached}")
        from tea_perception.ros.transforms import TransformBuffer

        buffer = TransformBuffer(cast(StageNode, self), lambda: None)
        mount = read_mount(Path(settings.mount).expanduser()) if settings.mount else None
        own_links = camera_transforms(settings)
        own_frames = {name for link in own_links for name in link[:2]}

        def attempt() -> str:
            # TF for the newest image may still be on its way, so an earlier one is tried.
            if self._color:
                frame_id = optical_frame_of(self._color.newest.header.frame_id)
                stamp_ns = self._color.stamps_ns[-_ENOUGH_FRAMES:][0]
            else:
                frame_id = own_links[0][0]
                stamp_ns = time.time_ns() - round(settings.tf_wait_s * 1e9)
            in_tf = partial(
                buffer.lookup, stamp_ns=stamp_ns - round(settings.capture_delay_s * 1e9)
            )

            def through_mount(target: str, source: str) -> Array:
                """The nodes publish the mount, and they may not be running."""
                with suppress(NoTransform):
                    return in_tf(target, source)
                if mount is None:
                    return in_tf(target, source)
                if self._color or mount.child_frame not in own_frames:
                    from_camera(mount.child_frame, source, in_tf)
                return from_camera(target, mount.parent_frame, in_tf)

            camera_pose(settings, frame_id, through_mount)
            return f"{frame_id} is linked to {reached} at capture time."

        return str(self._retried(attempt))

    def check_arms(self) -> Iterator[Check]:
        """An arm whose quality of service does not fit ours hears nothing, or is not heard."""
        arms = self.settings.arms
        for name in ("picking_poses", *(f"{arm}/next_pick" for arm in arms)):
            topic = wire.full_name(self, name)
            for reader in self.get_subscriptions_info_by_topic(topic):
                if reader.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                    sentence = f"{reader.node_name} will hear nothing on {topic}; make it volatile."
                    yield Check("qos", "fail", sentence)
        for name in (f"{arm}/{report}" for arm in arms for report in ("picked", "missed")):
            if not all(self._reliabilities(topic := wire.full_name(self, name))):
                yield Check(
                    "qos", "fail", f"Best effort on {topic} is not heard; make it reliable."
                )

    def _listen(self, topic: str, types: tuple[str, ...]) -> Stream:
        stream = Stream(topic, self._reliabilities(topic))
        node = cast(StageNode, self)
        TopicInput(node, topic, types, lambda message: stream.hear(message, time.time_ns()), 3)
        return stream

    def _reliabilities(self, topic: str) -> list[bool]:
        publishers = self.get_publishers_info_by_topic(topic)
        return [each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers]

    def _retried(self, attempt: Callable[[], Any]) -> Any:
        def works() -> bool:
            with suppress(InputError):
                return bool(attempt())
            return False

        self._spin_until(works, self._wait_s)
        return attempt()

    def _spin_until(self, done: Callable[[], object], wait_s: float) -> None:
        deadline_s = time.monotonic() + wait_s
        while not done() and time.monotonic() < deadline_s:
            rclpy.spin_once(self, timeout_sec=0.05)
