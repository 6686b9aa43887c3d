"""A colour image, a depth image and their camera info, made into one `Frame`."""

from typing import Any

from tea_perception.batch import Array
from tea_perception.errors import BadFrame
from tea_perception.frame import OPTICAL_FRAME, CameraPose, Frame, Intrinsics
from tea_perception.images.codec import decode_color, decode_depth, encoding_of
from tea_perception.settings import Settings
from tea_perception.sources.camera_info import Calibration, calibration_of
from tea_perception.sources.topic_choice import says_rectified
from tea_perception.sources.transforms import spellings
from tea_perception.sources.undistortion import undistorted

# Of the image's width. The two lenses of one RGB-D camera differ by far more.
_SAME_VIEW_TOLERANCE = 0.005
_ALIGN = "record depth that is aligned to colour, or name its topic with --set depth_topic=NAME."


def stamp_of(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def optical_frame_of(*frame_ids: str) -> str:
    """The first id that is stated, in the spelling of ROS 2."""
    return next((name.lstrip("/") for name in frame_ids if name), OPTICAL_FRAME)


class FrameAssembler:
    """The topic names say whether each image is rectified. `notices` gains each remark once."""

    def __init__(
        self,
        settings: Settings,
        color_topic: str = "",
        depth_topic: str = "",
        notices: list[str] | None = None,
    ) -> None:
        self.notices = [] if notices is None else notices
        self._delay_ns = round(settings.capture_delay_s * 1e9)
        self._color_rectified = self._depth_rectified = settings.image_geometry == "rectified"
        if settings.image_geometry == "auto":
            self._color_rectified = bool(says_rectified(color_topic))
            said = says_rectified(depth_topic)
            self._depth_rectified = self._color_rectified if said is None else said

    def capture_ns(self, header_stamp_ns: int) -> int:
        """The time of exposure: the stamp of the frame, and the time of its transform."""
        return max(header_stamp_ns - self._delay_ns, 0)

    def assemble(
        self,
        color: Any,
        depth: Any,
        info: Any,
        depth_info: Any = None,
        pose: CameraPose | None = None,
    ) -> Frame:
        """From messages of rosbags or rclpy. Raises `BadFrame`."""
        self.check_alignment(color.header.frame_id, depth.header.frame_id, info, depth_info)
        lens = calibration_of(info)
        images = self.rectify(decode_color(color), decode_depth(depth), lens, _stated(depth_info))
        if encoding_of(depth) == "32FC1" and "compressedDepth" in getattr(depth, "format", ""):
            self._notice(
                "Compressed 32FC1 depth turns anything nearer than about 0.15 m into a wrong, "
                "plausible distance; record raw or 16-bit depth for close work."
            )
        frame_id = optical_frame_of(color.header.frame_id, info.header.frame_id)
        return Frame(*images, self.capture_ns(stamp_of(color)), frame_id, pose)

    def check_alignment(
        self, color_frame: str, depth_frame: str, info: Any, depth_info: Any = None
    ) -> None:
        if color_frame and depth_frame and depth_frame.lstrip("/") not in spellings(color_frame):
            raise BadFrame(
                "unaligned_depth",
                f"The depth image is in frame '{depth_frame}' but the colour image is in "
                f"'{color_frame}'; {_ALIGN}",
            )
        lens, depth_lens = _stated(info), _stated(depth_info)
        if lens is None or depth_lens is None or self._follows_depth(lens):
            return
        kind = "rectified" if self._depth_rectified else "raw"
        seen = getattr(lens, kind)
        measured = getattr(depth_lens, kind).resized(seen.width, seen.height)
        gaps = [getattr(seen, name) - getattr(measured, name) for name in ("fx", "fy", "cx", "cy")]
        if max(map(abs, gaps)) > max(_SAME_VIEW_TOLERANCE * seen.width, 2):
            raise BadFrame(
                "unaligned_depth",
                f"The depth image (frame '{depth_frame}', {_described(measured)}) is not aligned "
                f"to the colour image (frame '{color_frame}', {_described(seen)}); {_ALIGN}",
            )

    def rectify(
        self, color: Array, depth: Array, lens: Calibration, depth_lens: Calibration | None = None
    ) -> tuple[Array, Array, Intrinsics]:
        """Both images as one pinhole camera sees them. Untouched when they are so already."""
        lens = self._fitted(lens, color)
        camera = self._pinhole(lens)
        if depth_lens and self._follows_depth(lens):
            camera = depth_lens.rectified.resized(camera.width, camera.height)
        color = color if self._color_rectified else self._undistorted(color, lens, camera)
        depth = depth if self._depth_rectified else self._undistorted(depth, lens, camera)
        return color, depth, camera

    def color_alone(self, color: Any, info: Any) -> tuple[Array, Intrinsics]:
        """The colour image of `assemble`, for work that needs no depth."""
        pixels = decode_color(color)
        lens = self._fitted(calibration_of(info), pixels)
        camera = self._pinhole(lens)
        return pixels if self._color_rectified else self._undistorted(pixels, lens, camera), camera

    @property
    def _turned(self) -> bool:
        """Two raw images keep the sensor's own axes, along which the depth was measured."""
        return self._color_rectified or self._depth_rectified

    def _pinhole(self, lens: Calibration) -> Intrinsics:
        return lens.rectified if self._turned else lens.raw

    def _undistorted(self, image: Array, lens: Calibration, camera: Intrinsics) -> Array:
        if not lens.is_distorted and camera == lens.raw:
            return image
        return undistorted(image, lens, camera, self._turned)

    def _follows_depth(self, lens: Calibration) -> bool:
        """A ZED's raw camera info has no rectified matrix; that of its depth has."""
        return self._depth_rectified and not self._color_rectified and lens.is_distorted

    def _fitted(self, lens: Calibration, color: Array) -> Calibration:
        height, width = color.shape[:2]
        fitted = lens.fitted(width, height)
        if fitted is not lens:
            self._notice(
                f"The camera info describes {lens.raw.width} x {lens.raw.height} images, so it was "
                f"scaled to the {width} x {height} that arrived."
            )
        return fitted

    def _notice(self, sentence: str) -> None:
        if sentence not in self.notices:
            self.notices.append(sentence)


def _stated(info: Any) -> Calibration | None:
    try:
        return None if info is None else calibration_of(info)
    except BadFrame:
        return None


def _described(camera: Intrinsics) -> str:
    return f"focal length {camera.fx:.0f} px, centre {camera.cx:.0f}, {camera.cy:.0f}"
