"""A recording through the pipeline, into a run folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

from tea_perception.detection.detector import Detector, load_detector
from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import Frame
from tea_perception.pipeline import Pipeline, Result
from tea_perception.report import recording
from tea_perception.report.distribution import Distribution
from tea_perception.report.exports import EXPORTS, Export, PickLines, StillOverlays
from tea_perception.report.output_folder import OutputFolder
from tea_perception.report.page import write_page
from tea_perception.report.recording import Selection
from tea_perception.report.records import PICKS
from tea_perception.report.row_map import RowMap
from tea_perception.report.samples import MAX_SAMPLES, Samples
from tea_perception.report.streaming import Progress, Skipped, unwatched
from tea_perception.report.tally import Tally
from tea_perception.report.timeline import Timeline
from tea_perception.settings import Settings
from tea_perception.settings.reference import parameter_file
from tea_perception.sources.source import Source
from tea_perception.sources.stills import StillsSource

REPORT, PARAMETERS = "report.html", "params.yaml"
WHOLE = Selection()


def replay_recording(
    path: Path,
    out: Path,
    settings: Settings,
    selection: Selection = WHOLE,
    *,
    exports: Sequence[str] = (),
    sample_count: int | None = None,
    overwrite: bool = False,
    progress: Progress = unwatched,
) -> tuple[Path, dict[str, Any]]:
    """`exports` are keys of `EXPORTS`. Returns the run's folder and its summary."""
    if sample_count is not None and not 1 <= sample_count <= MAX_SAMPLES:
        raise InputError(f"--samples cannot be {sample_count}; make it from 1 to {MAX_SAMPLES}.")
    with ExitStack() as stack:
        source = stack.enter_context(closing(recording.open_recording(path, settings, selection)))
        kinds = {PICKS: PickLines, **{name: EXPORTS[name] for name in exports}}
        if isinstance(source.inner, StillsSource):
            kinds["overlay.jpg" if source.expected_count == 1 else "overlays"] = StillOverlays
            sample_count = sample_count or MAX_SAMPLES
        names = [*kinds, REPORT, PARAMETERS]
        inputs = [recording.whole_recording(path)]
        folder = stack.enter_context(OutputFolder(out, names, inputs, overwrite))
        detector = load_detector(settings)
        samples = Samples(source.expected_count, settings, sample_count)
        detecting = stack.enter_context(ThreadPoolExecutor(1))
        run = _Run(detector, detecting, settings, samples, selection.start_s or 0.0)
        with ExitStack() as files:
            writers = [
                files.enter_context(closing(kind(folder.draft / name)))
                for name, kind in kinds.items()
            ]
            finished = run.play(source, writers, progress)
        if not run.tally.frames:
            raise run.skipped.nothing_usable(path) if finished else KeyboardInterrupt
        summary = {
            "input": str(path.resolve()),
            "selection": asdict(selection),
            "interrupted": not finished,
            "model": recording.model_summary(detector),
            **run.summary(),
            "notices": [*source.notices, *run.warnings],
            "settings": recording.portable_settings(settings),
        }
        # On a robot, defaults spelt out here would override those of the camera's preset.
        parameters = parameter_file(recording.portable_settings(settings, given_only=True))
        (folder.draft / PARAMETERS).write_text(parameters, encoding="utf-8")
        write_page(folder.draft / REPORT, summary, run.views())
        summary = folder.publish("replay", summary)
    return folder.path, summary


class _Run:
    """The pipeline, and what is remembered of its frames, which is bounded."""

    def __init__(
        self,
        detector: Detector,
        detecting: Executor,
        settings: Settings,
        samples: Samples,
        start_s: float,
    ) -> None:
        """Only `detecting`'s one thread calls the detector."""
        self._detecting = detecting
        self.tally = Tally()
        self.skipped = Skipped()
        self.warnings: list[str] = []
        self._detector = detector
        self._pipeline = Pipeline(settings, detector)
        self._start_s = start_s
        self._timeline = Timeline()
        self._map = RowMap(settings)
        self._samples = samples
        self._unsampled: tuple[int, float, Frame, Result] | None = None
        self._stages_ms: dict[str, Distribution] = defaultdict(Distribution)
        self._wall_s = 0.0

    def play(self, source: Source, writers: list[Export], progress: Progress) -> bool:
        """False if `progress` stopped it early."""
        started = asked = perf_counter()
        finished = True
        for index, (item, begun) in enumerate(self._one_ahead(source)):
            waited_s = perf_counter() - asked
            try:
                if isinstance(item, BadFrame):
                    raise item
                result = self._pipeline.finish(item, *begun.result())
            except BadFrame as fault:
                self.skipped.add(fault)
                self._timeline.add_skipped()
            else:
                processed = perf_counter()
                for writer in writers:
                    writer.add(item, result)
                self._remember(index, item, result)
                self._time(reading=waited_s, **result.seconds, writing=perf_counter() - processed)
            if not progress(index + 1, source.expected_count):
                finished = False
                break
            asked = perf_counter()
        if self._unsampled:
            self._sample(*self._unsampled)
        self._wall_s = perf_counter() - started
        return finished

    def _one_ahead(self, source: Source) -> Iterator[tuple[Frame | BadFrame, Any]]:
        """Each item with its future detections, while those of the next are under way."""
        waiting = []
        for item in source:
            begun = isinstance(item, Frame) and self._detecting.submit(self._pipeline.begin, item)
            waiting.append((item, begun))
            if len(waiting) > 1:
                yield waiting.pop(0)
        yield from waiting

    def _remember(self, index: int, frame: Frame, result: Result) -> None:
        self.tally.add(result)
        time_s = self._start_s + self.tally.elapsed_s
        self._timeline.add(result, time_s)
        self._map.add(frame, result, time_s)
        if not self.warnings and "scene_moving" in result.withheld.reasons.tolist():
            warning = self._pipeline.locator.keeper.status().warning
            self.warnings.append(f"First at {time_s:.1f} s: {warning}")
        if self._samples.wants(index):
            self._sample(index, time_s, frame, result)
        elif not self._samples.kept:
            # A run that ends before its first sample shows its last frame.
            self._unsampled = (index, time_s, frame, result)

    def _sample(self, index: int, time_s: float, frame: Frame, result: Result) -> None:
        found = self._detecting.submit(
            recording.with_near_misses, self._detector, frame.color
        ).result()
        weak = found[found.scores < self._detector.min_score]
        self._samples.add(index, time_s, frame, result, weak)
        self._unsampled = None

    def _time(self, **seconds: float) -> None:
        for stage, time_s in seconds.items():
            self._stages_ms[stage].add(1000 * time_s)

    def summary(self) -> dict[str, Any]:
        # The pipeline reports detection last.
        stages = dict.fromkeys(["reading", "detection", *self._stages_ms])
        timing = {
            "wall_s": round(self._wall_s, 3),
            "frames_per_s": round(self.tally.frames / self._wall_s, 1),
            "stages_ms": {stage: self._stages_ms[stage].summary() for stage in stages},
        }
        return {**self.tally.summary(), **self.skipped.summary(), "timing": timing}

    def views(self) -> dict[str, Any]:
        timeline, row_map = self._timeline.page_data(), self._map.page_data()
        return {"samples": self._samples.kept, "timeline": timeline, "map": row_map}
