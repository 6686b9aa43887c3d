"""The colour images of a bag with its TF, for work that needs no depth, such as calibration."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tea_perception.batch import Array
from tea_perception.errors import BadFrame
from tea_perception.frame import Intrinsics
from tea_perception.settings import Settings
from tea_perception.sources.assembly import FrameAssembler, optical_frame_of
from tea_perception.sources.bags.camera import BagCamera
from tea_perception.sources.bags.shots import Shots
from tea_perception.sources.tf_tree import TransformTree
from tea_perception.sources.transforms import from_camera
from tea_perception.sources.window import Window

_LOOK_AHEAD_NS = 2 * 10**9


@dataclass(frozen=True, eq=False)
class ColorView:
    """`color` is BGR or BGRA, without distortion. Use `lookup` before taking the next view."""

    color: Array
    intrinsics: Intrinsics
    stamp_ns: int
    frame_id: str
    _transforms: TransformTree

    def lookup(self, target: str, source: str, offset_s: float = 0.0) -> Array:
        """target_from_source, up to a second from the capture time. Raises `NoTransform`."""
        at_time = partial(self._transforms.lookup, stamp_ns=self.stamp_ns + round(offset_s * 1e9))
        return from_camera(target, source, at_time)

    def fixed_chain(self) -> list[str]:
        """The optical frame, then its ancestors over static links."""
        return self._transforms.fixed_chain(self.frame_id)


def read_views(
    path: Path, settings: Settings, every: int = 1, notices: list[str] | None = None
) -> Iterator[ColorView | BadFrame]:
    """Raises `InputError`, at the first view, for a bag without colour and camera info."""
    notices = [] if notices is None else notices
    window = Window(every=every)
    camera = BagCamera(path, settings, notices, with_depth=False, with_tf=True)
    with closing(camera.recording):
        assembler = FrameAssembler(settings, camera.topics.color, notices=notices)
        shots = Shots(camera, settings, window, lambda _, __, waited: waited >= _LOOK_AHEAD_NS)
        for shot in shots:
            try:
                if shot.fault:
                    raise shot.fault
                info = shot.info.load()
                image, intrinsics = assembler.color_alone(shot.color.message.load(), info)
            except BadFrame as fault:
                yield fault
                continue
            frame_id = optical_frame_of(shot.color.frame_id, info.header.frame_id)
            stamp_ns = assembler.capture_ns(shot.color.stamp_ns)
            yield ColorView(image, intrinsics, stamp_ns, frame_id, shots.transforms)
