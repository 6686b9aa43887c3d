"""Other drivers' topics, other detectors and TF."""

import itertools
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.ros import (
    ForeignCamera,
    StillCamera,
    needs_full_ros,
    positions_m,
    scene,
    stamp_ns,
    wait_until,
    with_poses,
)

from tea_perception.detection.detections import Detections
from tea_perception.frame import OPTICAL_FRAME
from tea_perception.geometry import move_points, transform_from
from tea_perception.images.codec import decode_color, decode_depth

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseArray
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

pytestmark = needs_full_ros
SECOND = 10**9


def frame_at(stamp_ns):
    return replace(scene()[1], stamp_ns=stamp_ns)


def in_millimetres(depth_m):
    return np.nan_to_num(depth_m * 1000, posinf=0).round().astype(np.uint16)


def shifted(x_m):
    return transform_from((x_m, 0, 0), (0, 0, 0, 1)) @ scene()[0].base_from_camera


def errors_m(array, shift_m=None):
    true_m = move_points(np.eye(4) if shift_m is None else shifted(shift_m), scene()[2].cut_m)
    return np.linalg.norm(positions_m(array)[:, None] - true_m, axis=2).min(1)


@pytest.fixture
def arrays(peer):
    return peer.listen(PoseArray, "picking_poses")


def test_a_best_effort_camera_is_found_and_paired_by_stamp(peer, start, arrays):
    camera = ForeignCamera(peer, qos=qos_profile_sensor_data)
    start(source="topics", capture_delay_s=0.1)
    numbers, complete_ns = itertools.count(1), set()

    def send():
        number = next(numbers)
        color, depth, info = camera.messages(frame_at(SECOND + number * 33_000_000), 3_000_000)
        if number % 5:
            complete_ns.add(stamp_ns(color) - SECOND // 10)
            camera.publish(color, depth, info)
        else:
            camera.color.publish(color)

    wait_until(lambda: len(with_poses(arrays)) > 10, send)
    assert {stamp_ns(array) for array in list(arrays)} <= complete_ns
    assert np.median(errors_m(with_poses(arrays)[-1])) < 0.004
    assert int(peer.status("zed_camera")[2]["unpaired_color"]) >= 2


def test_compressed_topics_give_the_poses_of_raw_ones(peer, start, arrays):
    from sensor_msgs.msg import CompressedImage

    frame, camera = scene()[1], ForeignCamera(peer, ("unused/a", "unused/b", "rgb/camera_info"))
    camera.color = peer.publisher(CompressedImage, "rgb/image_rect/compressed")
    camera.depth = peer.publisher(CompressedImage, "depth/image_rect/compressedDepth")
    color_png = cv2.imencode(".png", frame.color)[1].tobytes()
    depth_png = cv2.imencode(".png", in_millimetres(frame.depth))[1].tobytes()
    color = CompressedImage(format="bgr8; png compressed bgr8")
    depth = CompressedImage(format="16UC1; compressedDepth png")
    color.data.frombytes(color_png)
    depth.data.frombytes(bytes(12) + depth_png)
    start(source="topics", color_topic="rgb/image_rect", depth_topic="depth/image_rect")

    def send():
        info = camera.messages(frame_at(time.time_ns()))[2]
        color.header = depth.header = info.header
        camera.publish(color, depth, info)

    assert np.median(errors_m(wait_until(lambda: with_poses(arrays), send)[0])) < 0.004


def test_numpy_scalars_survive_a_detection_message():
    from rclpy.serialization import deserialize_message, serialize_message

    from tea_perception.report.messages import detection_array, read_detections
    from tea_perception.ros.wire import make

    sent = Detections.from_boxes([[0, 0.1, 672, 33.3]])
    sent = replace(sent, scores=np.float32([0.5]), boxes_xyxy=sent.boxes_xyxy.astype(np.float32))
    array = detection_array(make, np.int64(5), "camera", sent)
    received = read_detections(deserialize_message(serialize_message(array), type(array)))
    assert received.scores.tolist() == [0.5]
    assert received.boxes_xyxy == pytest.approx(sent.boxes_xyxy, abs=1e-8)
    assert np.isnan([*received.cut_uv[0], *received.cut_sigma_px]).all()


def test_a_misspelt_topic_is_named_with_its_near_match(peer, start):
    ForeignCamera(peer)
    start(source="topics", color_topic="rgb/imag_rect")
    level, message, _ = peer.status("zed_camera", "did you mean")
    assert level == 2
    assert "rgb/imag_rect" in message
    assert f"{peer.namespace}/rgb/image_rect" in message


def test_a_camera_on_our_own_topic_names_is_not_echoed(peer, start, arrays):
    names = ("camera/color/image_rect", "camera/depth/image_rect", "camera/color/camera_info")
    camera = ForeignCamera(peer, names)
    start(source="topics")
    wait_until(lambda: with_poses(arrays), camera.send)
    assert peer.status("picking", "Blind")[0] == 2


def test_faulty_messages_are_named_and_the_next_good_frame_works(peer, start, arrays):
    camera = ForeignCamera(peer)
    start(source="topics")

    def send(damage):
        color, depth, info = camera.messages(frame_at(time.time_ns()))
        damage(color, info)
        camera.publish(color, depth, info)

    def zero_info(_, info):
        info.k[:], info.p[:] = 0, 0

    peer.status("zed_camera", "uncalibrated", lambda: send(zero_info))
    peer.status("zed_camera", "'hsv8'", lambda: send(lambda c, _: setattr(c, "encoding", "hsv8")))
    assert not arrays
    wait_until(lambda: with_poses(arrays), camera.send)


def test_cv_bridge_reads_what_we_write_and_we_read_what_it_writes(peer):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    camera, frame = ForeignCamera(peer), frame_at(SECOND)
    color, depth, _ = camera.messages(frame)
    assert np.array_equal(bridge.imgmsg_to_cv2(color, "rgb8"), frame.color[..., ::-1])
    assert np.array_equal(bridge.imgmsg_to_cv2(depth), frame.depth, equal_nan=True)

    bgra = np.dstack([frame.color, frame.color[..., 0]])
    for encoding, pixels in {"bgr8": frame.color, "rgb8": bgra[..., 2::-1], "bgra8": bgra}.items():
        written = bridge.cv2_to_imgmsg(np.ascontiguousarray(pixels), encoding)
        assert np.array_equal(decode_color(written)[..., :3], frame.color)
    packed = bridge.cv2_to_compressed_imgmsg(frame.color, "png")
    assert np.array_equal(decode_color(packed), frame.color)
    depth_mm = in_millimetres(frame.depth)
    assert np.array_equal(decode_depth(bridge.cv2_to_imgmsg(depth_mm, "16UC1")), depth_mm)


def test_each_encoding_of_a_topic_gives_the_detections_of_the_picture(peer, start):
    from sensor_msgs.msg import Image
    from vision_msgs.msg import Detection2DArray

    from tea_perception.detection.detector import load_detector
    from tea_perception.report.messages import read_detections
    from tea_perception.ros.camera_outputs import image_message
    from tea_perception.settings import Settings

    bgr = scene()[1].color
    expected = load_detector(Settings(threads=1))(bgr)
    found = peer.listen(Detection2DArray, "detections")
    publisher = peer.publisher(Image, "camera/color/image_rect")
    start(nodes=["detection"], model="")
    pictures = {"bgr8": bgr, "rgb8": bgr[..., ::-1], "bgra8": np.dstack([bgr, bgr[..., 0]])}
    for encoding, pixels in pictures.items():
        image = image_message(pixels, Image().header)
        image.encoding = image.header.frame_id = encoding
        wait_until(
            lambda image=image: found and found[-1].header == image.header,
            lambda image=image: publisher.publish(image),
            period_s=0.3,
        )
        detections = read_detections(found[-1])
        assert len(detections) == len(expected) > 0
        for name in ("boxes_xyxy", "scores", "grades", "cut_uv", "tip_uv", "cut_sigma_px"):
            assert getattr(detections, name) == pytest.approx(getattr(expected, name), abs=1e-8)


def test_a_late_foreign_detector_with_boxes_alone_feeds_picking(peer, start, arrays):
    from sensor_msgs.msg import CameraInfo
    from vision_msgs.msg import Detection2D, Detection2DArray, Detection3DArray

    infos = peer.listen(CameraInfo, "camera/color/camera_info")
    targets = peer.listen(Detection3DArray, "picking_targets")
    publisher = peer.publisher(Detection2DArray, "detections")
    start(StillCamera(), nodes=["picking", "zed_camera"], detection_wait_s=5)
    boxes = [Detection2D()]
    for x0, y0, x1, y1 in scene()[2].detections().boxes_xyxy.tolist():
        box = Detection2D()
        box.bbox.center.position.x, box.bbox.center.position.y = (x0 + x1) / 2, (y0 + y1) / 2
        box.bbox.size_x, box.bbox.size_y = float(x1 - x0), float(y1 - y0)
        boxes.append(box)
    answered_ns = set()

    def answer_an_old_image():
        if len(infos) > 5 and stamp_ns(info := infos[-5]) not in answered_ns:
            answered_ns.add(stamp_ns(info))
            publisher.publish(Detection2DArray(header=info.header, detections=boxes))

    wait_until(lambda: with_poses(arrays) and targets[-1].detections, answer_an_old_image)
    assert {stamp_ns(array) for array in list(arrays)} <= answered_ns
    assert np.median(errors_m(with_poses(arrays)[-1])) < 0.01
    assert peer.status("picking")[2]["rejected.bad_box"] == "1"
    target = targets[-1].detections[0]
    assert (target.id.isdigit(), target.results[0].hypothesis.class_id) == (True, "unknown")
    assert 0 < target.results[0].pose.covariance[0] < 0.01**2


def test_late_tf_is_used_at_the_images_stamp_and_never_once_it_stops(peer, start, arrays):
    camera = ForeignCamera(peer)
    start(source="topics", target_frame="arm_base", tracking_frame=OPTICAL_FRAME, tf_wait_s=2.0)
    message = peer.status("picking", "nothing links", camera.send)[1]
    assert f"'{OPTICAL_FRAME}' to 'arm_base'" in message
    assert not arrays

    origin_ns, sent_ns = time.time_ns(), []

    def shift_m(at_ns):
        return (at_ns - origin_ns) / SECOND

    def send_with_late_tf():
        sent_ns.append(camera.send())
        if len(sent_ns) > 2:
            # Ahead of that image, so that the latest transform would be 20 mm off.
            for at_ns in (sent_ns[-3], sent_ns[-3] + SECOND // 50):
                camera.send_tf(at_ns, "arm_base", OPTICAL_FRAME, shifted(shift_m(at_ns)))

    wait_until(lambda: len(with_poses(arrays)) > 5, send_with_late_tf)
    for array in with_poses(arrays):
        assert array.header.frame_id == "arm_base"
        assert np.median(errors_m(array, shift_m(stamp_ns(array)))) < 0.004

    peer.status("picking", "at the image's stamp", camera.send)
    in_the_gap_ns = itertools.count(time.time_ns())
    camera.send_tf(time.time_ns() + SECOND, "arm_base", OPTICAL_FRAME, shifted(0))
    peer.status("picking", "paused for", lambda: camera.send(frame_at(next(in_the_gap_ns))))
    assert stamp_ns(arrays[-1]) <= sent_ns[-1]


@pytest.mark.parametrize("with_clock", ["false", "true"])
def test_every_pass_of_a_looped_bag_gives_poses_from_its_own_tf(peer, start, arrays, with_clock):
    camera, clock = ForeignCamera(peer), peer.publisher(Clock, "/clock")
    start(source="topics", target_frame="arm_base", arguments=["-p", f"use_sim_time:={with_clock}"])
    for shift_m in (0.0, 0.5, 1.0):
        steps = itertools.count()

        def send(shift_m=shift_m, steps=steps):
            at_ns = 100 * SECOND + next(steps) * SECOND // 10
            clock.publish(Clock(clock=Time(nanoseconds=at_ns).to_msg()))
            camera.send_tf(at_ns, "arm_base", OPTICAL_FRAME, shifted(shift_m))
            camera.send(frame_at(at_ns))
            # Leftovers with late stamps must not clog the next pass's pairing.
            camera.color.publish(camera.messages(frame_at(at_ns + SECOND // 20))[0])

        def good(shift_m=shift_m):
            return [a for a in with_poses(arrays) if np.median(errors_m(a, shift_m)) < 0.004]

        wait_until(lambda: len(good()) > 10, send)
