"""What the readers of the three storage formats share.

The readers of `rosbags` and `mcap` copy each image several times, and need the index that a
power loss leaves out. These go through a file in the order in which it was written.
"""

import weakref
from abc import ABC, abstractmethod
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tea_perception.sources.bags.messages import Stored, Topic
from tea_perception.sources.bags.unpacking import Damaged, new_buffer, unpacked

#: Whether to yield a message of this topic and log time.
Wanted = Callable[[Topic, int], bool]

_KEPT_CHUNKS = 6


@dataclass(frozen=True, slots=True)
class Span:
    """`size` bytes, of which `read(offset, count)` gives any part."""

    read: Callable[[int, int], memoryview]
    size: int

    def stored(self, topic: Topic, log_ns: int, start: int, end: int) -> Stored:
        if not start <= end <= self.size or self.is_zeroed_from(end):
            raise Damaged
        return Stored(topic, log_ns, end - start, partial(self.read, start))

    def is_zeroed_from(self, offset: int) -> bool:
        """A power loss can leave zeros for unwritten data, which may begin before `offset`."""
        return offset < self.size and not any(self.read(offset, min(4, self.size - offset)))


class Storage(ABC):
    """One file of a bag. It closes when the last of its messages is let go."""

    close: Callable[[], object]
    #: The share of the file that `messages` has been through.
    progress = 0.0

    @abstractmethod
    def counts(self) -> Counter[Topic] | None:
        """Messages by topic, or None where only reading the file could tell."""

    @abstractmethod
    def messages(self, wanted: Wanted, skipped: Callable[[], None]) -> Iterator[Stored]:
        """Calls `skipped` on passing damage. Raises `Damaged` at an early end."""


class FileBytes:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self.size = path.stat().st_size
        self.close = weakref.finalize(self, self._file.close)
        self._chunks: OrderedDict[int, memoryview] = OrderedDict()

    @property
    def span(self) -> Span:
        return Span(self.read, self.size)

    def read(self, offset: int, count: int) -> memoryview:
        if offset + count > self.size:
            raise Damaged
        buffer, filled = new_buffer(count), 0
        try:
            self._file.seek(offset)
            while filled < count and (got := self._file.readinto(buffer[filled:])):
                filled += got
        except OSError:
            raise Damaged from None
        if filled < count:
            raise Damaged
        return buffer

    def chunk(self, offset: int, count: int, compression: str, size: int) -> Span:
        """Only a few chunks stay unpacked, so that waiting messages take no memory."""

        def content() -> memoryview:
            if offset not in self._chunks:
                if len(self._chunks) >= _KEPT_CHUNKS:
                    self._chunks.popitem(last=False)
                packed = self.read(offset, min(count, self.size - offset))
                self._chunks[offset] = unpacked(packed, compression, size)
            self._chunks.move_to_end(offset)
            return self._chunks[offset]

        def read(start: int, length: int) -> memoryview:
            if len(part := content()[start : start + length]) < length:
                raise Damaged
            return part.toreadonly()

        if self.span.is_zeroed_from(offset + count):
            raise Damaged
        return Span(read, len(content()))
