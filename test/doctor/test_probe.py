"""`doctor` over real DDS, against a camera in another process."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from support.tiny_models import red_finder

from tea_perception.geometry import transform_from
from tea_perception.ros.environment import private_environment
from tea_perception.sources.mount import Mount, write_mount

pytestmark = pytest.mark.skipif(not find_spec("rclpy"), reason="there is no ROS 2")
needs_tf = pytest.mark.skipif(not find_spec("tf2_ros"), reason="TF needs a full ROS 2")
CAMERA = """
import importlib.util, rclpy
from geometry_msgs.msg import PoseArray, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data as lossy
from sensor_msgs.msg import CameraInfo, Image

rclpy.init()
node = rclpy.create_node("camera")
size = dict(width=16, height=12)
messages = {
    "cam/color/image_rect": Image(encoding="rgb8", step=48, data=bytes(576), **size),
    "cam/depth/image_rect": Image(encoding="16UC1", step=32, data=b"\\xc2\\x01" * 192, **size),
    "cam/color/camera_info": CameraInfo(k=[20.0, 0.0, 8.0, 0.0, 20.0, 6.0, 0.0, 0.0, 1.0], **size),
}
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(PoseArray, "picking_poses", lambda message: None, latched)
publishers = {name: node.create_publisher(type(x), name, lossy) for name, x in messages.items()}
tf = importlib.util.find_spec("tf2_ros") and __import__("tf2_ros").TransformBroadcaster(node)

def publish():
    link = TransformStamped(child_frame_id="base_link")
    link.header.frame_id, link.header.stamp = "odom", node.get_clock().now().to_msg()
    if tf:
        tf.sendTransform(link)
    for name, message in messages.items():
        message.header.frame_id, message.header.stamp = "eye", link.header.stamp
        publishers[name].publish(message)

node.create_timer(0.05, publish)
print("ready", flush=True)
rclpy.spin(node)
"""


@pytest.fixture(scope="module")
def doctor(tmp_path_factory):
    model = red_finder(tmp_path_factory.mktemp("doctor") / "m.onnx")
    environment = os.environ | private_environment()

    def run(*arguments, wait_s=30):
        command = [sys.executable, "-m", "tea_perception", "doctor", "--json", "--model", model]
        command += ["--source", "topics", "--wait", str(wait_s), *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
        assert "Traceback" not in done.stderr
        return [
            "{name} {status}: {sentence}".format(**json.loads(x)) for x in done.stdout.splitlines()
        ]

    command = [sys.executable, "-c", CAMERA]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as camera:
        try:
            assert camera.stdout.readline() == b"ready\n"
            yield run
        finally:
            camera.terminate()


def test_a_best_effort_camera_is_found_and_a_deaf_arm_is_named(doctor):
    lines = doctor()
    assert "encodings ok: rgb8 and 16UC1" in lines
    assert "depth ok: 100% of the image, at a median of 0.45 m" in lines
    assert any(line.startswith("qos warn: Best effort on /cam/color") for line in lines)
    assert "qos fail: camera will hear nothing on /picking_poses; make it volatile." in lines


def test_a_misspelt_topic_gets_near_matches(doctor):
    lines = doctor("--set", "color_topic=/cam/colour/image_rect", wait_s=4)
    (line,) = [line for line in lines if line.startswith("topics fail")]
    assert "did you mean /cam/color/image_rect" in line


@needs_tf
def test_tf_is_followed_through_the_mount_or_its_missing_link_named(doctor, tmp_path):
    lines = doctor("--target-frame", "odom", wait_s=5)
    assert any(line.startswith("tf fail") and "'eye' to 'odom'" in line for line in lines)
    mount = tmp_path / "mount.yaml"
    write_mount(mount, Mount("base_link", "eye", transform_from((0, 0, 1), (0, 0, 0, 1))))
    lines = doctor("--target-frame", "odom", "--set", f"mount={mount}")
    assert "tf ok: eye is linked to odom at capture time." in lines
