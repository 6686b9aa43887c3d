"""ROS 1 bags, with or without their index."""

import io
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from rosbags.rosbag1.reader import Header, ReaderError, RecordType

from tea_perception.sources.bags.messages import Stored, Topic, topic_of
from tea_perception.sources.bags.storage import FileBytes, Span, Storage, Wanted
from tea_perception.sources.bags.unpacking import MAX_BYTES, Damaged

MAGIC = b"#ROSBAG V2.0\n"
_FAULTS = (Damaged, ReaderError, ValueError, struct.error)


class Ros1Storage(Storage):
    def __init__(self, path: Path) -> None:
        self._file = FileBytes(path)
        self.close = self._file.close
        self._topics: dict[int, Topic] = {}
        self._index_start = 0
        try:
            self._counts = self._read_index()
        except _FAULTS:
            self._counts = None

    def counts(self) -> Counter[Topic] | None:
        return self._counts

    def messages(self, wanted: Wanted, skipped: Callable[[], None]) -> Iterator[Stored]:
        file = self._file.span
        try:
            for fields, start, end in _records(file, len(MAGIC), self._index_start or file.size):
                self.progress = min(end / file.size, 1)
                if fields.get_uint8("op") != RecordType.CHUNK:
                    yield from self._take(file, fields, start, end, wanted)
                    continue
                try:
                    yield from self._read_chunk(fields, start, end, wanted)
                except _FAULTS:
                    if end >= file.size or start == end or file.is_zeroed_from(end):
                        raise
                    skipped()
        except _FAULTS:
            raise Damaged from None
        if not self._index_start:
            raise Damaged

    def _read_chunk(self, fields: Header, start: int, end: int, wanted: Wanted) -> Iterator[Stored]:
        span, compression = self._file.span, fields.get_string("compression")
        if compression != "none":
            # The sizes of the chunk that was being written are still zero.
            count, size = end - start or span.size - start, fields.get_uint32("size")
            span = self._file.chunk(start, count, compression, size or MAX_BYTES)
            start, end = 0, size or span.size
        for record in _records(span, start, end):
            yield from self._take(span, *record, wanted)

    def _take(
        self, span: Span, fields: Header, start: int, end: int, wanted: Wanted
    ) -> list[Stored]:
        kind = fields.get_uint8("op")
        if kind == RecordType.MSGDATA:
            topic, log_ns = self._topics.get(fields.get_uint32("conn")), fields.get_time("time")
            if topic and wanted(topic, log_ns):
                return [span.stored(topic, log_ns, start, end)]
        elif kind == RecordType.CONNECTION:
            type_name = _fields(span, start - 4)[0].get_string("type")
            topic = topic_of(fields.get_string("topic"), type_name, "ros1")
            self._topics[fields.get_uint32("conn")] = topic
        return []

    def _read_index(self) -> Counter[Topic] | None:
        file, bag = self._file.span, _fields(self._file.span, len(MAGIC))[0]
        self._index_start, chunks = bag.get_uint64("index_pos"), 0
        counts: Counter[Topic] = Counter()
        for fields, start, end in _records(file, self._index_start or file.size, file.size):
            self._take(file, fields, start, end, lambda *_: False)
            if fields.get_uint8("op") == RecordType.CHUNK_INFO:
                chunks += 1
                for connection, count in struct.iter_unpack("<II", file.read(start, end - start)):
                    if connection in self._topics:
                        counts[self._topics[connection]] += count
        return counts if self._index_start and chunks == bag.get_uint32("chunk_count") else None


def _records(span: Span, offset: int, limit: int) -> Iterator[tuple[Header, int, int]]:
    """Each record's header, and the start and end of its data, which may be missing."""
    while offset < limit:
        fields, offset = _fields(span, offset)
        start = offset + 4
        offset = start + int.from_bytes(span.read(offset, 4), "little")
        yield fields, start, offset
    if offset > span.size:
        raise Damaged


def _fields(span: Span, offset: int) -> tuple[Header, int]:
    size = 4 + int.from_bytes(span.read(offset, 4), "little")
    return Header.read(io.BytesIO(span.read(offset, size))), offset + size
