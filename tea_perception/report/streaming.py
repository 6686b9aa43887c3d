"""What the commands that go through many frames share."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tea_perception.errors import BadFrame, InputError
from tea_perception.sources.source import Source

Item = TypeVar("Item")

#: Told the items done and the items expected after each one. False stops the run early.
Progress = Callable[[int, int | None], bool]


def unwatched(done: int, expected: int | None) -> bool:
    return True


def read_ahead(items: Iterator[Item], reader: ThreadPoolExecutor) -> Iterator[Item]:
    """`reader`, which has one thread, stays two items ahead of the caller."""
    end: Any = object()
    coming = deque(reader.submit(next, items, end) for _ in range(2))
    while (item := coming.popleft().result()) is not end:
        coming.append(reader.submit(next, items, end))
        yield item


class ReadAheadSource(Source):
    """Reads and decodes the next frames of `inner` while the caller works on this one."""

    def __init__(self, inner: Source) -> None:
        self.inner = inner
        self.expected_count = inner.expected_count
        self._reader = ThreadPoolExecutor(1, "reader")

    @property
    def notices(self) -> list[str]:  # type: ignore[override]
        return self.inner.notices

    def __iter__(self) -> Iterator[Any]:
        return read_ahead(iter(self.inner), self._reader)

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        self.inner.close()


class Skipped:
    """Unusable frames by reason, each reason with its first message."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.messages: dict[str, str] = {}

    def add(self, fault: BadFrame) -> None:
        self.counts[fault.reason] += 1
        self.messages.setdefault(fault.reason, str(fault))

    def summary(self) -> dict[str, Any]:
        return {"skipped": dict(self.counts.most_common()), "skipped_messages": self.messages}

    def nothing_usable(self, name: object, noun: str = "frame") -> InputError:
        if not self.counts:
            return InputError(f"{name} gave no {noun}s; check the path, and any --start and --end.")
        reason, count = self.counts.most_common(1)[0]
        return InputError(
            f"No {noun} of {name} is usable ({count} of {self.counts.total()}: {reason}): "
            f"{self.messages[reason]}"
        )
