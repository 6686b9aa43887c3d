"""Judges what was heard on a camera's topics. ros/probe.py does the listening."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tea_perception.doctor.camera import check_depth
from tea_perception.doctor.check import Check
from tea_perception.errors import InputError
from tea_perception.images.codec import decode_color, decode_depth, encoding_of
from tea_perception.settings import Settings
from tea_perception.sources.assembly import FrameAssembler, stamp_of

_MAX_AGE_S = 1.0


@dataclass
class Stream:
    topic: str
    #: Whether each publisher is reliable.
    reliable: list[bool] = field(default_factory=list)
    stamps_ns: list[int] = field(default_factory=list)
    ages_s: list[float] = field(default_factory=list)
    newest: Any = None

    def hear(self, message: Any, now_ns: int) -> None:
        self.newest = message
        self.stamps_ns.append(stamp_of(message))
        self.ages_s.append((now_ns - self.stamps_ns[-1]) / 1e9)


def check_streams(
    settings: Settings, color: Stream, depth: Stream, info: Stream, depth_info: Stream | None = None
) -> Iterator[Check]:
    if silent := [each.topic for each in (color, depth, info) if each.newest is None]:
        sentence = (
            f"Nothing arrives on {', '.join(silent)}, despite a publisher; check its node, and "
            "run both as one user with the same DDS settings."
        )
        yield Check("topics", "fail", sentence)
        return
    yield Check("topics", "ok", ", ".join(each.topic for each in (color, depth, info)))
    yield _check_qos(color, depth)
    yield _check_stamps(color, depth, settings.pair_tolerance_s)
    assembler = FrameAssembler(settings, color.topic, depth.topic)
    images, depth_lens = (color.newest, depth.newest), depth_info and depth_info.newest

    def encodings() -> str:
        decode_color(color.newest)
        decode_depth(depth.newest)
        return " and ".join(map(encoding_of, images))

    def intrinsics() -> str:
        camera = assembler.color_alone(color.newest, info.newest)[1]
        return f"{camera.width} x {camera.height}, focal length {camera.fx:.0f} px"

    for name, attempt in (("encodings", encodings), ("intrinsics", intrinsics)):
        yield (check := attempted(name, attempt))
        if check.status == "fail":
            return
    try:
        yield check_depth(assembler.assemble(*images, info.newest, depth_lens))
    except InputError as error:
        yield Check("depth", "fail", str(error))
    for notice in assembler.notices:
        yield Check("images", "warn", notice)


def attempted(name: str, attempt: Callable[[], str]) -> Check:
    try:
        return Check(name, "ok", attempt())
    except InputError as error:
        return Check(name, "fail", str(error))


def _check_qos(*streams: Stream) -> Check:
    for stream in streams:
        if len(stream.reliable) > 1:
            sentence = (
                f"{stream.topic} has {len(stream.reliable)} publishers, whose frames would mix; "
                "stop the others, or give each camera a namespace."
            )
            return Check("qos", "fail", sentence)
    if lossy := [stream.topic for stream in streams if not all(stream.reliable)]:
        sentence = (
            f"Best effort on {', '.join(lossy)} works, but one lost packet loses a frame; if "
            "frames go missing, make the driver reliable or give it config/fastdds.xml."
        )
        return Check("qos", "warn", sentence)
    return Check("qos", "ok", "reliable")


def _check_stamps(color: Stream, depth: Stream, tolerance_s: float) -> Check:
    for stream in (color, depth):
        if not all(stream.stamps_ns) or (np.diff(stream.stamps_ns) == 0).any():
            sentence = f"{stream.topic} has zero or repeated stamps; stamp images at capture."
            return Check("stamps", "fail", sentence)
    gaps_s = np.abs(np.subtract.outer(color.stamps_ns, depth.stamps_ns)).min(1) / 1e9
    if gaps_s.min() > tolerance_s:
        sentence = (
            f"Colour and depth stamps are at least {gaps_s.min() * 1000:.0f} ms apart; synchronise "
            "them in the driver, or raise pair_tolerance_s."
        )
        return Check("stamps", "fail", sentence)
    if abs(age_s := float(np.median(color.ages_s))) > _MAX_AGE_S:
        sentence = (
            f"Stamps are {abs(age_s):.1f} s {'behind' if age_s > 0 else 'ahead of'} this "
            "computer's clock; synchronise the clocks, or for a bag use --clock and use_sim_time."
        )
        return Check("stamps", "warn", sentence)
    paired = f"{(gaps_s <= tolerance_s).sum()} of {len(gaps_s)} frames paired"
    return Check("stamps", "ok", f"{paired}, {age_s * 1000:.0f} ms old on arrival")
