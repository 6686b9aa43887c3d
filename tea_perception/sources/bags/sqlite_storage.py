"""SQLite bags, read without a lock, a checkpoint or any file of ours beside them."""

import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import apsw

from tea_perception.sources.bags.messages import Stored, Topic, topic_of
from tea_perception.sources.bags.storage import Storage, Wanted
from tea_perception.sources.bags.unpacking import Damaged, new_buffer


class SqliteStorage(Storage):
    def __init__(self, path: Path) -> None:
        path = path.resolve()
        log = path.with_name(f"{path.name}-wal")
        # A killed recorder leaves its last messages in that log, which `immutable` ignores.
        has_log = log.is_file() and log.stat().st_size > 0
        uri = f"{path.as_uri()}?{'vfs=unix-none' if has_log else 'immutable=1'}"
        self._db = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
        self.close = weakref.finalize(self, self._db.close, True)
        self._db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        # Without this, a file that is shorter than its header says cannot be read at all.
        self._db.config(apsw.SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1)
        self._topics: dict[int, Topic] = {}
        self._is_whole = False
        with suppress(Damaged):
            list(self._rows("PRAGMA locking_mode = EXCLUSIVE"))  # so no -shm file is made
            rows = self._rows("SELECT id, name, type, serialization_format FROM topics")
            self._topics = {row[0]: topic_of(*map(str, row[1:])) for row in rows}
            self._is_whole = has_log or path.stat().st_size >= _stated_size(path)

    def counts(self) -> Counter[Topic]:
        counts: Counter[Topic] = Counter()
        with suppress(Damaged):
            for (topic_id,) in self._rows("SELECT topic_id FROM messages NOT INDEXED"):
                if topic_id in self._topics:
                    counts[self._topics[topic_id]] += 1
        return counts

    def messages(self, wanted: Wanted, skipped: Callable[[], None]) -> Iterator[Stored]:
        query = "SELECT id, topic_id, timestamp, length(data) FROM messages ORDER BY id"
        for row, topic_id, log_ns, size in self._rows(query):
            if (topic := self._topics.get(topic_id)) and size and wanted(topic, log_ns):
                yield Stored(topic, log_ns, size, partial(self._read, row))
        if not self._is_whole:
            raise Damaged

    def _rows(self, query: str) -> Iterator[tuple[Any, ...]]:
        try:
            yield from self._db.execute(query)
        except (apsw.Error, UnicodeDecodeError):
            raise Damaged from None

    def _read(self, row: int, count: int) -> memoryview:
        buffer = new_buffer(count)
        try:
            with self._db.blob_open("main", "messages", "data", row, False) as blob:
                blob.read_into(buffer)
        except apsw.Error:
            raise Damaged from None
        return buffer


def _stated_size(path: Path) -> int:
    with path.open("rb") as file:
        head = file.read(32)
    page_size = int.from_bytes(head[16:18], "big")
    return (2**16 if page_size == 1 else page_size) * int.from_bytes(head[28:32], "big")
