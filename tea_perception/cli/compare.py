"""`tea-perception compare`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from tea_perception.cli.terminal import counted, say


def compare(
    run_a: Annotated[Path, typer.Argument(help="The folder of the earlier replay.")],
    run_b: Annotated[Path, typer.Argument(help="The folder of the new one.")],
    moved_mm: Annotated[
        float, typer.Option(min=0, metavar="MM", help="A pick that shifts further has moved.")
    ] = 2.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show what a new setting or model gained, lost and moved."""
    from tea_perception.report.comparison import compare_runs

    comparison = compare_runs(run_a, run_b, moved_mm)
    if as_json:
        typer.echo(json.dumps(comparison, indent=2))
    else:
        for line in _lines(comparison):
            say(line)


def _lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"A: {found['runs'][0]}"
    yield f"B: {found['runs'][1]}"
    for name, (a, b) in found["differences"].items():
        yield f"  {name}: {a[:12]} -> {b[:12]}" if "sha256" in name else f"  {name}: {a!r} -> {b!r}"
    if not found["differences"]:
        yield "  The recording, model and settings are the same."
    yield ""
    yield f"{'':28}{'A':>10}{'B':>10}"
    for part in ("frames", "distinct_targets", "frames_per_s"):
        yield "{:28}{:>10,}{:>10,}".format(part.replace("_", " "), *found[part])
    yield f"In the {found['shared_frames']:,} frames that both have:"
    for part in ("picks", "rejected", "targets"):
        yield "  {:26}{:>10,}{:>10,}".format(part, *found[part])
    yield ""
    yield f"Gained: {counted(found['gained'], 'in A: ')}"
    yield f"Lost: {counted(found['lost'], 'in B: ')}"
    yield f"Kept: {found['kept']:,}, of which {found['regraded']:,} changed grade"
    if found["moved"] is None:
        yield "Moved: unknown in millimetres, since the runs have different target frames"
    else:
        yield f"Moved: {found['moved']:,} by more than {found['moved_over_mm']:g} mm"
    for unit in ("mm", "px"):
        if shift := found[f"shift_{unit}"]:
            yield "  shift in {}: median {median}, 99% {p99}, largest {max}".format(unit, **shift)
    if found["most_changed"]:
        yield "Frames that changed most:"
    for frame in found["most_changed"]:
        yield "  {time_s:.2f} s: {gained} gained, {lost} lost, {moved} moved".format(**frame)
