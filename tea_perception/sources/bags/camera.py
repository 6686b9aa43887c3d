"""One camera in a bag: its topics, and the messages that concern it."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from tea_perception.errors import BadFrame, InputError
from tea_perception.images.codec import encoding_of
from tea_perception.settings import Settings
from tea_perception.sources.bags.messages import TF_TYPE, Stored, Topic
from tea_perception.sources.bags.recording import DISORDER_NS, Recording
from tea_perception.sources.topic_choice import (
    AmbiguousTopics,
    CameraTopics,
    choose_topics,
    is_image_type,
)
from tea_perception.sources.window import Window

#: How long, in log time, a colour image waits for its depth and its transforms.
PATIENCE_NS = 3 * 10**9


class BagCamera:
    """`first` holds the first message of each chosen topic."""

    def __init__(
        self, path: Path, settings: Settings, notices: list[str], with_depth: bool, with_tf: bool
    ) -> None:
        self.recording = Recording(path, notices)
        self._settings, self._with_depth = settings, with_depth
        try:
            self._counts = self.recording.survey(self._is_enough)
            self.topics = self._choose()
            self._with_tf = with_tf
            chosen = astuple(self.topics)
            needed = {t for t in self._counts if t.name in chosen or self._is_moving_tf(t)}
            self.first, self._is_interleaved = self._first_of(needed)
            essential = {self.topics.color, self.topics.depth, self.topics.info} - {""}
            if missing := sorted(essential - self.first.keys()):
                raise InputError(
                    f"No message on {missing[0]} in {path} can be read; copy or record it again."
                )
        except BaseException:
            self.recording.close()
            raise

    def expected_count(self, window: Window) -> int:
        total = sum(n for topic, n in self._counts.items() if topic.name == self.topics.color)
        period_s = 0.0
        if window != Window(every=window.every):
            colors = self.recording.messages(lambda topic, _: topic.name == self.topics.color)
            times_ns = [message.log_ns for message in itertools.islice(colors, 16)]
            period_s = (times_ns[-1] - times_ns[0]) / 1e9 / max(len(times_ns) - 1, 1)
        return window.count_of(total, period_s)

    def elapsed_ns(self, log_ns: int) -> int:
        return log_ns - self.first[self.topics.color].log_ns

    def messages(self, window: Window) -> Iterator[Stored]:
        """Those near the window. The rest of the bag is passed over as cheaply as can be."""
        images = (self.topics.color, self.topics.depth)
        infos = (self.topics.info, self.topics.depth_info)

        def wanted(topic: Topic, log_ns: int) -> bool:
            if topic.name in infos or self._is_tf(topic, "tf_static"):
                return True
            is_near = not window.start_s or (
                self.elapsed_ns(log_ns) + PATIENCE_NS >= window.start_s * 1e9
            )
            return is_near and (topic.name in images or self._is_moving_tf(topic))

        if self._is_interleaved:
            stream = self.recording.messages(wanted)
        else:
            names = (*images, *infos)
            topics = [t for t in self._counts if t.name in names or t.type == TF_TYPE]
            stream = self.recording.merged(wanted, topics)
        return itertools.takewhile(
            lambda message: not window.is_over(self.elapsed_ns(message.log_ns) - PATIENCE_NS),
            stream,
        )

    def _is_moving_tf(self, topic: Topic) -> bool:
        return self._is_tf(topic, "tf")

    def _is_tf(self, topic: Topic, name: str) -> bool:
        """Of several robots' TF topics, only those in the camera's own namespaces count."""
        if not self._with_tf or topic.type != TF_TYPE or topic.name.split("/")[-1] != name:
            return False
        own = (t for t in self._counts if t.type == TF_TYPE and self._is_over_camera(t))
        return self._is_over_camera(topic) or not any(own)

    def _is_over_camera(self, topic: Topic) -> bool:
        namespace = f"/{topic.name.lstrip('/')}".rpartition("/")[0]
        return f"/{self.topics.color.lstrip('/')}".startswith(f"{namespace}/")

    def _choice(self, topics: Iterable[Topic], encodings: dict[str, str]) -> CameraTopics:
        settings = self._settings
        return choose_topics(
            [(topic.name, topic.type) for topic in topics],
            settings.color_topic,
            settings.depth_topic,
            settings.info_topic,
            encodings=encodings,
            with_depth=self._with_depth,
        )

    def _is_enough(self, topics: Iterable[Topic]) -> bool:
        try:
            return bool(self._choice(topics, {}))
        except InputError as error:
            return isinstance(error, AmbiguousTopics)

    def _choose(self) -> CameraTopics:
        with suppress(InputError):
            return self._choice(self._counts, {})
        first, _ = self._first_of({topic for topic in self._counts if is_image_type(topic.type)})
        encodings = {}
        for name, message in first.items():
            with suppress(BadFrame):
                encodings[name] = encoding_of(message.load())
        try:
            return self._choice(self._counts, encodings)
        except InputError as error:
            if not self._counts:
                raise InputError(
                    f"{self.recording.path} holds no readable message; copy or record it again."
                ) from None
            raise InputError(f"{self.recording.path}: {error}") from None

    def _first_of(self, topics: set[Topic]) -> tuple[dict[str, Stored], bool]:
        """Also whether the topics are interleaved: no first message lies far behind its time."""
        first: dict[str, Stored] = {}
        is_interleaved, latest_ns, names = True, 0, {topic.name for topic in topics}

        def wanted(topic: Topic, log_ns: int) -> bool:
            nonlocal latest_ns
            latest_ns = max(latest_ns, log_ns)
            return topic in topics and topic.name not in first

        for message in self.recording.messages(wanted, sort=False) if topics else ():
            is_interleaved &= message.log_ns > latest_ns - DISORDER_NS
            first[message.topic.name] = message
            if len(first) == len(names):
                break
        return first, is_interleaved
