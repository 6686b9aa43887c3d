"""Scores an arm's attempts against the simulator's truth, and removes the shoots that it picks."""

import threading
from collections import Counter
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.frame import Frame
from tea_perception.settings import Settings
from tea_perception.simulation.row import BASE_FRAME, WORLD_FRAME, SimulatedRow
from tea_perception.simulation.truth import Truth
from tea_perception.targets.filters import reachable

#: One arm that works on a strip 20 cm wide, under the camera, where it hides little.
LOOP_SETTINGS: dict[str, Any] = {
    "target_frame": BASE_FRAME,
    "tracking_frame": WORLD_FRAME,
    "reach_box_m": [-0.45, -0.1, 0.55, -0.18, 0.1, 0.95],
    "sim_sway_m": 0.005,
}
TOLERANCE_M = 0.010
#: An attempt within this of a shoot was meant for it.
NEAR_M = 0.025
_VISIBLE_SHARE, _VISIBLE_S = 0.7, 0.5
#: A shoot has had its chance once it has left the reach after the first time, or stayed the second.
_PASSING_S, _STAYING_S = 1.0, 5.0


@dataclass(frozen=True)
class Score:
    """`shoots` were reachable and visible; `picked` is those of them that were picked.

    Of the `attempts`, `failures` had no shoot within 10 mm. Of those, `near_misses` had one within
    25 mm, and `repeats` were meant for one that had been picked.
    """

    shoots: int = 0
    picked: int = 0
    attempts: int = 0
    failures: int = 0
    near_misses: int = 0
    repeats: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    def lines(self) -> list[str]:
        return [
            f"Reachable, visible shoots picked within 10 mm: {share(self.picked, self.shoots)}",
            f"Attempts with no shoot within 10 mm: {share(self.failures, self.attempts)}, "
            f"{self.near_misses} of them with one within 25 mm",
            f"Second attempts at a picked shoot: {self.repeats} of {self.attempts}",
        ]


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


class Referee:
    """May be called from any thread. Times are the simulator's: seconds since its first frame."""

    def __init__(self, row: SimulatedRow, settings: Settings) -> None:
        self._row, self._settings = row, settings
        self._lock = threading.Lock()
        self._time_s = 0.0
        #: For each shoot that has been visible: when, and where in the world.
        self._sightings: dict[int, list[tuple[float, Array]]] = {}
        self._picked_m: dict[int, Array] = {}
        self._counts: Counter[str] = Counter()

    def time_s(self, stamp_ns: int) -> float:
        return (stamp_ns - self._row.start_ns) / 1e9

    def world_from_output(self, time_s: float) -> Array:
        world_from_base = self._row.odom_from_base(time_s)
        by_name = {WORLD_FRAME: np.eye(4), BASE_FRAME: world_from_base}
        return by_name.get(self._settings.target_frame, self._world_from_camera(time_s))

    def observe(self, frame: Frame, truth: Truth) -> None:
        time_s = self.time_s(frame.stamp_ns)
        seen = truth[truth.inside & (truth.visible_share >= _VISIBLE_SHARE)]
        cuts_m = geometry.move_points(self._world_from_camera(time_s), seen.cut_m)
        with self._lock:
            self._time_s = time_s
            for shoot_id, cut_m in zip(seen.ids.tolist(), cuts_m, strict=True):
                self._sightings.setdefault(shoot_id, []).append((time_s, cut_m))

    def attempt(self, position_m: ArrayLike, stamp_ns: int, time_s: float) -> bool:
        """Cut, at `time_s`, at the place in the world that a pose had at its stamp."""
        world_from_output = self.world_from_output(self.time_s(stamp_ns))
        tool_m = geometry.move_points(world_from_output, np.asarray(position_m, float))
        with self._lock:
            shoots = self._row.canopy.shoots(tool_m[0] - NEAR_M, tool_m[0] + NEAR_M, time_s)
            gaps_m = np.linalg.norm(shoots.cut_m - tool_m, axis=1)
            gap_m = gaps_m.min(initial=np.inf)
            self._counts["attempts"] += 1
            if gap_m <= TOLERANCE_M:
                shoot_id = int(shoots.ids[gaps_m.argmin()])
                self._picked_m[shoot_id] = shoots.cut_m[gaps_m.argmin()]
                self._row.canopy.remove(shoot_id)
                return True
            stubs_m = np.reshape(list(self._picked_m.values()), (-1, 3))
            stub_gap_m = np.linalg.norm(stubs_m - tool_m, axis=1).min(initial=np.inf)
            self._counts["failures"] += 1
            if min(gap_m, stub_gap_m) <= NEAR_M:
                self._counts["repeats" if stub_gap_m < gap_m else "near_misses"] += 1
            return False

    def due_shoots(self) -> dict[int, bool]:
        """Each reachable, visible shoot that has had its chance, and whether it was picked."""
        least_frames = _VISIBLE_S * self._settings.sim_rate_hz
        with self._lock:
            times_s = np.linspace(0, self._time_s, round(self._time_s * 10) + 1)
            outputs = np.array([geometry.invert(self.world_from_output(t)) for t in times_s])
            due = {}
            for shoot_id, sightings in self._sightings.items():
                if len(sightings) >= least_frames:
                    centre_m = np.mean([cut_m for _, cut_m in sightings], 0)
                    path_m = (outputs[times_s >= sightings[0][0]] @ np.append(centre_m, 1))[:, :3]
                    reached = reachable(path_m, self._settings).max(1)
                    if reached.sum() / 10 >= (_STAYING_S if reached[-1] else _PASSING_S):
                        due[shoot_id] = shoot_id in self._picked_m
            return due

    def score(self) -> Score:
        due = self.due_shoots()
        with self._lock:
            return Score(len(due), sum(due.values()), **self._counts)

    def _world_from_camera(self, time_s: float) -> Array:
        return self._row.odom_from_base(time_s) @ self._row.base_from_camera
