"""The poses at which a bag's arm held still, each with one sighting of the board."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tea_perception.batch import Array
from tea_perception.calibration.board import Board, Sighting
from tea_perception.calibration.hand_eye import LEAST_POSES
from tea_perception.errors import BadFrame, InputError
from tea_perception.geometry import invert
from tea_perception.sources.bags.views import ColorView
from tea_perception.sources.transforms import NoTransform

#: Stamps trail the exposure, so the hand must have been at rest for a while before one.
_REST_OFFSETS_S = (-0.25, -0.125, 0.05)
# Each pair is metres and degrees.
_AT_REST, _SAME_STATION, _LEAP = (0.0005, 0.1), (0.01, 2.0), (0.05, 5.0)
_TRIES_PER_STATION = 10
_MOST_STATIONS = 200


@dataclass(eq=False)
class Station:
    time_s: float
    base_from_hand: Array
    sighting: Sighting | None = None
    tries: int = 0


@dataclass(frozen=True, eq=False)
class Survey:
    """`root_frame` is the camera's own topmost link, to which a mount must attach."""

    times_s: list[float]
    bases_from_hand: list[Array]
    sightings: list[Sighting]
    root_frame: str
    camera_from_root: Array


def survey(
    views: Iterable[ColorView | BadFrame], board: Board, base: str, hand: str, root: str = ""
) -> Survey:
    held: list[Station] = []
    snapshots: list[Station] = []
    faults: Counter[str] = Counter()
    messages: dict[str, str] = {}
    first, before, images = None, None, 0
    for view in views:
        try:
            if isinstance(view, BadFrame):
                raise view
            pose = view.lookup(base, hand)
            first = first or (view.stamp_ns, *_root_link(view, base, hand, root))
        except BadFrame as fault:
            faults[fault.reason] += 1
            messages.setdefault(fault.reason, str(fault))
            continue
        time_s = (view.stamp_ns - first[0]) / 1e9
        if _at_rest(view, pose, base, hand):
            _visit(held, Station(time_s, pose), view, board)
        elif before is None or not _close(pose, before, _LEAP):
            _visit(snapshots, Station(time_s, pose), view, board)
        before, images = pose, images + 1
    if first is None:
        commonest = [messages[reason] for reason, _ in faults.most_common(1)]
        raise InputError(*commonest or ["The bag holds no colour image; record the camera."])

    # A bag with one image and one transform for each pose cannot show that the arm stood still.
    stations = max(held, snapshots, key=len) if len(held) < LEAST_POSES else held
    found = [(each, each.sighting) for each in stations if each.sighting]
    if len(found) < LEAST_POSES <= len(stations):
        raise InputError(
            f"The board was found at {len(found)} of {len(stations)} poses, and {LEAST_POSES} are "
            "needed; use the one from --print-board, sharp and filling a third of the image."
        )
    return Survey(
        [each.time_s for each, _ in found],
        [each.base_from_hand for each, _ in found],
        [sighting for _, sighting in found],
        *first[1:],
    )


def _visit(stations: list[Station], here: Station, view: ColorView, board: Board) -> None:
    near = (x for x in stations if _close(x.base_from_hand, here.base_from_hand, _SAME_STATION))
    station = next(near, here)
    if station is here:
        if len(stations) == _MOST_STATIONS:
            return
        stations.append(here)
    if station.tries == _TRIES_PER_STATION or (station.sighting and station.sighting.is_whole):
        return
    station.tries += 1
    sighting = board.find(view.color, view.intrinsics)
    corners = len(station.sighting.corners_m) if station.sighting else 0
    if sighting and len(sighting.corners_m) > corners:
        station.time_s, station.base_from_hand = here.time_s, here.base_from_hand
        station.sighting = sighting


def _at_rest(view: ColorView, pose: Array, base: str, hand: str) -> bool:
    try:
        return all(_close(view.lookup(base, hand, s), pose, _AT_REST) for s in _REST_OFFSETS_S)
    except NoTransform:
        return False


def _close(a: Array, b: Array, limits: tuple[float, float]) -> bool:
    cosine = float(np.vdot(a[:3, :3], b[:3, :3]) - 1) / 2
    return math.dist(a[:3, 3], b[:3, 3]) < limits[0] and cosine > math.cos(math.radians(limits[1]))


def _root_link(view: ColorView, base: str, hand: str, named: str) -> tuple[str, Array]:
    """Its name, and camera_from_root."""
    if named:
        return named, invert(view.lookup(named, view.frame_id))
    # Drivers name it after the camera. That also finds it where TF holds an older mount above it.
    words = view.frame_id.lstrip("/").split("_")
    for count in range(len(words), 0, -1):
        for ending in ("link", "camera_link"):
            if (name := "_".join([*words[:count], ending])) not in (base, hand):
                with suppress(NoTransform):
                    return name, invert(view.lookup(name, view.frame_id))
    top = view.fixed_chain()[-1]
    try:
        view.lookup(base, top)
    except NoTransform:
        return top, invert(view.lookup(top, view.frame_id))
    raise InputError(
        f"TF already joins '{view.frame_id}' to the robot, and its names do not show where the "
        "camera's own frames end; give the camera's topmost frame with --camera-link."
    )
