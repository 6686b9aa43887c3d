"""A stills folder, or a folder of them, as a stream of frames."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tea_perception.errors import BadFrame, InputError
from tea_perception.folders import visible_entries
from tea_perception.frame import OPTICAL_FRAME, CameraPose, Frame
from tea_perception.images.codec import checked_depth
from tea_perception.images.packed import AS_COLOR, AS_STORED
from tea_perception.images.photos import PHOTO_SUFFIXES, read_image
from tea_perception.settings import Settings
from tea_perception.sources.assembly import FrameAssembler
from tea_perception.sources.camera_info_file import read_camera_info
from tea_perception.sources.source import Source
from tea_perception.sources.tf_tree import TransformTree
from tea_perception.sources.transforms import NoTransform, camera_pose
from tea_perception.sources.window import Window

#: Stills have no clock, so they are stamped this far apart.
PERIOD_NS = 10**8
_FILES = {
    "color.png": (("color", "colour"), PHOTO_SUFFIXES),
    "depth.png": (("depth",), PHOTO_SUFFIXES),
    "camera_info.yaml": (("camera_info",), (".yaml", ".yml")),
}


def stills_folders(path: Path) -> list[Path]:
    """`path` itself, or else its subfolders, that hold a colour or a depth image."""
    for folders in ([path], filter(Path.is_dir, visible_entries(path))):
        if found := [f for f in folders if _find(f, "color.png") or _find(f, "depth.png")]:
            return found
    return []


class StillsSource(Source):
    def __init__(self, path: Path, settings: Settings, window: Window | None = None) -> None:
        super().__init__()
        window, folders = window or Window(), stills_folders(path)
        self._path = path
        self._assembler = FrameAssembler(settings, notices=self.notices)
        self._frame_id, self._pose = _mounted(settings)
        inside = [(n, folder) for n, folder in enumerate(folders) if window.holds(n * PERIOD_NS)]
        self._stills = inside[:: window.every]
        self.expected_count = len(self._stills)
        # With one still there is no stream to go on with, so its fault is the input's.
        self._only = self._read(0, folders[0]) if len(folders) == 1 else None

    def __iter__(self) -> Iterator[Frame | BadFrame]:
        for index, folder in self._stills:
            try:
                yield self._only or self._read(index, folder)
            except InputError as fault:
                yield BadFrame(getattr(fault, "reason", "bad_still"), str(fault))

    def _read(self, index: int, folder: Path) -> Frame:
        color_file, depth_file = _one(folder, "color.png"), _one(folder, "depth.png")
        info_folder = folder if _find(folder, "camera_info.yaml") else self._path
        lens = read_camera_info(_one(info_folder, "camera_info.yaml"))
        # No EXIF rotation here: the camera info describes the pixels as they are stored.
        color = read_image(color_file, AS_COLOR)[0]
        depth = checked_depth(read_image(depth_file, AS_STORED)[0], str(depth_file))
        try:
            images = self._assembler.rectify(color, depth, lens)
            return Frame(*images, (index + 1) * PERIOD_NS, self._frame_id, self._pose)
        except BadFrame as fault:
            raise BadFrame(fault.reason, f"{folder}: {fault}") from None


def _mounted(settings: Settings) -> tuple[str, CameraPose | None]:
    """Stills have no TF, so the only link there can be is a mount of the optical frame."""
    tree = TransformTree(settings)
    frame_id = next((name for name in tree.mounted if "optical" in name), OPTICAL_FRAME)
    try:
        return frame_id, camera_pose(settings, frame_id, partial(tree.lookup, stamp_ns=0))
    except NoTransform:
        wanted = "' and '".join(sorted({settings.target_frame, settings.tracking_frame} - {""}))
        raise InputError(
            f"Stills hold no transform from '{frame_id}' to '{wanted}'; give one between those "
            "frames with --set mount=FILE, or leave target_frame and tracking_frame empty."
        ) from None


def _find(folder: Path, usual_name: str) -> list[Path]:
    stems, suffixes = _FILES[usual_name]
    entries = visible_entries(folder)
    return [
        path for path in entries if path.stem.lower() in stems and path.suffix.lower() in suffixes
    ]


def _one(folder: Path, usual_name: str) -> Path:
    found = _find(folder, usual_name)
    usual = [path for path in found if path.name.lower() == usual_name] or found
    if len(usual) != 1:
        held = " and ".join(path.name for path in usual) or f"no {usual_name}"
        raise InputError(
            f"{folder} holds {held}; a stills folder needs one each of {', '.join(_FILES)}."
        )
    return usual[0]
