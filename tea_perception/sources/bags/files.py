"""Which files make up a bag, and which reader each one needs."""

import tempfile
from pathlib import Path

from tea_perception.errors import InputError
from tea_perception.folders import unreadable, visible_entries
from tea_perception.sources.bags.storage import Storage
from tea_perception.sources.bags.unpacking import is_zstd, unpacked_pieces
from tea_perception.text_files import read_yaml

_SUFFIXES = (".mcap", ".db3", ".bag", ".bag.active", ".mcap.zstd", ".db3.zstd")
_START_BYTES = 16


def storage_files(folder: Path) -> list[Path]:
    """A recorder that died while compressing leaves a whole file beside part of its copy."""
    files = [p for p in visible_entries(folder) if p.name.lower().endswith(_SUFFIXES)]
    return [
        p for p in files if p.is_file() and not (p.suffix == ".zstd" and p.with_suffix("") in files)
    ]


def bag_files(path: Path, notices: list[str]) -> list[Path]:
    """In playing order. `metadata.yaml` is only compared with them: it may be stale or absent."""
    if not path.is_dir():
        return [path]
    files = storage_files(path)
    names = [_plain_name(file.name) for file in files]
    listed = _listed_names(path / "metadata.yaml")
    if missing := [name for name in listed if name not in names]:
        notices.append(f"metadata.yaml lists {', '.join(missing)}, which {path} does not hold.")
    if len(files) > 1 and set(names) - set(listed):
        notices.append(
            f"The {len(files)} bag files in {path} are read as one recording, by name from "
            f"{files[0].name} to {files[-1].name}."
        )
    return files


def is_packed(path: Path) -> bool:
    return is_zstd(_start_of(path))


def open_storage(path: Path) -> Storage | None:
    """None for a file that ends before it has begun."""
    if not is_packed(path):
        return _open_plain(path, path)
    # SQLite needs a real file. Once it is open it needs no name, so nothing is left behind.
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            plain = Path(folder) / "unpacked"
            with path.open("rb") as source, plain.open("wb") as target:
                target.writelines(unpacked_pieces(source))
            return _open_plain(plain, path)
    except OSError as error:
        raise InputError(
            f"{path} cannot be unpacked in {tempfile.gettempdir()} ({error.strerror}); set TMPDIR "
            "to a folder with room for it."
        ) from None


def _open_plain(path: Path, given: Path) -> Storage | None:
    start = _start_of(path)
    if start.startswith(b"\x89MCAP0\r\n"):
        from tea_perception.sources.bags.mcap_storage import McapStorage

        return McapStorage(path)
    if start.startswith(b"SQLite format 3"):
        from tea_perception.sources.bags.sqlite_storage import SqliteStorage

        return SqliteStorage(path)
    if start.startswith(b"#ROSBAG V2.0\n"):
        from tea_perception.sources.bags.ros1_storage import Ros1Storage

        return Ros1Storage(path)
    if len(start) < _START_BYTES or not any(start):
        return None
    raise InputError(
        f"{given} is not an MCAP, SQLite or ROS 1 bag; name a bag, an SVO file or a stills folder."
    )


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_START_BYTES)
    except OSError as error:
        raise unreadable(path, error) from None


def _plain_name(name: str) -> str:
    return Path(name).name.removesuffix(".zstd")


def _listed_names(metadata: Path) -> list[str]:
    try:
        listed = read_yaml(metadata)["rosbag2_bagfile_information"]["relative_file_paths"]
        return [_plain_name(name) for name in listed]
    except (InputError, KeyError, TypeError):
        return []
