"""`tea-perception replay`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tea_perception.cli import recording_options as options
from tea_perception.cli.options import with_settings
from tea_perception.cli.terminal import conclude, counted, watched


@with_settings
def replay(
    path: Annotated[Path, typer.Argument(help="A bag, an SVO file or a stills folder.")],
    out: options.Out,
    settings: Any,
    start: options.Start = None,
    end: options.End = None,
    every: options.Every = 1,
    color_topic: options.ColorTopic = None,
    depth_topic: options.DepthTopic = None,
    info_topic: options.InfoTopic = None,
    mount: options.Mount = None,
    samples: Annotated[
        int | None,
        typer.Option(metavar="N", help="Frames in the report, up to 16. [default: one in 40]"),
    ] = None,
    video: Annotated[bool, typer.Option("--video", help="Also write overlay.mp4.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Also write targets.csv.")] = False,
    mcap: Annotated[bool, typer.Option("--mcap", help="Also write topics.mcap.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Run a recording through the pipeline, to picks.jsonl, summary.json and report.html."""
    from tea_perception.report.recording import Selection, changed
    from tea_perception.report.replay import REPORT, replay_recording

    settings = changed(
        settings,
        color_topic=color_topic,
        depth_topic=depth_topic,
        info_topic=info_topic,
        mount=mount,
    )
    wanted = {"overlay.mp4": video, "targets.csv": csv, "topics.mcap": mcap}
    with watched("Replaying") as progress:
        folder, run = replay_recording(
            path,
            out,
            settings,
            Selection(start, end, every),
            exports=[name for name in wanted if wanted[name]],
            sample_count=samples,
            overwrite=overwrite,
            progress=progress,
        )
    conclude(
        run,
        f"Frames: {run['frames']:,}, at {run['timing']['frames_per_s']} a second",
        f"Picks: {counted(run['picks_by_grade'])}",
        f"Rejected: {counted(run['rejected'])}",
        f"Targets: {run['distinct_targets']:,} distinct, in {run['frame_id']}",
        f"Withheld, summed over frames: {counted(run['withheld'])}",
        f"Report: {folder / REPORT}",
    )
