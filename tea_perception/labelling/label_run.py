"""Search recordings for frames worth labelling, then read those again and label them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.detection.detector import Detector, load_detector
from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import Frame
from tea_perception.labelling.candidates import Candidates, look_of, uncertainty_of
from tea_perception.labelling.cvat_project import ANNOTATIONS, ARCHIVE, IMAGES, CvatProject
from tea_perception.labelling.selection import choose_frames
from tea_perception.labelling.splits import assign_splits
from tea_perception.report import recording
from tea_perception.report.output_folder import OutputFolder
from tea_perception.report.recording import Selection
from tea_perception.report.streaming import Progress, Skipped, unwatched
from tea_perception.settings import Settings

#: A longer recording is searched at a wider step, which bounds both time and memory.
_SEARCHED_PER_FRAME_WANTED = 30


@dataclass(frozen=True)
class Wanted:
    count: int = 60
    valid_share: float = 0.2
    gap_s: float = 10.0

    def __post_init__(self) -> None:
        if self.count < 1:
            raise InputError(f"--count cannot be {self.count}; make it at least 1.")
        if not 0 <= self.valid_share <= 0.5:
            raise InputError(f"--valid-share cannot be {self.valid_share}; make it from 0 to 0.5.")
        if not 0 <= self.gap_s < math.inf:
            raise InputError(f"--gap cannot be {self.gap_s}; make it 0 seconds or more.")


def label_recordings(
    paths: Sequence[Path],
    out: Path,
    settings: Settings,
    wanted: Wanted,
    selection: Selection,
    *,
    overwrite: bool = False,
    progress: Progress = unwatched,
) -> tuple[Path, dict[str, Any]]:
    """Returns the dataset's folder and its summary. A stop during the search labels what it saw."""
    paths = list({path.resolve(): path for path in paths}.values())
    # Labels are in pixels, so a gap in TF must not cost a frame.
    settings = recording.changed(settings, target_frame="", tracking_frame="", mount="")
    inputs = [recording.whole_recording(path) for path in paths]
    with OutputFolder(out, [ANNOTATIONS, ARCHIVE, IMAGES], inputs, overwrite) as folder:
        parts = [_thinned(path, settings, selection, wanted.count) for path in paths]
        search = _Search(load_detector(settings), settings, progress)
        for number, path in enumerate(paths):
            if not search.interrupted:
                search.through(number, path, parts[number])
        candidates = Candidates(*map(np.array, zip(*search.rows, strict=True)))
        splits = assign_splits(candidates, wanted.valid_share, wanted.gap_s)
        valid_count = round(wanted.count * wanted.valid_share) if "valid" in splits else 0
        counts = {"train": wanted.count - valid_count, "valid": valid_count}
        rows = choose_frames(candidates, splits, counts)

        project = CvatProject(folder.draft)
        frames: list[dict[str, Any]] = []
        for row, frame in zip(
            rows, _read_again(candidates[rows], paths, parts, settings), strict=True
        ):
            number, split = int(candidates.recordings[row]), str(splits[row])
            stem = re.sub(r"\W", "_", inputs[number].resolve().stem)[:40]
            # JPEG would blur the colour of a small shoot, which the robot sees sharp.
            name = f"{stem}_{frame.stamp_ns // 10**6}_{len(frames):03d}.png"
            frames.append(
                {
                    "image": name,
                    "split": split,
                    "recording": number,
                    "stamp_ns": int(frame.stamp_ns),
                    "uncertainty": round(float(candidates.uncertainties[row]), 3),
                    "shoots": project.add(split, name, frame.color, search.detector(frame.color)),
                }
            )
            progress(len(frames), len(rows))
        project.finish(search.detector.sha256)

        by_split = dict(Counter(frame["split"] for frame in frames))
        summary = {
            "labels": "model-labelled",
            "inputs": [str(path.resolve()) for path in paths],
            "selection": asdict(selection),
            "wanted": asdict(wanted),
            "interrupted": search.interrupted,
            "model": recording.model_summary(search.detector),
            "frames_searched": len(candidates),
            "splits": by_split,
            "shoots": sum(frame["shoots"] for frame in frames),
            **search.skipped.summary(),
            "notices": search.notices + _shortfalls(by_split, wanted),
            "frames": frames,
            "settings": recording.portable_settings(settings),
        }
        summary = folder.publish("label", summary)
    return folder.path, summary


def _thinned(path: Path, settings: Settings, selection: Selection, count: int) -> Selection:
    with closing(recording.open_recording(path, settings, selection)) as source:
        step = math.ceil((source.expected_count or 1) / (count * _SEARCHED_PER_FRAME_WANTED))
    return replace(selection, every=selection.every * step)


def _read_again(
    chosen: Candidates, paths: Sequence[Path], parts: list[Selection], settings: Settings
) -> Iterator[Frame]:
    for number in np.unique(chosen.recordings):
        indices = set(chosen.indices[chosen.recordings == number].tolist())
        with closing(recording.open_recording(paths[number], settings, parts[number])) as source:
            for index, frame in enumerate(islice(source, max(indices) + 1)):
                if index in indices:
                    yield frame


def _shortfalls(by_split: dict[str, int], wanted: Wanted) -> list[str]:
    notices = []
    if wanted.valid_share and "valid" not in by_split:
        notices.append(
            f"No validation frame lies {wanted.gap_s:g} s from the training frames and shows "
            "another view, so all are for training; add a second recording, or lower --gap."
        )
    if (count := sum(by_split.values())) < wanted.count:
        notices.append(f"Only {count} of the {wanted.count} frames wanted show different views.")
    return notices


class _Search:
    def __init__(self, detector: Detector, settings: Settings, progress: Progress) -> None:
        self.detector = detector
        self.rows: list[tuple[Any, ...]] = []
        self.skipped = Skipped()
        self.notices: list[str] = []
        self.interrupted = False
        self._settings = settings
        self._progress = progress

    def through(self, number: int, path: Path, part: Selection) -> None:
        found_before, skipped = len(self.rows), Skipped()
        with closing(recording.open_recording(path, self._settings, part)) as source:
            for index, item in enumerate(source):
                if isinstance(item, BadFrame):
                    skipped.add(item)
                    self.skipped.add(item)
                else:
                    scores = recording.with_near_misses(self.detector, item.color).scores
                    doubt = uncertainty_of(scores, self.detector.min_score)
                    self.rows.append(
                        (number, index, item.stamp_ns / 1e9, look_of(item.color), doubt)
                    )
                if not self._progress(index + 1, source.expected_count):
                    self.interrupted = True
                    break
            self.notices += source.notices
        if self.interrupted and not self.rows:
            raise KeyboardInterrupt
        if not self.interrupted and len(self.rows) == found_before:
            raise skipped.nothing_usable(path)
