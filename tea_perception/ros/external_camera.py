"""Another driver's topics as frames."""

from collections.abc import Callable
from contextlib import ExitStack

from tea_perception.errors import InputError
from tea_perception.frame import Frame
from tea_perception.ros import wire
from tea_perception.ros.node import StageNode
from tea_perception.ros.pairing import Pair, Pairing
from tea_perception.ros.topic_input import LOOK_PERIOD_S
from tea_perception.sources.assembly import FrameAssembler
from tea_perception.sources.topic_choice import CameraTopics, choose_topics


class ExternalCamera:
    """Topics are chosen once: a camera that falls silent is never swapped for its neighbour."""

    def __init__(
        self,
        node: StageNode,
        stack: ExitStack,
        emit: Callable[[Frame, float], None],
        notices: list[str],
    ) -> None:
        self._node, self._emit, self._notices = node, emit, notices
        settings = node.settings
        named = settings.color_topic, settings.depth_topic, settings.info_topic
        self._named = [wire.full_name(node, topic) if topic else "" for topic in named]
        self._decoder = node.worker(stack, self._decode)
        self._subscriptions = stack.enter_context(ExitStack())
        self._candidate: CameraTopics | None = None
        self._pairing: Pairing | None = None
        self._problem = ""
        self.topics: list[str] = []
        self._timer = node.create_timer(LOOK_PERIOD_S, self._find, clock=node.steady_clock)
        stack.callback(node.destroy_timer, self._timer)

    def problem(self) -> str:
        return self._pairing.problem() if self._pairing else self._problem

    def details(self) -> dict[str, object]:
        topics = dict(zip(("color_topic", "depth_topic", "info_topic"), self.topics, strict=False))
        return {**topics, **(self._pairing.details() if self._pairing else {})}

    def _find(self) -> None:
        try:
            chosen = choose_topics(wire.published(self._node).items(), *self._named)
        except InputError as error:
            self._problem = str(error)
            return
        # A driver's topics appear one by one, so a guess must hold for two looks.
        if not all(self._named) and chosen != self._candidate:
            self._candidate = chosen
            return
        self._timer.cancel()
        self.topics = [chosen.color, chosen.depth, chosen.info]
        self._notices.append(f"Reading {', '.join(self.topics)}.")
        settings = self._node.settings
        self._assembler = FrameAssembler(settings, chosen.color, chosen.depth, self._notices)
        self._pairing = Pairing(self._node, self._subscriptions, chosen, self._decoder.put)

    def _decode(self, pair: Pair) -> None:
        frame = self._assembler.assemble(pair.color, pair.depth, pair.info, pair.depth_info)
        self._emit(frame, pair.arrived_s)
