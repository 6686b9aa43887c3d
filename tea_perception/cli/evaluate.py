"""`tea-perception evaluate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from tea_perception.cli.options import with_settings
from tea_perception.cli.recording_options import Overwrite
from tea_perception.cli.terminal import INTERRUPTED_STATUS, say, watched
from tea_perception.errors import InputError


@with_settings
def evaluate(
    source: Annotated[
        str, typer.Argument(help="sim, a labelled dataset, or stills with a shoots.csv.")
    ],
    settings: Any,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write metrics.json and pictures here.")
    ] = None,
    compare: Annotated[
        list[str] | None, typer.Option(metavar="METHOD", help="Also score this; may be repeated.")
    ] = None,
    ideal_boxes: Annotated[
        bool, typer.Option("--ideal-boxes", help="Use the true boxes in place of a model.")
    ] = False,
    ideal_points: Annotated[
        bool, typer.Option("--ideal-points", help="Use the true boxes, cut points and tips.")
    ] = False,
    scenes: Annotated[int, typer.Option(metavar="N", help="How many scenes sim scores.")] = 20,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="A dataset's valid (default), test or train.")
    ] = None,
    ignore_class: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A class that is no shoot to pick.")
    ] = None,
    tolerance_px: Annotated[
        float, typer.Option(metavar="PX", help="How far off a point may be.")
    ] = 13.0,
    overwrite: Overwrite = False,
) -> None:
    """Score the detector and the cut points against labels or simulated truth."""
    if scenes < 1:
        raise InputError(f"--scenes {scenes} leaves nothing to score; give 1 or more.")
    if not 0 < tolerance_px <= 1000:
        raise InputError(
            f"--tolerance-px {tolerance_px:g} is not usable; give up to 1000, above 0."
        )
    from rich.console import Console

    from tea_perception.evaluation import run
    from tea_perception.evaluation.table import score_table
    from tea_perception.evaluation.trial import Ideal, Trial
    from tea_perception.report.output_folder import OutputFolder

    subject = run.Subject(source, scenes, split, ignore_class or (), tolerance_px)
    trial = Trial(
        settings, compare or (), Ideal(ideal_points) if ideal_boxes or ideal_points else None
    )
    inputs = [] if source == "sim" else [Path(source)]
    with ExitStack() as stack:
        output = out and stack.enter_context(OutputFolder(out, run.OUTPUTS, inputs, overwrite))
        try:
            with watched("Evaluating") as progress:
                evaluation = run.evaluate(
                    subject, trial, output.draft if output else None, progress
                )
        except KeyboardInterrupt:
            say("Interrupted; nothing was scored.", err=True)
            raise typer.Exit(INTERRUPTED_STATUS) from None
        if output:
            output.publish("evaluate", {"data": evaluation.data, "interrupted": False})
    say(evaluation.title)
    Console().print(score_table(evaluation.scores, tolerance_px))
    say(
        f"Metrics: {out / run.METRICS_FILE}" if out else "Add --out DIR for metrics.json and plots."
    )
