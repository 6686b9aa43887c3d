"""A bag as a stream of frames."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import CameraPose, Frame
from tea_perception.settings import Settings
from tea_perception.sources.assembly import FrameAssembler, optical_frame_of
from tea_perception.sources.bags.camera import BagCamera
from tea_perception.sources.bags.shots import Shot, Shots
from tea_perception.sources.source import Source
from tea_perception.sources.tf_tree import TransformTree
from tea_perception.sources.transforms import NoTransform, camera_pose, needs_pose
from tea_perception.sources.window import Window


class BagSource(Source):
    """One item for each colour image in the window. `topics` says what was chosen."""

    def __init__(self, path: Path, settings: Settings, window: Window | None = None) -> None:
        super().__init__()
        self._settings, self._window = settings, window or Window()
        TransformTree(settings)  # A bad mount file is refused before the bag is read.
        self._camera = BagCamera(path, settings, self.notices, True, needs_pose(settings))
        self.topics = self._camera.topics
        self._assembler = FrameAssembler(
            settings, self.topics.color, self.topics.depth, self.notices
        )
        self._refuse_unaligned(path)
        self.expected_count = self._camera.expected_count(self._window)

    def __iter__(self) -> Iterator[Frame | BadFrame]:
        shots = Shots(self._camera, self._settings, self._window, self._has_pose)
        for shot in shots:
            try:
                yield self._frame(shots, shot)
            except BadFrame as fault:
                # A traceback or a cause would keep the images alive for as long as the fault.
                fault.__context__ = None
                yield fault.with_traceback(None)

    def close(self) -> None:
        self._camera.recording.close()

    def _frame(self, shots: Shots, shot: Shot) -> Frame:
        if shot.fault:
            raise shot.fault
        if shot.depth is None:
            raise BadFrame(
                "unpaired",
                f"A colour image has no depth image on {self.topics.depth} within "
                f"{self._settings.pair_tolerance_s * 1000:g} ms of its stamp; synchronise the two "
                "in the driver, or raise pair_tolerance_s.",
            )
        pose, info = self._pose(shots, shot), shot.info.load()
        depth_info = shot.depth_info.load() if shot.depth_info else None
        color, depth = shot.color.message.load(), shot.depth.message.load()
        return self._assembler.assemble(color, depth, info, depth_info, pose)

    def _pose(self, shots: Shots, shot: Shot) -> CameraPose | None:
        if not needs_pose(self._settings):
            return None
        frame_id = optical_frame_of(shot.color.frame_id or shot.info.header()[1])
        stamp_ns = self._assembler.capture_ns(shot.color.stamp_ns)
        lookup = partial(shots.transforms.lookup, stamp_ns=stamp_ns)
        return camera_pose(self._settings, frame_id, lookup)

    def _has_pose(self, shots: Shots, shot: Shot, waited_ns: int) -> bool:
        with suppress(NoTransform):
            self._pose(shots, shot)
            return True
        return False

    def _refuse_unaligned(self, path: Path) -> None:
        """Depth from another lens is seldom paired either, and that would hide the real fault."""
        first, topics = self._camera.first, self.topics
        try:
            frames = [first[name].header()[1] for name in (topics.color, topics.depth)]
            infos = [
                first[name].load() for name in (topics.info, topics.depth_info) if name in first
            ]
            self._assembler.check_alignment(frames[0], frames[1], *infos)
        except BadFrame as fault:
            if fault.reason == "unaligned_depth":
                self.close()
                raise InputError(f"{path}, {topics.depth}: {fault}") from None
