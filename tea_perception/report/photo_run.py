"""Colour photos through the detector, into a run folder."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any

from tea_perception.batch import Array
from tea_perception.detection.detector import load_detector
from tea_perception.errors import BadFrame
from tea_perception.images.photos import find_photos, read_photo, write_image
from tea_perception.report import recording
from tea_perception.report.output_folder import OutputFolder
from tea_perception.report.overlay import draw_detections
from tea_perception.report.records import DETECTIONS, photo_record
from tea_perception.report.streaming import Progress, Skipped, read_ahead, unwatched
from tea_perception.settings import Settings

OVERLAYS = "overlays"
_OVERLAY_SIDE_PX = 2560
_MAX_NAME_BYTES = 240


def detect_in_photos(
    path: Path,
    out: Path,
    settings: Settings,
    *,
    overlays: bool = True,
    overwrite: bool = False,
    progress: Progress = unwatched,
) -> tuple[Path, dict[str, Any]]:
    """Returns the run's folder and its summary."""
    photos = find_photos(path)
    root = path if path.is_dir() else path.parent
    names = [DETECTIONS, OVERLAYS] if overlays else [DETECTIONS]
    with OutputFolder(out, names, [path], overwrite) as folder:
        detector = load_detector(settings)
        grades: Counter[str] = Counter()
        skipped, unreadable, taken = Skipped(), [], set[str]()
        done, started = 0, perf_counter()
        with (
            ThreadPoolExecutor(1, "reader") as reader,
            (folder.draft / DETECTIONS).open("w", encoding="utf-8", newline="\n") as lines,
        ):
            for photo, color in zip(photos, read_ahead(map(_read, photos), reader), strict=True):
                name = photo.relative_to(root).as_posix()
                if isinstance(color, BadFrame):
                    skipped.add(color)
                    unreadable.append(name)
                else:
                    detections = detector(color)
                    record = photo_record(name, detections)
                    grades.update(each["grade"] for each in record["detections"])
                    if overlays:
                        record["overlay"] = _overlay_name(Path(OVERLAYS, name), taken)
                        target = folder.draft / record["overlay"]
                        target.parent.mkdir(parents=True, exist_ok=True)
                        write_image(target, draw_detections(color, detections, _OVERLAY_SIDE_PX))
                    lines.write(json.dumps(record) + "\n")
                done += 1
                if not progress(done, len(photos)):
                    break
        if done == len(unreadable):
            if done < len(photos):
                raise KeyboardInterrupt
            raise skipped.nothing_usable(path, "photo")
        summary = {
            "input": str(path.resolve()),
            "interrupted": done < len(photos),
            "model": recording.model_summary(detector),
            "photos": done - len(unreadable),
            "detections": grades.total(),
            "detections_by_grade": dict(grades.most_common()),
            **skipped.summary(),
            "skipped_photos": unreadable,
            "timing": {"wall_s": round(perf_counter() - started, 3)},
            "notices": [],
            "settings": recording.portable_settings(settings),
        }
        summary = folder.publish("detect", summary)
    return folder.path, summary


def _read(photo: Path) -> Array | BadFrame:
    try:
        return read_photo(photo)
    except BadFrame as fault:
        return fault


def _overlay_name(photo: Path, taken: set[str]) -> str:
    """`a.jpg` for the first of `a.jpg`, `a.png` and `A.JPG`, then `a-2.jpg` and so on."""
    stem = photo.stem.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")
    name, number = photo.with_name(f"{stem}.jpg").as_posix(), 1
    while name.casefold() in taken:
        number += 1
        name = photo.with_name(f"{stem}-{number}.jpg").as_posix()
    taken.add(name.casefold())
    return name
