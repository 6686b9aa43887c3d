"""The output topics as an MCAP file, for Foxglove and `ros2 bag play`."""

from contextlib import ExitStack
from pathlib import Path

import cv2
from rosbags.typesys import get_types_from_msg

from tea_perception.frame import Frame
from tea_perception.pipeline import Result
from tea_perception.report import messages
from tea_perception.report.overlay import draw_overlay
from tea_perception.sources.bag_writing import BagWriter, header, make, tf_message
from tea_perception.sources.bags.messages import typestore

_OVERLAY_SIDE_PX = 960
_DETECTION = "std_msgs/Header header;ObjectHypothesisWithPose[] results;{} bbox;string id"
# The wire layout of vision_msgs 4, which rosbags does not include.
_VISION_FIELDS = {
    "Point2D": "float64 x;float64 y",
    "Pose2D": "Point2D position;float64 theta",
    "BoundingBox2D": "Pose2D center;float64 size_x;float64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center;geometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id;float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis;geometry_msgs/PoseWithCovariance pose",
    "Detection2D": _DETECTION.format("BoundingBox2D"),
    "Detection3D": _DETECTION.format("BoundingBox3D"),
    "Detection2DArray": "std_msgs/Header header;Detection2D[] detections",
    "Detection3DArray": "std_msgs/Header header;Detection3D[] detections",
}


class TopicsFile:
    def __init__(self, path: Path) -> None:
        for name, fields in _VISION_FIELDS.items():
            text = fields.replace(";", "\n")
            typestore().register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
        self._open = ExitStack()
        self._bag = self._open.enter_context(BagWriter(path, compressed=True))

    def add(self, frame: Frame, result: Result) -> None:
        stamp_ns, frame_id = result.stamp_ns, result.frame_id
        overlay = draw_overlay(frame.color, result, frame, _OVERLAY_SIDE_PX)
        by_topic = {
            "/picking_poses": messages.pose_array(make, stamp_ns, frame_id, result.targets),
            "/picking_targets": messages.target_array(make, stamp_ns, frame_id, result.targets),
            "/detections": messages.detection_array(
                make, stamp_ns, frame.frame_id, result.detections
            ),
            "/markers": messages.target_markers(make, result),
            "/debug_image/compressed": make(
                "sensor_msgs/msg/CompressedImage",
                header=header(stamp_ns, frame.frame_id),
                format="jpeg",
                data=cv2.imencode(".jpg", overlay, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].ravel(),
            ),
        }
        if frame.pose is not None and frame_id != frame.frame_id:
            link = (frame_id, frame.frame_id, frame.pose.target_from_camera)
            by_topic["/tf"] = tf_message(stamp_ns, link)
        for topic, message in by_topic.items():
            self._bag.write(topic, message, max(stamp_ns, 0))

    def close(self) -> None:
        self._open.close()
