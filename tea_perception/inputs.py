"""Opens whatever `settings.source` names. Each kind's libraries load only when it is used."""

import math
from collections.abc import Iterator
from pathlib import Path

from tea_perception.errors import BadFrame, InputError
from tea_perception.folders import visible_entries
from tea_perception.frame import Frame
from tea_perception.settings import Settings
from tea_perception.sources.source import Source
from tea_perception.sources.window import Window

_SVO_SUFFIXES = (".svo", ".svo2")
_MAX_LISTED = 5


def open_source(
    settings: Settings, start_s: float | None = None, end_s: float | None = None, every: int = 1
) -> Source:
    """Times count from the first frame. Raises `InputError`."""
    window = Window(start_s or 0.0, math.inf if end_s is None else end_s, every)
    if settings.source == "sim":
        from tea_perception.simulation.row import SimulatedRow

        return _windowed(SimulatedRow(settings), window)
    path = Path(settings.source).expanduser()
    if settings.source == "topics":
        raise InputError("The source 'topics' needs ROS; use it with `tea-perception live`.")
    if settings.source != "zed" and not (settings.source and path.exists()):
        raise InputError(
            f"'{settings.source}' does not exist; name a bag, an SVO file, a stills folder, zed "
            "or sim."
        )
    if settings.source == "zed" or (path.suffix.lower() in _SVO_SUFFIXES and path.is_file()):
        from tea_perception.sources.zed import ZedSource

        return _windowed(ZedSource(settings, None if settings.source == "zed" else path), window)
    return _open_files(path.parent if path.name == "metadata.yaml" else path, settings, window)


def _open_files(path: Path, settings: Settings, window: Window) -> Source:
    from tea_perception.sources.bags.files import storage_files

    if not path.is_dir() or storage_files(path):
        from tea_perception.sources.bags.source import BagSource

        return BagSource(path, settings, window)
    from tea_perception.sources.stills import StillsSource, stills_folders

    if stills_folders(path):
        return StillsSource(path, settings, window)
    inside = [
        entry.name
        for entry in visible_entries(path)
        if (storage_files(entry) if entry.is_dir() else entry.suffix.lower() in _SVO_SUFFIXES)
    ]
    if inside:
        raise InputError(
            f"{path} is not itself a recording; name one of those in it, such as "
            f"{', '.join(inside[:_MAX_LISTED])}."
        )
    raise InputError(
        f"{path} holds no bag file (.mcap, .db3, .bag) and no stills (color.png, depth.png, "
        "camera_info.yaml); name a recording, or use `detect` for photos."
    )


def _windowed(source: Source, window: Window) -> Source:
    return source if window == Window() else _Windowed(source, window)


class _Windowed(Source):
    """For sources that cannot skip a frame without making it."""

    def __init__(self, source: Source, window: Window) -> None:
        self._source, self._window = source, window
        self.notices, self.is_live = source.notices, source.is_live
        if source.expected_count is not None and window == Window(every=window.every):
            self.expected_count = math.ceil(source.expected_count / window.every)

    def __iter__(self) -> Iterator[Frame | BadFrame]:
        first_ns, elapsed_ns, inside = None, 0, 0
        for item in self._source:
            if isinstance(item, Frame):
                first_ns = item.stamp_ns if first_ns is None else first_ns
                elapsed_ns = item.stamp_ns - first_ns
            if self._window.is_over(elapsed_ns):
                return
            if self._window.holds(elapsed_ns):
                if inside % self._window.every == 0:
                    yield item
                inside += 1

    def close(self) -> None:
        self._source.close()
