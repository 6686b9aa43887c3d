"""`tea-perception simulate`."""

from typing import Annotated, Any

import typer

from tea_perception.cli import recording_options as options
from tea_perception.cli.options import with_settings
from tea_perception.cli.terminal import conclude, watched
from tea_perception.errors import InputError


@with_settings
def simulate(
    out: options.Out,
    settings: Any,
    frames: Annotated[int, typer.Option(metavar="N", help="How many frames to write.")] = 30,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Chooses the row.")] = None,
    compress: Annotated[bool, typer.Option("--compress", help="Use zstd in the bag.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a simulated row as an MCAP bag, with its truth beside it."""
    from tea_perception.report.output_folder import OutputFolder
    from tea_perception.report.recording import changed
    from tea_perception.simulation.bag_writer import TRUTH_FILE, WRITTEN_NAMES, write_row
    from tea_perception.simulation.row import SimulatedRow

    if frames < 1:
        raise InputError(f"--frames is {frames}; give 1 or more.")
    settings = changed(settings, sim_seed=seed)
    row = SimulatedRow(settings)
    with OutputFolder(out, WRITTEN_NAMES, [], overwrite) as folder, watched("Simulating") as go_on:
        written = write_row(row, folder.draft, frames, compress, go_on)
        used = {name: value for name, value in settings if name.startswith("sim_")}
        run = {"frames": written, "interrupted": written < frames, "settings": used}
        folder.publish("simulate", run)
    conclude(
        {**run, "notices": [], "skipped": {}},
        f"Bag: {folder.path} ({written:,} frames)",
        f"Truth: {folder.path / TRUTH_FILE}",
    )
