"""Listing folders as people read them."""

import re
from pathlib import Path

from tea_perception.errors import InputError


def natural_key(path: Path) -> tuple[list[str | int], str]:
    """Puts `row_2` before `row_10`."""
    pieces = re.split(r"([0-9]+)", path.as_posix().casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], str(path)


def visible_entries(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as the `._` twins that macOS leaves."""
    try:
        entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise unreadable(folder, error) from None
    return sorted((path for path in entries if path.name != "__MACOSX"), key=natural_key)


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be read ({error.strerror or error}); check the path and its permissions."
    )
