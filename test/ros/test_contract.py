"""What an arm team sees of the one-process graph."""

import json

import numpy as np
import pytest
import yaml
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from support.ros import (
    COMMAND,
    STANDING,
    StillCamera,
    assignments,
    positions_m,
    process,
    scene,
    stamp_ns,
    wait_until,
    with_poses,
)

from tea_perception.geometry import angles_deg
from tea_perception.images.codec import decode_color, decode_depth
from tea_perception.resources import resource_path

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray


def is_offered(position_m, array):
    return bool((np.linalg.norm(positions_m(array) - position_m, axis=1) < 0.005).any())


def test_another_process_receives_the_true_poses_in_odom(peer, ideal_model, tmp_path):
    arrays = peer.listen(PoseArray, "picking_poses")
    options = ["--source", "sim", "--namespace", peer.namespace, "--target-frame", "odom"]
    options += ["--model", ideal_model, *assignments(STANDING)]
    with process(tmp_path / "log", *COMMAND, "live", *options):
        array = wait_until(lambda: with_poses(arrays)[3:])[-1]

    shoots = scene()[0].canopy.shoots(-1, 2)
    errors_m, nearest = cKDTree(shoots.cut_m).query(positions_m(array))
    turns = [pose.orientation for pose in array.poses]
    axes = Rotation.from_quat([(q.x, q.y, q.z, q.w) for q in turns]).apply([0, 0, 1])
    assert array.header.frame_id == "odom"
    assert len(set(nearest)) >= 10
    assert np.median(errors_m) < 0.004
    assert np.mean(errors_m < 0.01) > 0.8
    assert np.median(angles_deg(axes, shoots.axes[nearest])) < 25


def test_each_frame_gives_its_images_poses_and_pictures_under_one_stamp(peer, start):
    topics = {
        "camera/color/image_rect": Image,
        "camera/depth/image_rect": Image,
        "camera/color/camera_info": CameraInfo,
        "picking_poses": PoseArray,
        "debug_image/compressed": CompressedImage,
    }
    received = [peer.listen(kind, topic) for topic, kind in topics.items()]
    markers = peer.listen(MarkerArray, "markers")
    camera, frame = StillCamera(), scene()[1]
    start(camera)

    def shared_stamps():
        return set.intersection(*({stamp_ns(each) for each in list(ones)} for ones in received))

    assert wait_until(shared_stamps) <= set(camera.stamps_ns)
    color, depth, info, poses, overlay = (ones[-1] for ones in received)
    assert np.array_equal(decode_color(color), frame.color)
    assert np.array_equal(decode_depth(depth), frame.depth, equal_nan=True)
    assert (info.width, info.p[0]) == (672, frame.intrinsics.fx)
    assert poses.header.frame_id == color.header.frame_id == "camera_color_optical_frame"
    assert decode_color(overlay).shape == frame.color.shape
    wait_until(lambda: markers and {"targets", "axes"} <= {m.ns for m in markers[-1].markers})


def test_the_viewer_layouts_show_topics_that_exist(peer, start):
    start(StillCamera())
    rviz = yaml.safe_load(resource_path("config/tea_perception.rviz").read_text())
    displays = rviz["Visualization Manager"]["Displays"]
    panels = json.loads(resource_path("config/foxglove.json").read_text())["configById"]
    topics = {f"/{display['Topic']['Value']}" for display in displays if "Topic" in display}
    assert topics == {
        *panels["3D!targets"]["topics"],
        *panels["Image!overlay"]["imageMode"].values(),
    }
    wait_until(lambda: all(peer.node.count_publishers(peer.namespace + name) for name in topics))


def test_nothing_is_built_without_a_subscriber(peer, start, monkeypatch):
    from tea_perception.ros import camera_outputs, outputs

    built = []
    monkeypatch.setattr(camera_outputs, "image_message", built.append)
    monkeypatch.setattr(outputs, "draw_overlay", lambda *_: built.append("overlay"))
    monkeypatch.setattr(outputs.messages, "target_markers", lambda *_: built.append("markers"))
    start(StillCamera())
    assert "internal_error" not in str(peer.status("picking", " targets"))
    assert not built


def test_two_arms_get_different_shoots_and_a_picked_one_returns_only_after_reset(peer, start):
    arrays = peer.listen(PoseArray, "picking_poses")
    left, right = (peer.listen(PoseArray, f"{arm}/next_pick") for arm in ("left", "right"))
    picked = peer.publisher(PoseArray, "left/picked")
    start(StillCamera(), arms=["left", "right"])
    offer, other = (wait_until(lambda ones=ones: with_poses(ones))[-1] for ones in (left, right))
    (position_m,) = positions_m(offer)
    assert len(other.poses) == 1
    assert not is_offered(position_m, other)

    wait_until(picked.get_subscription_count)
    picked.publish(offer)
    wait_until(lambda: arrays[-1].poses and not is_offered(position_m, arrays[-1]))
    wait_until(lambda: left[-1].poses and not is_offered(position_m, left[-1]))
    assert peer.status("picking", " targets")[2]["picked"] == "1"

    assert peer.call(Trigger, "reset").success
    wait_until(lambda: is_offered(position_m, arrays[-1]))


def test_the_example_client_approaches_from_the_side_and_never_cuts_twice(peer, start):
    from tea_perception.ros.arm_client import STAND_OFF_M, ArmClient

    class Arm:
        def __init__(self):
            self.goals_m, self.cuts_m = [], []

        def move_to(self, goal, straight):
            self.goals_m.append(positions_m(PoseArray(poses=[goal.pose]))[0])
            return True

        def cut(self):
            self.cuts_m.append(self.goals_m[-1])
            return True

    arm = Arm()
    client = ArmClient(peer.node, arm)
    start(StillCamera())
    wait_until(lambda: len(arm.cuts_m) == 6, client.pick_one, period_s=0)
    pre_grasp_m, cut_m, retreat_m = arm.goals_m[-3:]
    assert np.linalg.norm(pre_grasp_m - cut_m) == pytest.approx(STAND_OFF_M)
    assert np.linalg.norm(pre_grasp_m) < np.linalg.norm(cut_m)
    assert np.array_equal(retreat_m, pre_grasp_m)
    assert not cKDTree(arm.cuts_m).query_pairs(0.005)


def test_the_watchdog_tells_blind_from_nothing_to_pick_while_ros_time_stands_still(peer, start):
    arrays = peer.listen(PoseArray, "picking_poses")
    camera = StillCamera()
    start(camera, arguments=["-p", "use_sim_time:=true"], min_score=0.99)
    level, _, values = peer.status("picking", "Nothing to pick")
    assert level == 0
    assert {"rate_hz", "dropped", "capture_to_pose_ms", "tf", "grade.bud"} <= values.keys()
    assert float(values["valid_depth_share"]) > 0.5
    assert peer.status("detection")[2]["provider"] == "cpu"
    assert wait_until(lambda: arrays)
    assert not with_poses(arrays)

    camera.covered = True
    assert peer.status("picking", "Blind")[0] == 2
    heard = len(arrays)
    peer.status("picking", "Blind")
    assert len(arrays) == heard
    camera.covered = False
    assert peer.status("picking", "Nothing to pick")[0] == 0


def test_camera_numbers_never_carry_the_name_of_an_unreachable_frame(peer, start):
    arrays = peer.listen(PoseArray, "picking_poses")
    start(StillCamera(), target_frame="tool0")
    message = peer.status("picking", "Blind: There is no transform")[1]
    assert "'camera_color_optical_frame' to 'tool0'" in message
    assert not arrays
