"""`calibrate`: where the camera sits on its machine."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tea_perception.cli.recording_options import ColorTopic, InfoTopic
from tea_perception.cli.terminal import say
from tea_perception.errors import InputError

if TYPE_CHECKING:
    from tea_perception.calibration.board import Board
    from tea_perception.settings import Settings

_SQUARE_RANGE_MM = (10, 120)


def calibrate(
    bag: Annotated[
        Path | None, typer.Argument(metavar="BAG", help="Colour, camera info and the arm's TF.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The mount file to write.")] = Path(
        "mount.yaml"
    ),
    base_frame: Annotated[str, typer.Option(metavar="FRAME", help="The arm's base.")] = "base_link",
    hand_frame: Annotated[
        str, typer.Option(metavar="FRAME", help="The link that bears the camera or the board.")
    ] = "tool0",
    camera_link: Annotated[
        str, typer.Option(metavar="FRAME", help="The camera's topmost frame; found if omitted.")
    ] = "",
    square_mm: Annotated[float, typer.Option(metavar="MM", help="The side of a square.")] = 35.0,
    print_board: Annotated[
        Path | None, typer.Option(metavar="FILE.pdf", help="Write the board to print, and stop.")
    ] = None,
    color_topic: ColorTopic = None,
    info_topic: InfoTopic = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting; may be repeated."),
    ] = None,
    params: Annotated[Path | None, typer.Option(metavar="FILE", help="A parameter file.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Hand-eye calibration from a bag of a ChArUco board, eye-in-hand or eye-to-hand."""
    from tea_perception.calibration.board import Board
    from tea_perception.settings.loading import load_settings

    if (bag is None) == (print_board is None):
        raise InputError("Give either a bag to calibrate from, or --print-board board.pdf.")
    if not _SQUARE_RANGE_MM[0] <= square_mm <= _SQUARE_RANGE_MM[1]:
        low, high = _SQUARE_RANGE_MM
        raise InputError(f"--square-mm cannot be {square_mm:g}; give {low} to {high} millimetres.")
    written = print_board or out
    if written.is_dir() or not written.parent.is_dir():
        raise InputError(f"Cannot write the file '{written}'; name a file in a folder that exists.")
    if written.exists() and not overwrite:
        raise InputError(f"'{written}' exists; choose another name, or add --overwrite.")

    board = Board(square_mm / 1000)
    if bag is None:
        if written.suffix.lower() != ".pdf":
            raise InputError(
                f"The board is a PDF, which keeps its size; name it {written.stem}.pdf."
            )
        board.write_pdf(written)
        say(f"Wrote {written}. Print it at 100%, and glue it to something flat and stiff.")
        return
    # An earlier mount has no say in the new one, and may be the file that is about to be made.
    settings = load_settings(
        params, assignments, color_topic=color_topic, info_topic=info_topic, mount=""
    )
    frames = (name.strip().lstrip("/") for name in (base_frame, hand_frame, camera_link))
    _calibrate(bag, settings, board, out, *frames)


def _calibrate(bag: Path, settings: "Settings", board: "Board", out: Path, *frames: str) -> None:
    from tea_perception.calibration.hand_eye import EYE_IN_HAND, solve
    from tea_perception.calibration.stations import survey
    from tea_perception.sources.bags.views import read_views
    from tea_perception.sources.mount import Mount, write_mount

    base, hand, camera_link = frames
    if len(set(frames)) < len(frames) or not (base and hand):
        raise InputError("The base, hand and camera frames must differ; give each its own name.")
    notices: list[str] = []
    seen = survey(read_views(bag, settings, notices=notices), board, base, hand, camera_link)
    for notice in notices:
        say(notice, err=True)
    result = solve(seen.bases_from_hand, seen.sightings)

    parent = hand if result.mounting == EYE_IN_HAND else base
    mount = Mount(parent, seen.root_frame, result.carrier_from_camera @ seen.camera_from_root)
    residual_mm, sigma_mm = 1000 * result.rms_residual_m, 1000 * result.sigma_m
    square_mm = 1000 * board.square_m * result.board_scale
    write_mount(
        out,
        mount,
        mounting=result.mounting,
        poses=int(result.used.sum()),
        residual_mm=round(residual_mm, 2),
        sigma_mm=round(sigma_mm, 2),
        sigma_deg=round(result.sigma_deg, 3),
        square_mm=round(square_mm, 2),
    )
    say("  time s  corners  residual mm")
    rows = zip(seen.times_s, seen.sightings, result.residuals_m, result.used, strict=True)
    for time_s, sighting, residual_m, used in rows:
        remark = "" if used else "  left out"
        say(f"{time_s:8.1f} {len(sighting.corners_m):8d} {1000 * residual_m:12.2f}{remark}")
    say(f"{result.mounting}, from {result.used.sum()} poses: residual {residual_mm:.2f} mm RMS.")
    say(f"The camera is fixed to {sigma_mm:.2f} mm and {result.sigma_deg:.3f} degrees (one sigma).")
    if result.board_scale != 1:
        say(f"By the arm's travel a square measures {square_mm:.2f} mm, and that size was used.")
    say(f"Wrote {out}: '{mount.child_frame}' on '{parent}'. Load it with mount:={out}.")
