"""The contract's output messages, built once for live topics and for bags.

Each builder takes `make(type_name, **fields)`, so that this module needs no ROS package. Values
go through `tolist`, because a NumPy scalar in a message field can abort an rclpy process.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tea_perception.detection.detections import Detections
from tea_perception.grades import GRADES, UNKNOWN, grade_of
from tea_perception.targets.targets import Targets

if TYPE_CHECKING:
    from tea_perception.pipeline import Result

Make = Callable[..., Any]

CUT_POINT, TIP = "cut_point", "tip"
SHOOT_LENGTH_M = 0.03
_LINE_LIST, _SPHERE_LIST, _TEXT = 5, 7, 9
_DELETE_ALL = 3
_GREEN, _ORANGE, _WHITE = (0.1, 0.9, 0.2), (1.0, 0.55, 0.0), (1.0, 1.0, 1.0)


def header(make: Make, stamp_ns: int, frame_id: str) -> Any:
    sec, nanosec = divmod(int(stamp_ns), 10**9)
    stamp = make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
    return make("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)


def pose_array(make: Make, stamp_ns: int, frame_id: str, targets: Targets | None) -> Any:
    poses = [] if targets is None else _poses(make, targets)
    return make("geometry_msgs/msg/PoseArray", header=header(make, stamp_ns, frame_id), poses=poses)


def target_array(make: Make, stamp_ns: int, frame_id: str, targets: Targets | None) -> Any:
    stamped = header(make, stamp_ns, frame_id)
    detections = []
    if targets is not None:
        covariances = np.zeros((len(targets), 6, 6))
        covariances[:, :3, :3] = targets.covariances
        for row, pose in enumerate(_poses(make, targets)):
            grade, score = GRADES[targets.grades[row]], float(targets.scores[row])
            detection = make(
                "vision_msgs/msg/Detection3D",
                header=stamped,
                id=str(targets.ids[row]),
                results=[_result(make, grade, score, pose, covariances[row].ravel())],
                bbox=make("vision_msgs/msg/BoundingBox3D", center=pose, size=_cube(make, 0.01)),
            )
            detections.append(detection)
    return make("vision_msgs/msg/Detection3DArray", header=stamped, detections=detections)


def detection_array(make: Make, stamp_ns: int, frame_id: str, detections: Detections) -> Any:
    stamped = header(make, stamp_ns, frame_id)
    rows = []
    for row, (x0, y0, x1, y1) in enumerate(detections.boxes_xyxy.tolist()):
        score = float(detections.scores[row])
        results = [_result(make, GRADES[detections.grades[row]], score, _pose(make), np.zeros(36))]
        for name, pixel_uv, sigma_px in (
            (CUT_POINT, detections.cut_uv[row].tolist(), float(detections.cut_sigma_px[row])),
            (TIP, detections.tip_uv[row].tolist(), math.nan),
        ):
            if all(map(math.isfinite, pixel_uv)):
                covariance = np.zeros(36)
                covariance[[0, 7]] = sigma_px**2 if math.isfinite(sigma_px) else 0
                pose = _pose(make, (*pixel_uv, 0.0))
                results.append(_result(make, name, score, pose, covariance))
        middle = make("vision_msgs/msg/Point2D", x=(x0 + x1) / 2, y=(y0 + y1) / 2)
        center = make("vision_msgs/msg/Pose2D", position=middle)
        size_x, size_y = float(x1 - x0), float(y1 - y0)
        bbox = make("vision_msgs/msg/BoundingBox2D", center=center, size_x=size_x, size_y=size_y)
        rows.append(make("vision_msgs/msg/Detection2D", header=stamped, results=results, bbox=bbox))
    return make("vision_msgs/msg/Detection2DArray", header=stamped, detections=rows)


def read_detections(message: Any) -> Detections:
    """Any detector's Detection2DArray. A box that comes with no result scores 1."""
    count = len(message.detections)
    boxes, scores, grades = np.empty((count, 4)), np.ones(count), np.full(count, UNKNOWN)
    points_uv = {name: np.full((count, 2), np.nan) for name in (CUT_POINT, TIP)}
    cut_sigma_px = np.full(count, np.nan)
    for row, detection in enumerate(message.detections):
        box = detection.bbox
        u, v = box.center.position.x, box.center.position.y
        boxes[row] = u - box.size_x / 2, v - box.size_y / 2, u + box.size_x / 2, v + box.size_y / 2
        for rank, result in enumerate(detection.results):
            name, position = result.hypothesis.class_id, result.pose.pose.position
            if name in points_uv:
                points_uv[name][row] = position.x, position.y
            elif rank == 0:
                grades[row], scores[row] = grade_of(name), result.hypothesis.score
            if name == CUT_POINT and result.pose.covariance[0] > 0:
                cut_sigma_px[row] = math.sqrt(result.pose.covariance[0])
    # Centre and size lose a last bit, which would move a whole-pixel edge into the next pixel.
    boxes = boxes.round(9)
    return Detections(boxes, scores, grades, points_uv[CUT_POINT], points_uv[TIP], cut_sigma_px)


def no_markers(make: Make) -> Any:
    wipe = make("visualization_msgs/msg/Marker", action=_DELETE_ALL)
    return make("visualization_msgs/msg/MarkerArray", markers=[wipe])


def target_markers(make: Make, result: "Result") -> Any:
    """Targets in green with their axes and order; withheld shoots in orange with their reasons."""
    stamped = header(make, result.stamp_ns, result.frame_id)
    message = no_markers(make)

    def add(name: str, kind: int, size_m: float, rgb: Sequence[float], **fields: Any) -> None:
        color = make("std_msgs/msg/ColorRGBA", **dict(zip("rgb", rgb, strict=True)), a=1.0)
        fields.setdefault("pose", _pose(make))
        marker = make(
            "visualization_msgs/msg/Marker",
            header=stamped,
            ns=name,
            id=len(message.markers),
            type=kind,
            scale=_cube(make, size_m),
            color=color,
            # A blind node sends nothing, and its last markers must not stay on the screen.
            lifetime=make("builtin_interfaces/msg/Duration", sec=1),
            **fields,
        )
        message.markers.append(marker)

    targets, withheld = result.targets, result.withheld
    x, y, z, w = targets.orientations_xyzw.T
    axes = np.stack([2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)], -1)
    tips_m = targets.positions_m + SHOOT_LENGTH_M * axes
    for name, kind, size_m, rgb, points_m in (
        ("targets", _SPHERE_LIST, 0.006, _GREEN, targets.positions_m),
        ("axes", _LINE_LIST, 0.002, _GREEN, np.hstack([targets.positions_m, tips_m])),
        ("withheld", _SPHERE_LIST, 0.006, _ORANGE, withheld.positions_m),
    ):
        if len(points_m):
            points = [_point(make, point) for point in points_m.reshape(-1, 3).tolist()]
            add(name, kind, size_m, rgb, points=points)
    for rank, tip_m in enumerate(tips_m.tolist(), 1):
        add("order", _TEXT, 0.01, _WHITE, pose=_pose(make, tip_m), text=str(rank))
    for position_m, reason in zip(withheld.positions_m.tolist(), withheld.reasons, strict=True):
        add("reasons", _TEXT, 0.006, _ORANGE, pose=_pose(make, position_m), text=str(reason))
    return message


def _point(make: Make, xyz: Sequence[float]) -> Any:
    return make("geometry_msgs/msg/Point", x=xyz[0], y=xyz[1], z=xyz[2])


def _cube(make: Make, side_m: float) -> Any:
    return make("geometry_msgs/msg/Vector3", x=side_m, y=side_m, z=side_m)


def _pose(
    make: Make, xyz: Sequence[float] = (0.0, 0.0, 0.0), xyzw: Sequence[float] = (0.0, 0.0, 0.0, 1.0)
) -> Any:
    orientation = make("geometry_msgs/msg/Quaternion", x=xyzw[0], y=xyzw[1], z=xyzw[2], w=xyzw[3])
    return make("geometry_msgs/msg/Pose", position=_point(make, xyz), orientation=orientation)


def _poses(make: Make, targets: Targets) -> list[Any]:
    rows = zip(targets.positions_m.tolist(), targets.orientations_xyzw.tolist(), strict=True)
    return [_pose(make, xyz, xyzw) for xyz, xyzw in rows]


def _result(make: Make, name: str, score: float, pose: Any, covariance: Any) -> Any:
    return make(
        "vision_msgs/msg/ObjectHypothesisWithPose",
        hypothesis=make("vision_msgs/msg/ObjectHypothesis", class_id=name, score=score),
        pose=make("geometry_msgs/msg/PoseWithCovariance", pose=pose, covariance=covariance),
    )
