"""The folder that a command writes: all of a run arrives, or none of it."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Any

from tea_perception import __version__
from tea_perception.errors import InputError
from tea_perception.text_files import read_text

FORMAT_VERSION = 1
SUMMARY = "summary.json"


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / SUMMARY
    try:
        summary = json.loads(read_text(path))
        version = int(summary["format_version"])
        summary["files"] = [str(name) for name in summary.get("files", [])]
    except (ValueError, TypeError, KeyError):
        raise InputError(
            f"{path} is not the summary of a tea-perception run; name another folder."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, but this release knows only {FORMAT_VERSION}; "
            "upgrade tea-perception."
        )
    return summary


def _files_under(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


class OutputFolder:
    """Files are written in `draft`, and `publish` moves them into place.

    `names` are the files and folders that the run will make. Each summary lists its run's files,
    and `overwrite` replaces those and nothing else.
    """

    def __init__(
        self, path: Path, names: Iterable[str], inputs: Iterable[Path], overwrite: bool
    ) -> None:
        self.path = path
        self._overwrite = overwrite
        try:
            self._earlier = self._earlier_files()
            self._refuse_to_touch(inputs)
            self._refuse_to_replace(names)
            self._made_folders = [p for p in (path, *path.parents) if not p.exists()]
            path.mkdir(parents=True, exist_ok=True)
            self.draft = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=path))
        except OSError as error:
            raise self._unwritable(error) from None

    def __enter__(self) -> "OutputFolder":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        _remove_if_empty(self._made_folders)
        if isinstance(error, OSError) and Path(error.filename or self.path).is_relative_to(
            self.path
        ):
            raise self._unwritable(error) from None

    def publish(self, command: str, summary: dict[str, Any]) -> dict[str, Any]:
        """Returns the summary as saved. An interrupted run never replaces an earlier one."""
        names = _files_under(self.draft)
        head = {"format_version": FORMAT_VERSION, "command": command, "release": __version__}
        summary = {**head, **summary, "files": names}
        (self.draft / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        # Another run may have finished in this folder meanwhile.
        self._earlier = self._earlier_files()
        if summary["interrupted"] and self._earlier:
            self.path = self.draft.rename(self.path / f"interrupted-{self.draft.name[-8:]}")
            return summary
        self._refuse_to_replace(names)
        for name in [*names, SUMMARY]:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.draft / name).replace(self.path / name)
        for name in self._earlier - {*names, SUMMARY}:
            (self.path / name).unlink()
            _remove_if_empty(self.path / parent for parent in Path(name).parents)
        return summary

    def _earlier_files(self) -> set[str]:
        if not (self.path / SUMMARY).exists():
            return set()
        listed = read_summary(self.path)["files"]
        if not self._overwrite:
            raise InputError(
                f"{self.path} holds an earlier run; choose another --out, or add --overwrite."
            )
        root = self.path.resolve()
        return {SUMMARY} | {
            name
            for name in listed
            if (root / name).is_file() and (root / name).parent.resolve().is_relative_to(root)
        }

    def _refuse_to_touch(self, inputs: Iterable[Path]) -> None:
        root = self.path.resolve()
        for given in inputs:
            source = given.resolve()
            if root.is_relative_to(source):
                raise InputError(
                    f"--out {self.path} lies in the input {given}, which is never written to; "
                    "choose a folder outside it."
                )
            if any((root / name).is_relative_to(source) for name in self._earlier):
                raise InputError(
                    f"The input {given} belongs to the run in {self.path}; choose another --out."
                )

    def _refuse_to_replace(self, names: Iterable[str]) -> None:
        for name in names:
            place = self.path / name
            ours = any(f"{earlier}/".startswith(f"{name}/") for earlier in self._earlier)
            if not ours and (place.exists() or place.is_symlink()):
                raise InputError(
                    f"{place} is in the way and is not from an earlier run; move it, or choose "
                    "another --out."
                )

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"The output cannot be written to {self.path} ({error.strerror or error}); choose a "
            "writable folder with free space as --out."
        )


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()
