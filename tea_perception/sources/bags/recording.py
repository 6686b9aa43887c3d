"""All the files of a bag as one stream of messages."""

import heapq
import itertools
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tea_perception.errors import InputError
from tea_perception.sources.bags.files import bag_files, is_packed, open_storage
from tea_perception.sources.bags.messages import Stored, Topic
from tea_perception.sources.bags.storage import Storage, Wanted
from tea_perception.sources.bags.unpacking import Damaged

#: Disorder within this much log time is jitter. Beyond it, the recorder's clock or method changed.
DISORDER_NS = 10**9
_SURVEY_NS = 3 * 10**9
_REORDERED_MESSAGES = 64


class Recording:
    def __init__(self, path: Path, notices: list[str]) -> None:
        self.path, self._notices = path, notices
        self._files = bag_files(path, notices)
        self._open: weakref.WeakValueDictionary[Path, Storage] = weakref.WeakValueDictionary()
        self._latest: Storage | None = None

    def close(self) -> None:
        for storage in list(self._open.values()):
            storage.close()
        self._open.clear()
        self._latest = None

    def survey(self, is_enough: Callable[[Iterable[Topic]], bool]) -> Counter[Topic]:
        """Messages by topic. Where counting is slow, it estimates once the topics are enough."""
        counts: Counter[Topic] = Counter()
        for done, file in enumerate(self._files):
            if is_packed(file) and done and is_enough(+counts):
                return _scaled(counts, len(self._files) / done)
            if storage := self._storage(file):
                indexed = storage.counts()
                counts += _sampled(storage, counts, is_enough) if indexed is None else indexed
        return counts

    def messages(self, wanted: Wanted, sort: bool = True) -> Iterator[Stored]:
        """As they were written; `sort` undoes the disorder that compressing each one brings.

        Damage ends a file, with a notice, and never the stream.
        """
        stream = itertools.chain.from_iterable(self._read(file, wanted) for file in self._files)
        for message in stream:
            if sort and message.is_packed:
                yield from _in_log_order(itertools.chain([message], stream))
            else:
                yield message
                yield from stream

    def merged(self, wanted: Wanted, topics: Iterable[Topic]) -> Iterator[Stored]:
        """By log time, for a bag that a converter wrote one topic after another."""

        def only(chosen: Topic) -> Iterator[Stored]:
            return self.messages(lambda topic, log_ns: topic == chosen and wanted(topic, log_ns))

        return heapq.merge(*map(only, topics), key=lambda message: message.log_ns)

    def notice(self, sentence: str) -> None:
        if sentence not in self._notices:
            self._notices.append(sentence)

    def _storage(self, file: Path) -> Storage | None:
        if (storage := self._open.get(file)) is None:
            self._latest = None  # gives back the disk space of an unpacked file first
            if (storage := open_storage(file)) is None:
                if len(self._files) == 1:
                    raise InputError(f"{file} is empty; copy or record the bag again.")
                self.notice(f"{file.name} is empty, and was left out.")
                return None
            self._open[file] = storage
        self._latest = storage
        return storage

    def _read(self, file: Path, wanted: Wanted) -> Iterator[Stored]:
        storage = self._storage(file)
        first_ns = last_ns = -1

        def watched(topic: Topic, log_ns: int) -> bool:
            nonlocal first_ns, last_ns
            first_ns, last_ns = log_ns if first_ns < 0 else first_ns, log_ns
            return wanted(topic, log_ns)

        def skipped() -> None:
            self.notice(f"{file.name} has damaged parts, which were left out.")

        try:
            yield from storage.messages(watched, skipped) if storage else ()
        except Damaged:
            where = f"{(last_ns - first_ns) / 1e9:.2f} s after its start, at {last_ns / 1e9:.3f} s"
            self.notice(
                f"{file.name} is cut short or damaged: what can be read ends "
                f"{where + ' of bag time' if last_ns >= 0 else 'before its first message'}."
            )


def _sampled(
    storage: Storage, known: Counter[Topic], is_enough: Callable[[Iterable[Topic]], bool]
) -> Counter[Topic]:
    counts: Counter[Topic] = Counter()
    until_ns = None
    with suppress(Damaged):
        for message in storage.messages(lambda *_: True, lambda: None):
            counts[message.topic] += 1
            if until_ns is None and counts[message.topic] == 1 and is_enough(known + counts):
                until_ns = message.log_ns + _SURVEY_NS
            if until_ns is not None and message.log_ns > until_ns:
                return _scaled(counts, 1 / storage.progress)
    return counts


def _scaled(counts: Counter[Topic], factor: float) -> Counter[Topic]:
    return Counter({topic: round(count * factor) for topic, count in counts.items()})


def _in_log_order(messages: Iterator[Stored]) -> Iterator[Stored]:
    """The threads that compress messages one by one do not finish in turn."""
    held: list[tuple[int, int, int, Stored]] = []
    clock, previous_ns = 0, 0
    for arrival, message in enumerate(messages):
        clock += message.log_ns < previous_ns - DISORDER_NS
        previous_ns = message.log_ns
        heapq.heappush(held, (clock, message.log_ns, arrival, message))
        if len(held) > _REORDERED_MESSAGES:
            yield heapq.heappop(held)[-1]
    yield from (entry[-1] for entry in sorted(held))
