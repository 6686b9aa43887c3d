"""The files that a replay writes frame by frame."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from pydantic_core import to_json

from tea_perception.batch import Array
from tea_perception.errors import InputError
from tea_perception.frame import Frame
from tea_perception.images.photos import write_image
from tea_perception.pipeline import Result
from tea_perception.report.overlay import draw_overlay
from tea_perception.report.records import frame_record, target_records


class Export(Protocol):
    def add(self, frame: Frame, result: Result) -> None: ...

    def close(self) -> None: ...


class PickLines:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")

    def add(self, frame: Frame, result: Result) -> None:
        # Several times as fast as the standard library on so many floats.
        self._file.write(to_json(frame_record(result)) + b"\n")

    def close(self) -> None:
        self._file.close()


class StillOverlays:
    """`path` is the picture of a lone still, or the folder for several."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0

    def add(self, frame: Frame, result: Result) -> None:
        self._count += 1
        path = self._path if self._path.suffix else self._path / f"{self._count:05d}.jpg"
        path.parent.mkdir(exist_ok=True)
        write_image(path, draw_overlay(frame.color, result, frame))

    def close(self) -> None:
        """Each picture is whole as soon as it is added."""


class TargetTable:
    """A row for each target of each frame."""

    COLUMNS = (
        *("stamp_ns", "frame_id", "order", "id", "grade", "score"),
        *("x_m", "y_m", "z_m", "qx", "qy", "qz", "qw", "sigma_m", "sway_m"),
    )

    def __init__(self, path: Path) -> None:
        # Excel takes a file without the mark for the local code page.
        self._file = path.open("w", encoding="utf-8-sig", newline="")
        self._rows = csv.writer(self._file)
        self._rows.writerow(self.COLUMNS)

    def add(self, frame: Frame, result: Result) -> None:
        # Spreadsheets run text that starts like a formula.
        risky = result.frame_id.lstrip().startswith(("=", "+", "-", "@"))
        head = [result.stamp_ns, "'" * risky + result.frame_id]
        for order, target in enumerate(target_records(result.targets), 1):
            identity = [order, target["id"], target["grade"], target["score"]]
            pose = [*target["position"], *target["orientation"]]
            self._rows.writerow([*head, *identity, *pose, target["sigma_m"], target["sway_m"]])

    def close(self) -> None:
        self._file.close()


class OverlayVideo:
    """Plays at the pace of the recording's first frames, at the size of the very first."""

    _SIDE_PX = 1280
    _FRAMES_FOR_RATE = 6
    _RATE_OF_STILLS_HZ = 2.0

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)
        self._waiting: list[tuple[int, Array]] = []

    def add(self, frame: Frame, result: Result) -> None:
        picture = draw_overlay(frame.color, result, frame, self._SIDE_PX)
        self._waiting.append((result.stamp_ns, picture))
        if self._writer or len(self._waiting) == self._FRAMES_FOR_RATE:
            self._flush()

    def close(self) -> None:
        if self._waiting:
            self._flush()
        if self._writer:
            self._writer.release()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._writer = self._writer or self._opened(waiting)
        for _, picture in waiting:
            self._writer.write(cv2.resize(picture, self._size))

    def _opened(self, first: list[tuple[int, Array]]) -> cv2.VideoWriter:
        steps_ns = np.diff([stamp_ns for stamp_ns, _ in first])
        steps_ns = steps_ns[steps_ns > 0]
        rate_hz = 1e9 / np.median(steps_ns) if len(steps_ns) else self._RATE_OF_STILLS_HZ
        height, width = first[0][1].shape[:2]
        self._size = (width + width % 2, height + height % 2)
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        rate_hz = round(float(np.clip(rate_hz, 1, 120)), 2)
        writer = cv2.VideoWriter(str(self._path.absolute()), codec, rate_hz, self._size)
        if not writer.isOpened():
            raise InputError(
                "This OpenCV cannot write MPEG-4 video; install one built with FFmpeg, or leave "
                "out --video."
            )
        return writer


def _topics(path: Path) -> Export:
    # Message definitions are slow to load, and most replays need none of these.
    from tea_perception.report.topics_file import TopicsFile

    return TopicsFile(path)


EXPORTS: dict[str, Callable[[Path], Export]] = {
    "overlay.mp4": OverlayVideo,
    "targets.csv": TargetTable,
    "topics.mcap": _topics,
}
