"""Each colour image of a bag with all that belongs to it, still undecoded."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from tea_perception.errors import BadFrame
from tea_perception.settings import Settings
from tea_perception.sources.bags.camera import PATIENCE_NS, BagCamera
from tea_perception.sources.bags.messages import TF_TYPE, Stored
from tea_perception.sources.bags.pairing import DepthPairing, Stamped
from tea_perception.sources.tf_tree import TransformTree
from tea_perception.sources.window import Window

_MAX_WAITING = 500


@dataclass(eq=False)
class Shot:
    color: Stamped
    info: Stored
    depth_info: Stored | None
    #: False for a frame outside the window, which still claims its own depth.
    is_taken: bool
    depth: Stamped | None = None
    fault: BadFrame | None = None


class Shots:
    """One pass. Each shot waits, for a limited time, for its depth and for `is_ready`.

    `is_ready` is also told how long it has waited. `transforms` covers the stamp of a shot until
    the next one is taken.
    """

    def __init__(
        self,
        camera: BagCamera,
        settings: Settings,
        window: Window,
        is_ready: Callable[["Shots", Shot, int], bool],
    ) -> None:
        self._camera, self._topics, self._window = camera, camera.topics, window
        self._is_ready = is_ready
        self.transforms = TransformTree(settings)
        self._pairing = DepthPairing(settings.pair_tolerance_s)
        self._waiting: deque[Shot] = deque()
        self._info = camera.first[camera.topics.info]
        self._depth_info = camera.first.get(camera.topics.depth_info)
        self._in_window = 0
        self._previous_ns: int | None = None

    def __iter__(self) -> Iterator[Shot]:
        for arrival, message in enumerate(self._camera.messages(self._window)):
            self._take(message, arrival)
            is_color = message.topic.name == self._topics.color
            while self._waiting and self._is_due(self._waiting[0], message.log_ns, is_color):
                yield from self._settle()
            oldest = self._waiting[0].color.message if self._waiting else message
            self._pairing.drop_older_than(min(oldest.log_ns, message.log_ns) - PATIENCE_NS)
        while self._waiting:
            yield from self._settle()
        if self._pairing.unused:
            self._camera.recording.notice(
                f"Depth images without a colour image of their stamp: {self._pairing.unused}."
            )

    def _take(self, message: Stored, arrival: int) -> None:
        name = message.topic.name
        if name == self._topics.color:
            self._waiting.append(self._shot_of(message, arrival))
            return
        # A damaged message here shows itself as the depth, info or transform that a frame lacks.
        with suppress(BadFrame):
            if message.topic.type == TF_TYPE:
                self.transforms.add(message.load(), static=name.endswith("tf_static"))
            elif name == self._topics.depth:
                self._pairing.add(Stamped(message, *message.header(), arrival))
            elif name == self._topics.info:
                self._take_info(message.in_memory())
            else:
                self._depth_info = message.in_memory()

    def _take_info(self, info: Stored) -> None:
        stamp_ns, self._info = info.header()[0], info
        for shot in self._waiting:
            if shot.color.stamp_ns == stamp_ns:
                shot.info = info

    def _shot_of(self, message: Stored, arrival: int) -> Shot:
        is_taken = self._window.holds(self._camera.elapsed_ns(message.log_ns))
        if is_taken:
            is_taken = self._in_window % self._window.every == 0
            self._in_window += 1
        try:
            color, fault = Stamped(message, *message.header(), arrival), None
        except BadFrame as damage:
            color, fault = Stamped(message, -1, "", arrival), damage
        return Shot(color, self._info, self._depth_info, is_taken, fault=fault)

    def _is_due(self, shot: Shot, now_ns: int, has_news: bool) -> bool:
        waited_ns = now_ns - shot.color.message.log_ns
        if shot.fault or waited_ns > PATIENCE_NS or len(self._waiting) > _MAX_WAITING:
            return True
        # The next colour image bounds the pairing, and by then the camera info is in.
        if not has_news or len(self._waiting) < 2:
            return False
        self._follow_clock(shot)
        if self._topics.depth and not self._pairing.is_decided(shot.color, self._next_ns(1)):
            return False
        return not shot.is_taken or self._is_ready(self, shot, waited_ns)

    def _next_ns(self, place: int) -> int | None:
        return self._waiting[place].color.stamp_ns if len(self._waiting) > place else None

    def _follow_clock(self, shot: Shot) -> None:
        if self._previous_ns is not None and shot.color.stamp_ns < self._previous_ns:
            self._previous_ns = None
            self.transforms.forget_pass()
            self._camera.recording.notice(
                "The image stamps go backwards; transforms from before each jump were dropped."
            )

    def _settle(self) -> Iterator[Shot]:
        shot = self._waiting.popleft()
        if not shot.fault:
            self._follow_clock(shot)
            shot.depth = self._pairing.settle(shot.color, self._next_ns(0))
            if shot.color.stamp_ns == self._previous_ns:
                shot.fault = BadFrame(
                    "repeated_stamp",
                    f"Two images on {self._topics.color} have the same stamp, so neither depth "
                    "nor TF can be matched to them; make the driver stamp each capture.",
                )
            self._previous_ns = shot.color.stamp_ns
        if shot.is_taken:
            yield shot
