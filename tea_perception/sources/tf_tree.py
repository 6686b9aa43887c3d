"""TF without ROS: interpolated at a stamp, never extrapolated, in bounded memory."""

import bisect
import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.geometry import invert, transform_from
from tea_perception.settings import Settings
from tea_perception.sources.assembly import stamp_of
from tea_perception.sources.mount import read_mount
from tea_perception.sources.transforms import NoTransform, spellings

_KEPT_NS = 12 * 10**9
_KEPT_RUNS = 8
# A sample that is older than the newest by more than this means that time went back.
_LATE_NS = 10**8


@dataclass
class _Run:
    """One link's samples while time went forwards, each x, y, z and a unit quaternion."""

    parent: str
    stamps_ns: list[int] = field(default_factory=list)
    samples: list[Array] = field(default_factory=list)

    def takes(self, parent: str, stamp_ns: int) -> bool:
        oldest_ns = max(self.stamps_ns[-1] - _LATE_NS, self.stamps_ns[0] + 1)
        return parent == self.parent and stamp_ns >= min(oldest_ns, self.stamps_ns[-1])

    def add(self, stamp_ns: int, sample: Array) -> None:
        at = bisect.bisect_left(self.stamps_ns, stamp_ns)
        if self.stamps_ns[at : at + 1] != [stamp_ns]:
            self.stamps_ns.insert(at, stamp_ns)
            self.samples.insert(at, sample)
        stale = bisect.bisect_left(self.stamps_ns, stamp_ns - _KEPT_NS)
        del self.stamps_ns[:stale], self.samples[:stale]

    def at(self, stamp_ns: int, max_gap_ns: int) -> Array | None:
        after = bisect.bisect_left(self.stamps_ns, stamp_ns)
        if self.stamps_ns[after : after + 1] == [stamp_ns]:
            return self.samples[after]
        if not 0 < after < len(self.samples):
            return None
        start_ns, end_ns = self.stamps_ns[after - 1 : after + 1]
        if end_ns - start_ns > max_gap_ns:
            return None
        share = (stamp_ns - start_ns) / (end_ns - start_ns)
        return _between(self.samples[after - 1], self.samples[after], share)


class TransformTree:
    """The mount file's link outranks a static one, and a static link a moving one."""

    def __init__(self, settings: Settings) -> None:
        self._max_gap_ns = round(settings.max_tf_gap_s * 1e9)
        self._fixed: dict[str, tuple[str, Array]] = {}
        self._moving: dict[str, deque[_Run]] = defaultdict(lambda: deque(maxlen=_KEPT_RUNS))
        self.mounted: list[str] = []
        if settings.mount:
            mount = read_mount(Path(settings.mount).expanduser())
            self.mounted = spellings(mount.child_frame)
            for child in self.mounted:
                self._fixed[child] = (mount.parent_frame, mount.parent_from_child)

    def add(self, message: Any, static: bool) -> None:
        """A `TFMessage`. Like tf2, it ignores a transform that is not a rigid motion."""
        for link in message.transforms:
            parent, child = link.header.frame_id.lstrip("/"), link.child_frame_id.lstrip("/")
            t, q = link.transform.translation, link.transform.rotation
            values = (t.x, t.y, t.z, q.x, q.y, q.z, q.w)
            is_rigid = math.isfinite(sum(values)) and abs(math.hypot(*values[3:]) - 1) < 0.01
            if not is_rigid or parent == child or child in self.mounted:
                continue
            if static:
                self._fixed[child] = (parent, transform_from(values[:3], values[3:]))
                continue
            runs, stamp_ns = self._moving[child], stamp_of(link)
            if not runs or not runs[-1].takes(parent, stamp_ns):
                runs.append(_Run(parent))
            runs[-1].add(stamp_ns, np.array(values))

    def forget_pass(self) -> None:
        """Image time went back, so the samples that served until now belong to the past."""
        for runs in self._moving.values():
            if runs:
                runs.popleft()

    def fixed_chain(self, frame: str) -> list[str]:
        """The frame, as TF spells it, and its ancestors over links that never move."""
        chain = [next((name for name in spellings(frame) if name in self._fixed), frame)]
        while chain[-1] in self._fixed and self._fixed[chain[-1]][0] not in chain:
            chain.append(self._fixed[chain[-1]][0])
        return chain

    def lookup(self, target: str, source: str, stamp_ns: int) -> Array:
        """target_from_source. Raises `NoTransform`."""
        up, down = self._ancestors(source, stamp_ns), self._ancestors(target, stamp_ns)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            raise NoTransform(
                f"There is no transform from '{source}' to '{target}', because no link joins "
                f"'{up[-1]}' to '{down[-1]}'; check the names, replay the whole bag (only its "
                "first file has /tf_static), or give the link with --set mount=FILE.",
                unlinked=True,
            )
        common_from = [np.eye(4), np.eye(4)]
        for side, chain in enumerate((up, down)):
            for child in chain[: chain.index(common)]:
                parent, link = self._link(child, stamp_ns)
                if link is None:
                    raise NoTransform(
                        f"There is no transform from '{source}' to '{target}' at "
                        f"{stamp_ns / 1e9:.3f} s, because TF from '{parent}' to '{child}' has no "
                        f"samples within {self._max_gap_ns / 1e9:g} s of each other round that "
                        "time; record /tf throughout, on the camera's clock."
                    )
                common_from[side] = link @ common_from[side]
        return invert(common_from[1]) @ common_from[0]

    def _ancestors(self, frame: str, stamp_ns: int) -> list[str]:
        chain = [frame]
        while (parent := self._parent(chain[-1], stamp_ns)) and parent not in chain:
            chain.append(parent)
        return chain

    def _parent(self, child: str, stamp_ns: int) -> str:
        if child in self._fixed:
            return self._fixed[child][0]
        return run.parent if (run := self._run(child, stamp_ns)) else ""

    def _run(self, child: str, stamp_ns: int) -> _Run | None:
        runs = self._moving.get(child) or ()
        covering = (run for run in runs if run.stamps_ns[0] <= stamp_ns <= run.stamps_ns[-1])
        return next(covering, runs[-1] if runs else None)

    def _link(self, child: str, stamp_ns: int) -> tuple[str, Array | None]:
        if child in self._fixed:
            return self._fixed[child]
        run = self._run(child, stamp_ns)
        sample = run.at(stamp_ns, self._max_gap_ns) if run else None
        link = None if sample is None else transform_from(sample[:3], sample[3:])
        return self._parent(child, stamp_ns), link


def _between(start: Array, end: Array, share: float) -> Array:
    """A straight line for the position, and the shorter arc for the rotation."""
    cosine = float(start[3:] @ end[3:]) / math.hypot(*start[3:]) / math.hypot(*end[3:])
    angle = max(math.acos(min(abs(cosine), 1.0)), 1e-6)
    weights = math.sin((1 - share) * angle), math.copysign(math.sin(share * angle), cosine)
    rotation = (weights[0] * start[3:] + weights[1] * end[3:]) / math.sin(angle)
    return np.concatenate([start[:3] + share * (end[:3] - start[:3]), rotation])
