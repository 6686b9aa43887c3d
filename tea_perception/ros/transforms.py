"""TF in and out: the only user of tf2_ros."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import tf2_ros
from rclpy.time import Time
from scipy.spatial.transform import Rotation

from tea_perception.batch import Array
from tea_perception.geometry import transform_from
from tea_perception.report.messages import header
from tea_perception.ros.node import StageNode
from tea_perception.ros.wire import make
from tea_perception.sources.assembly import stamp_of
from tea_perception.sources.transforms import NoTransform

#: Parent, child and parent_from_child.
Link = tuple[str, str, Array]
# Less than this is one link's messages arriving out of order.
_JUMP_BACK_NS = 200_000_000


class Broadcaster:
    def __init__(self, node: StageNode, stack: ExitStack, static: bool) -> None:
        kind = tf2_ros.StaticTransformBroadcaster if static else tf2_ros.TransformBroadcaster
        self._broadcaster = kind(node)
        stack.callback(node.destroy_publisher, self._broadcaster.pub_tf)

    def send(self, stamp_ns: int, links: Iterable[Link]) -> None:
        self._broadcaster.sendTransform([stamped_transform(stamp_ns, *link) for link in links])


class TransformBuffer(tf2_ros.Buffer):  # type: ignore[misc]
    """Never waits, never gives the latest transform, and forgets a timeline that was left."""

    def __init__(self, node: StageNode, on_transform: Callable[[], None]) -> None:
        super().__init__()
        self._on_transform = on_transform
        self._max_gap_ns = round(node.settings.max_tf_gap_s * 1e9)
        self._parents: dict[str, str] = {}
        self._newest_ns: dict[str, int] = {}
        self._gaps_ns: dict[str, tuple[int, int]] = {}
        self._listener = tf2_ros.TransformListener(self, node)

    def close(self) -> None:
        self._listener.unregister()

    def set_transform(self, transform: Any, authority: str) -> None:
        child, stamp_ns = self._note_link(transform), stamp_of(transform)
        newest_ns = self._newest_ns.get(child, stamp_ns)
        if stamp_ns < newest_ns - _JUMP_BACK_NS:
            self.forget()
        elif stamp_ns > newest_ns + self._max_gap_ns:
            self._gaps_ns[child] = newest_ns, stamp_ns
        self._newest_ns[child] = max(self._newest_ns.get(child, stamp_ns), stamp_ns)
        super().set_transform(transform, authority)
        self._on_transform()

    def set_transform_static(self, transform: Any, authority: str) -> None:
        self._note_link(transform)
        super().set_transform_static(transform, authority)
        self._on_transform()

    def reaches(self, stamp_ns: int) -> bool:
        return any(newest_ns >= stamp_ns for newest_ns in list(self._newest_ns.values()))

    def forget(self) -> None:
        """Static transforms stay."""
        self.clear()
        self._newest_ns, self._gaps_ns = {}, {}

    def lookup(self, target: str, source: str, stamp_ns: int) -> Array:
        missing = f"There is no transform from '{source}' to '{target}'"
        links = set(self._ancestors(source)) ^ set(self._ancestors(target))
        try:
            # To tf2 a time of zero means "the latest".
            found = self.lookup_transform_core(target, source, Time(nanoseconds=max(stamp_ns, 1)))
        except tf2_ros.ExtrapolationException as error:
            ends_ns = self._newest_ns.copy()
            child = min(links & ends_ns.keys(), key=ends_ns.__getitem__, default=source)
            lag_s = (stamp_ns - ends_ns.get(child, 0)) / 1e9
            raise NoTransform(
                f"{missing} at the image's stamp, as the newest TF for '{child}' is "
                f"{abs(lag_s):.2f} s {'older' if lag_s > 0 else 'newer'}; check that it is "
                "published, on the camera's clock."
            ) from error
        except tf2_ros.TransformException as error:
            roots = [self._ancestors(name)[-1] for name in (source, target)]
            raise NoTransform(
                f"{missing}, as nothing links '{roots[0]}' to '{roots[1]}'; publish that link, or "
                "give it as a mount file.",
                unlinked=True,
            ) from error
        for child in links:
            start_ns, end_ns = self._gaps_ns.get(child, (0, 0))
            if start_ns < stamp_ns < end_ns:
                raise NoTransform(
                    f"{missing}, as TF for '{child}' paused for {(end_ns - start_ns) / 1e9:.1f} s; "
                    "publish it more often, or raise max_tf_gap_s."
                )
        at, turn = found.transform.translation, found.transform.rotation
        return transform_from((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))

    def _note_link(self, transform: Any) -> str:
        child: str = transform.child_frame_id.lstrip("/")
        self._parents[child] = transform.header.frame_id.lstrip("/")
        return child

    def _ancestors(self, name: str) -> list[str]:
        chain = [name]
        while (parent := self._parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain


def stamped_transform(stamp_ns: int, parent: str, child: str, parent_from_child: Array) -> Any:
    stamped = make(
        "geometry_msgs/msg/TransformStamped",
        header=header(make, stamp_ns, parent),
        child_frame_id=child,
    )
    at, turn = stamped.transform.translation, stamped.transform.rotation
    at.x, at.y, at.z = parent_from_child[:3, 3].tolist()
    xyzw = Rotation.from_matrix(parent_from_child[:3, :3]).as_quat()
    turn.x, turn.y, turn.z, turn.w = xyzw.tolist()
    return stamped
