"""What one replay gained, lost and moved against another of the same recording."""

import heapq
import json
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from tea_perception.errors import InputError
from tea_perception.geometry import box_ious
from tea_perception.report.distribution import Distribution
from tea_perception.report.output_folder import SUMMARY, read_summary
from tea_perception.report.records import PICKS, Record

#: Low enough to match the boxes of two different models.
_SAME_SHOOT_IOU = 0.3
_FRAMES_LISTED = 5


def compare_runs(run_a: Path, run_b: Path, moved_mm: float) -> dict[str, Any]:
    """Frames pair by stamp and picks by box, so a pick that moves far is still the same shoot."""
    run_a, run_b = (run.parent if run.is_file() else run for run in (run_a, run_b))
    a, b = _replay_summary(run_a), _replay_summary(run_b)
    start_ns = a["first_stamp_ns"] - round(1e9 * (a["selection"]["start_s"] or 0))
    changes = _Changes(moved_mm, start_ns)
    offsets_b = {key: offset for key, offset, _ in _frames(run_b)}
    with (run_b / PICKS).open("rb") as lines_b:
        for key, _, frame_a in _frames(run_a):
            if key in offsets_b:
                lines_b.seek(offsets_b[key])
                changes.add(frame_a, json.loads(lines_b.readline()))
    if not changes.frames:
        raise InputError(
            f"{run_a} and {run_b} share no frame; replay the same part of one recording for both."
        )
    return {
        "runs": [str(run_a), str(run_b)],
        "differences": _differences(_set_up(a), _set_up(b)),
        "frames": [a["frames"], b["frames"]],
        "distinct_targets": [a["distinct_targets"], b["distinct_targets"]],
        "frames_per_s": [a["timing"]["frames_per_s"], b["timing"]["frames_per_s"]],
        **changes.summary(),
    }


def _replay_summary(run: Path) -> dict[str, Any]:
    summary = read_summary(run) if (run / SUMMARY).exists() else {}
    if summary.get("command") != "replay":
        raise InputError(f"{run} is not the folder of a replay; give the --out of one.")
    return summary


def _set_up(summary: dict[str, Any]) -> dict[str, Any]:
    return {
        "recording": summary["input"],
        "release": summary["release"],
        "model_sha256": summary["model"]["sha256"],
        **summary["selection"],
        **summary["settings"],
    }


def _differences(a: dict[str, Any], b: dict[str, Any]) -> dict[str, list[Any]]:
    return {name: [a.get(name), b.get(name)] for name in a | b if a.get(name) != b.get(name)}


def _frames(run: Path) -> Iterator[tuple[tuple[int, int], int, Record]]:
    """Each frame with its offset in the file, keyed by its stamp and that stamp's repeat count."""
    repeats: Counter[int] = Counter()
    offset = 0
    with (run / PICKS).open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                try:
                    frame = json.loads(line)
                    stamp_ns = frame["stamp_ns"]
                    frame = {part: frame[part] for part in _Changes.PARTS}
                except (ValueError, KeyError, TypeError):
                    raise InputError(
                        f"{run / PICKS}, line {number}, is not a frame's record; replay again."
                    ) from None
                repeats[stamp_ns] += 1
                yield (stamp_ns, repeats[stamp_ns]), offset, frame
            offset += len(line)


def _matches(a: list[Record], b: list[Record]) -> dict[int, int]:
    boxes = (np.array([each["box"] for each in side]).reshape(-1, 4) for side in (a, b))
    ious = box_ious(*boxes)
    ious[ious < _SAME_SHOOT_IOU] = 0
    pairs = zip(*linear_sum_assignment(ious, maximize=True), strict=True)
    return {int(row): int(column) for row, column in pairs if ious[row, column]}


def _fates(own: Record, matched: set[int], other: Record) -> list[str]:
    """What the other run made of each pick that it lacks."""
    lacking = [pick for row, pick in enumerate(own["picks"]) if row not in matched]
    # A box that both runs reject does not explain the pick beside it.
    rejected = _matches(lacking + own["rejected"], other["rejected"])
    return [
        other["rejected"][rejected[row]]["reason"] if row in rejected else "not_detected"
        for row in range(len(lacking))
    ]


class _Changes:
    PARTS = ("stamp_ns", "frame_id", "picks", "rejected", "targets")

    def __init__(self, moved_mm: float, start_ns: int) -> None:
        self.frames = 0
        self._moved_mm = moved_mm
        self._start_ns = start_ns
        self._totals = {part: np.zeros(2, int) for part in ("picks", "rejected", "targets")}
        self._gained: Counter[str] = Counter()
        self._lost: Counter[str] = Counter()
        self._kept = self._moved = self._regraded = 0
        self._shifts_mm = Distribution()
        self._shifts_px = Distribution()
        self._most_changed: list[tuple[int, ...]] = []

    def add(self, a: Record, b: Record) -> None:
        self.frames += 1
        for part, total in self._totals.items():
            total += len(a[part]), len(b[part])
        kept = _matches(a["picks"], b["picks"])
        lost = _fates(a, set(kept), b)
        gained = _fates(b, set(kept.values()), a)
        moved = 0
        for before, after in ((a["picks"][i], b["picks"][j]) for i, j in kept.items()):
            self._regraded += before["grade"] != after["grade"]
            self._shifts_px.add(math.dist(before["pixel"], after["pixel"]))
            if a["frame_id"] == b["frame_id"]:
                shift_mm = 1000 * math.dist(before["position"], after["position"])
                self._shifts_mm.add(shift_mm)
                moved += shift_mm > self._moved_mm
        self._kept += len(kept)
        self._moved += moved
        self._lost.update(lost)
        self._gained.update(gained)
        if changed := len(gained) + len(lost) + moved:
            entry = (changed, a["stamp_ns"], len(gained), len(lost), moved)
            self._most_changed = heapq.nlargest(_FRAMES_LISTED, [*self._most_changed, entry])

    def summary(self) -> dict[str, Any]:
        shifts_mm = self._shifts_mm.summary()
        return {
            "shared_frames": self.frames,
            **{part: total.tolist() for part, total in self._totals.items()},
            "gained": dict(self._gained.most_common()),
            "lost": dict(self._lost.most_common()),
            "kept": self._kept,
            "regraded": self._regraded,
            # Positions in two different frames cannot be compared.
            "moved": self._moved if shifts_mm or not self._kept else None,
            "moved_over_mm": self._moved_mm,
            "shift_mm": shifts_mm,
            "shift_px": self._shifts_px.summary(),
            "most_changed": [
                {
                    "stamp_ns": stamp_ns,
                    "time_s": round((stamp_ns - self._start_ns) / 1e9, 3),
                    **dict(zip(("gained", "lost", "moved"), counts, strict=True)),
                }
                for _, stamp_ns, *counts in self._most_changed
            ],
        }
