"""One run of `evaluate`: what kind of input it has, its scores, and the files that it leaves."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from tea_perception import __version__
from tea_perception.datasets.layout import split_named
from tea_perception.datasets.reading import read_dataset
from tea_perception.errors import InputError
from tea_perception.evaluation.on_dataset import score_dataset
from tea_perception.evaluation.on_scenes import score_scenes
from tea_perception.evaluation.on_stills import read_stills, score_stills
from tea_perception.evaluation.plots import CURVE_FILE, ERRORS_FILE, write_plots
from tea_perception.evaluation.scores import Scores
from tea_perception.evaluation.trial import Trial
from tea_perception.report.streaming import Progress, unwatched
from tea_perception.sources.stills import stills_folders

FORMAT_VERSION = 1
METRICS_FILE, OVERLAYS_FOLDER = "metrics.json", "overlays"
OUTPUTS = (METRICS_FILE, CURVE_FILE, ERRORS_FILE, OVERLAYS_FOLDER)

Item = TypeVar("Item")


@dataclass(frozen=True)
class Subject:
    """What is scored. `source` is `sim` or a path; the rest narrows it."""

    source: str
    scenes: int = 20
    split: str | None = None
    ignored_classes: Sequence[str] = ()
    tolerance_px: float = 13.0


@dataclass(frozen=True, eq=False)
class Evaluation:
    subject: Subject
    trial: Trial
    kind: str
    description: str
    scores: list[Scores]

    @property
    def data(self) -> str:
        return "simulated" if self.kind == "sim" else "real"

    @property
    def title(self) -> str:
        ideal = self.trial.ideal
        given = "" if ideal is None else ", ideal boxes" + " and points" * ideal.points
        return f"{self.data.capitalize()}: {self.description}{given}"

    def metrics(self) -> dict[str, Any]:
        trial = self.trial
        models = {
            method: {"file": Path(detector.model_path).name, "sha256": detector.sha256}
            for method, detector in trial.detectors.items()
        }
        return {
            "format_version": FORMAT_VERSION,
            "release": __version__,
            "data": self.data,
            "kind": self.kind,
            "source": self.subject.source,
            "ignored_classes": list(self.subject.ignored_classes),
            "tolerance_px": self.subject.tolerance_px,
            "ideal_boxes": trial.ideal is not None,
            "ideal_points": trial.ideal is not None and trial.ideal.points,
            "results": [
                {"frames": s.frames, "method": s.method, "model": models.get(s.method), **s.figures}
                for s in self.scores
            ],
            "settings": trial.first_settings.model_dump(mode="json"),
        }


def evaluate(
    subject: Subject, trial: Trial, folder: Path | None = None, progress: Progress = unwatched
) -> Evaluation:
    """Writes `OUTPUTS` into `folder`, if there is one."""
    path, tolerance_px = Path(subject.source), subject.tolerance_px
    if subject.source == "sim":
        from tea_perception.simulation.scenes import benchmark_scene

        _refuse_dataset_options(subject)
        scenes = map(benchmark_scene, _followed(range(subject.scenes), subject.scenes, progress))
        scores = score_scenes(trial, scenes, tolerance_px)
        kind, description = "sim", f"{subject.scenes} unseen scenes"
    elif path.is_dir() and (folders := stills_folders(path)):
        _refuse_dataset_options(subject)
        overlays = folder and folder / OVERLAYS_FOLDER
        stills = _followed(read_stills(path, trial.first_settings), len(folders), progress)
        scores = score_stills(trial, stills, tolerance_px, overlays)
        kind, description = "stills", path.resolve().name
    else:
        splits = read_dataset(path, subject.ignored_classes)
        split = _chosen_split(subject, list(splits))
        if trial.ideal:
            raise InputError(
                "A dataset scores only the detector, so ideal boxes leave nothing to measure; "
                "use them with sim or a stills folder."
            )
        images = _followed(splits[split], len(splits[split]), progress)
        scores = score_dataset(trial, images, split, tolerance_px)
        kind, description = "dataset", f"{path.resolve().name}, {split} split"
    evaluation = Evaluation(subject, trial, kind, description, scores)
    if folder:
        text = json.dumps(evaluation.metrics(), indent=2, allow_nan=False)
        (folder / METRICS_FILE).write_text(text + "\n", encoding="utf-8")
        write_plots(scores, evaluation.title, folder)
    return evaluation


def _followed(items: Iterable[Item], count: int, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        if not progress(done, count):
            raise KeyboardInterrupt  # a part of the frames would give figures that mislead
        yield item


def _refuse_dataset_options(subject: Subject) -> None:
    if subject.split or subject.ignored_classes:
        raise InputError(f"{subject.source} is no dataset; leave out --split and --ignore-class.")


def _chosen_split(subject: Subject, present: list[str]) -> str:
    if subject.split is None:
        return next(split for split in ("valid", "test", "train") if split in present)
    split = split_named(subject.split)
    if split is None or split not in present:
        raise InputError(
            f"{subject.source} has no '{subject.split}' split; choose from {', '.join(present)}."
        )
    return split
