"""MCAP files, with or without chunks, an index or an end."""

import struct
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from tea_perception.sources.bags.messages import Stored, Topic, topic_of
from tea_perception.sources.bags.storage import FileBytes, Span, Storage, Wanted
from tea_perception.sources.bags.unpacking import Damaged

MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _MESSAGE_INDEX = range(2, 8)
_STATISTICS, _DATA_END = 0x0B, 0x0F
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, log time
_CHUNK_HEAD = struct.Struct("<QQQ4x")  # first and last log time, unpacked size
_FOOTER_BODY = struct.Struct("<Q12x")  # where the summary starts
_STATISTICS_HEAD = struct.Struct("<42xI")  # the size of the counts by channel


class McapStorage(Storage):
    def __init__(self, path: Path) -> None:
        self._file = FileBytes(path)
        self.close = self._file.close
        self._types: dict[int, str] = {}
        self._topics: dict[int, Topic] = {}
        try:
            self._counts = self._read_summary()
        except (Damaged, struct.error):
            self._counts = None

    def counts(self) -> Counter[Topic] | None:
        return self._counts

    def messages(self, wanted: Wanted, skipped: Callable[[], None]) -> Iterator[Stored]:
        file = self._file.span
        for opcode, start, end in _records(file, len(MAGIC), file.size):
            self.progress = min(end / file.size, 1)
            if opcode in (_DATA_END, _FOOTER):
                return
            if opcode != _CHUNK:
                yield from self._take(file, opcode, start, end, wanted)
                continue
            try:
                yield from self._read_chunk(start, end, wanted)
            except Damaged:
                if end >= file.size or file.is_zeroed_from(end):
                    raise
                skipped()
        raise Damaged

    def _read_chunk(self, start: int, end: int, wanted: Wanted) -> Iterator[Stored]:
        span = self._file.span
        first_ns, last_ns, size = _CHUNK_HEAD.unpack(span.read(start, _CHUNK_HEAD.size))
        compression, start = _text(span, start + _CHUNK_HEAD.size)
        count, start = _number(span, start, 8), start + 8
        if compression:
            indexed = self._indexed_topics(end)
            if indexed and not any(wanted(t, ns) for t in indexed for ns in (first_ns, last_ns)):
                return
            span, start = self._file.chunk(start, count, compression, size), 0
        for record in _records(span, start, start + size):
            yield from self._take(span, *record, wanted)

    def _indexed_topics(self, chunk_end: int) -> list[Topic]:
        """What the chunk before `chunk_end` holds, where that can be known without unpacking it."""
        if self._counts is None:
            return []
        file, channels = self._file.span, []
        for opcode, start, _ in _records(file, chunk_end, file.size):
            if opcode != _MESSAGE_INDEX:
                break
            channels.append(_number(file, start, 2))
        return [self._topics[channel] for channel in channels if channel in self._topics]

    def _take(self, span: Span, opcode: int, start: int, end: int, wanted: Wanted) -> list[Stored]:
        if opcode == _MESSAGE:
            channel, log_ns = _MESSAGE_HEAD.unpack(span.read(start, _MESSAGE_HEAD.size))
            if (topic := self._topics.get(channel)) and wanted(topic, log_ns):
                return [span.stored(topic, log_ns, start + _MESSAGE_HEAD.size, end)]
        else:
            self._learn(span, opcode, start)
        return []

    def _learn(self, span: Span, opcode: int, start: int) -> None:
        if opcode == _SCHEMA:
            self._types[_number(span, start, 2)] = _text(span, start + 2)[0]
        elif opcode == _CHANNEL:
            name, after_name = _text(span, start + 4)
            encoding = _text(span, after_name)[0]
            type_name = self._types.get(_number(span, start + 2, 2), "unknown")
            self._topics[_number(span, start, 2)] = topic_of(name, type_name, encoding)

    def _read_summary(self) -> Counter[Topic] | None:
        file = self._file.span
        footer = file.size - len(MAGIC) - _FOOTER_BODY.size
        if footer < 0 or file.read(file.size - len(MAGIC), len(MAGIC)) != MAGIC:
            return None
        (summary,) = _FOOTER_BODY.unpack(file.read(footer, _FOOTER_BODY.size))
        by_channel: dict[int, int] = {}
        for opcode, start, _ in _records(file, summary or footer, footer):
            self._learn(file, opcode, start)
            if opcode == _STATISTICS:
                (size,) = _STATISTICS_HEAD.unpack(file.read(start, _STATISTICS_HEAD.size))
                pairs = file.read(start + _STATISTICS_HEAD.size, size)
                by_channel = dict(struct.iter_unpack("<HQ", pairs))
        if not by_channel or not self._types or by_channel.keys() - self._topics.keys():
            return None
        counts: Counter[Topic] = Counter()
        for channel, count in by_channel.items():
            counts[self._topics[channel]] += count
        return counts


def _records(span: Span, offset: int, limit: int) -> Iterator[tuple[int, int, int]]:
    """Each record's opcode, and the start and end of its content, which may be missing."""
    while offset < limit:
        opcode, length = _RECORD.unpack(span.read(offset, _RECORD.size))
        if not opcode:
            raise Damaged
        start = offset + _RECORD.size
        offset = start + length
        yield opcode, start, offset
    if offset > span.size:
        raise Damaged


def _number(span: Span, offset: int, size: int) -> int:
    return int.from_bytes(span.read(offset, size), "little")


def _text(span: Span, offset: int) -> tuple[str, int]:
    """A string, and the offset after it."""
    length = _number(span, offset, 4)
    return str(span.read(offset + 4, length), "utf-8", "replace"), offset + 4 + length
