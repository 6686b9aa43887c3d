"""Which topics are a camera's colour, depth and camera info. Pure: for bags and graphs alike."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from tea_perception.errors import InputError
from tea_perception.images.codec import COLOR_ENCODINGS, DEPTH_ENCODINGS

_TRANSPORT = re.compile(r"/compressed(Depth)?$")
_COLOR_WORDS = {"rgb", "color", "colour", "bgr"}
_ALIGNED_WORDS = {"aligned", "registered", "to"}
_OTHER_STREAMS = {"confidence", "disparity", "infra", "infrared", "ir", "mask", "debug", "overlay"}
_OTHER_VIEWS = {"right", "gray", "grey", "mono", "stereo"}
_MAX_LISTED = 30


class AmbiguousTopics(InputError):
    """More topics could not settle the choice; only the user can."""


@dataclass(frozen=True)
class CameraTopics:
    """Names as they were given. `depth_info` is empty where there is none."""

    color: str
    depth: str
    info: str
    depth_info: str = ""


def is_image_type(type_name: str) -> bool:
    return _short(type_name) in ("sensor_msgs/Image", "sensor_msgs/CompressedImage")


def says_rectified(topic: str) -> bool | None:
    """None where the name does not say."""
    words = _words(topic)
    if words & {"rect", "rectified", "undistorted"} or _path(topic)[-1:] == ["depth_registered"]:
        return True
    return False if words & {"raw", "unrectified"} else None


def choose_topics(
    topics: Iterable[tuple[str, str]],
    color: str = "",
    depth: str = "",
    info: str = "",
    *,
    encodings: Mapping[str, str] | None = None,
    with_depth: bool = True,
) -> CameraTopics:
    """From (name, type) pairs and any names that the user gave. Raises `InputError`.

    `encodings`, by topic, tell colour from depth where the names do not.
    """
    types = dict(sorted(topics))
    images = [name for name, kind in types.items() if is_image_type(kind)]
    infos = [name for name, kind in types.items() if _short(kind) == "sensor_msgs/CameraInfo"]
    colors, depths = _sort_images(images, encodings or {})
    if depth and with_depth:
        depths = [_named(depth, images, "depth_topic", types)]
    if color:
        colors = [_named(color, images, "color_topic", types)]
    colors = [name for name in colors if color or not depth or name not in depths]
    depths = [name for name in depths if name not in colors]
    if not colors:
        raise _missing("colour image", "color_topic", types)
    if with_depth and not depths:
        raise _missing("depth image", "depth_topic", types)
    colors = _of_one_camera(colors, depths) if depths else colors
    chosen_color = _best(colors, _color_rank, "colour image", "color_topic")
    chosen_depth = depth_info = ""
    if with_depth:
        depths = _nearest(chosen_color, depths)
        chosen_depth = _best(depths, _depth_rank, "depth image", "depth_topic")
        own = [name for name in infos if _shared(name, chosen_depth) > _shared(name, chosen_color)]
        depth_info = next(iter(_nearest(chosen_depth, own)), "")
    if info:
        chosen_info = _named(info, infos, "info_topic", types)
    else:
        stand_in = [depth_info] if depth_info and _depth_rank(chosen_depth)[0] else []
        if not (fitting := _infos_of(chosen_color, infos, images) or stand_in):
            raise _missing(f"camera info for {chosen_color}", "info_topic", types)
        chosen_info = _best(fitting, lambda name: -len(_path(name)), "camera info", "info_topic")
    return CameraTopics(chosen_color, chosen_depth, chosen_info, depth_info)


def _short(type_name: str) -> str:
    return type_name.replace("/msg/", "/")


def _path(topic: str) -> list[str]:
    return [part for part in _TRANSPORT.sub("", topic).split("/") if part]


def _words(topic: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", topic)}


def _shared(a: str, b: str) -> int:
    """How many leading namespaces two topics have in common."""
    pairs = zip(_path(a), _path(b), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _nearest(topic: str, others: list[str]) -> list[str]:
    most = max((_shared(topic, other) for other in others), default=0)
    return [other for other in others if _shared(topic, other) == most]


def _sort_images(images: list[str], encodings: Mapping[str, str]) -> tuple[list[str], list[str]]:
    colors, depths = [], []
    for name in images:
        # A camera's own name, such as depth_camera, says nothing about its streams.
        namespace = min(len(_path(name)) - 1, *(_shared(name, other) for other in images))
        stream = "/".join(_path(name)[namespace:])
        words, encoding = _words(stream), encodings.get(name, "")
        if words & _OTHER_STREAMS:
            continue
        is_depth = "depth" in words and "to_depth" not in stream
        if encoding in DEPTH_ENCODINGS or name.endswith("/compressedDepth"):
            depths.append(name)
        elif encoding in COLOR_ENCODINGS or not is_depth:
            colors.append(name)
        else:
            depths.append(name)
    return colors, depths


def _of_one_camera(colors: list[str], depths: list[str]) -> list[str]:
    """The colour topics beside a depth topic. A namespace that holds both is a camera."""
    cameras = {
        "/".join(_path(depth)[: max(_shared(depth, color) for color in colors)]) for depth in depths
    }
    by_camera: dict[str, list[str]] = {}
    for color in colors:
        if around := [name for name in cameras if _shared(name, color) == len(_path(name))]:
            by_camera.setdefault(max(around, key=len), []).append(color)
    if len(by_camera) > 1:
        best = [max(names, key=_color_rank) for names in by_camera.values()]
        raise _ambiguous(best, "colour image", "color_topic")
    return next(iter(by_camera.values()))


def _color_rank(name: str) -> tuple[bool, ...]:
    words = _words(name)
    return (
        not words & {"depth"},
        not words & _OTHER_VIEWS,
        bool(words & _COLOR_WORDS),
        bool(says_rectified(name)),
        "left" not in words,
        not _TRANSPORT.search(name),
    )


def _depth_rank(name: str) -> tuple[bool, ...]:
    words = _words(name)
    return (
        bool(words & _ALIGNED_WORDS),
        "depth" in words,
        "right" not in words,
        bool(says_rectified(name)),
        not _TRANSPORT.search(name),
        not name.endswith("/compressed"),
    )


def _infos_of(color: str, infos: list[str], images: list[str]) -> list[str]:
    """Never the info of another lens, of the unrectified twin, or of a nearer image topic."""
    foreign = (_OTHER_STREAMS | _OTHER_VIEWS | {"depth", "raw"}) - _words(color)
    fitting = [name for name in infos if not _words(name) & foreign]
    return _nearest(color, [name for name in fitting if color in _nearest(name, images)])


def _best(names: list[str], rank: Callable[[str], Any], what: str, option: str) -> str:
    top = max(map(rank, names))
    if len(best := [name for name in names if rank(name) == top]) > 1:
        raise _ambiguous(best, what, option)
    return best[0]


def _named(wanted: str, names: list[str], option: str, types: Mapping[str, str]) -> str:
    """A base name also finds its compressed transport."""
    for ending in ("", "/compressedDepth", "/compressed"):
        for name in names:
            if name.strip("/") == wanted.strip("/") + ending:
                return name
    near = difflib.get_close_matches(wanted, names)
    hint = f"did you mean {' or '.join(near)}?" if near else f"{_listing(types)}."
    kind = "camera info" if option == "info_topic" else "image"
    raise InputError(f"{option} is '{wanted}', but there is no such {kind} topic; {hint}")


def _ambiguous(names: list[str], what: str, option: str) -> InputError:
    return AmbiguousTopics(
        f"Several topics could be the {what} ({', '.join(names)}); choose one with "
        f"--set {option}=NAME."
    )


def _missing(what: str, option: str, types: Mapping[str, str]) -> InputError:
    return InputError(
        f"No topic holds a {what} ({_listing(types)}); record colour, aligned depth and camera "
        f"info, or name the topic with --set {option}=NAME."
    )


def _listing(types: Mapping[str, str]) -> str:
    names = sorted(types, key=lambda name: not types[name].startswith("sensor_msgs/"))
    listed = [f"{name} [{types[name]}]" for name in names[:_MAX_LISTED]]
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return f"the topics are {', '.join(listed)}{more}" if names else "there are no topics"
