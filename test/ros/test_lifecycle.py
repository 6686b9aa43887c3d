import subprocess
import threading

import pytest
from support.ros import COMMAND, StillCamera, stamp_ns, wait_until, with_poses

from tea_perception.errors import InputError

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseArray
from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import DescribeParameters

NODES = ("picking", "detection", "zed_camera")


def test_an_illegal_request_and_a_missing_model_leave_the_node_alive(
    peer, start, ideal_model, capfd
):
    arrays = peer.listen(PoseArray, "picking_poses")
    start(StillCamera(), autostart=False, model="/nowhere/tea.onnx")
    assert not peer.change_state("detection", id=Transition.TRANSITION_ACTIVATE)
    assert not peer.change_state("detection", label="fly")
    assert not peer.change_state("detection", label="configure")
    assert peer.status("detection", "/nowhere/tea.onnx")[0] == 2
    log = capfd.readouterr().err
    assert "not possible while the node is unconfigured" in log
    assert "/nowhere/tea.onnx" in log

    assert peer.set_parameter("detection", "model", ideal_model).successful
    for node in NODES:
        assert peer.change_state(node, label="configure")
        assert peer.change_state(node, label="activate")
    assert wait_until(lambda: with_poses(arrays))


def test_deactivating_clears_the_targets_and_cycles_duplicate_nothing(peer, start):
    arrays = peer.listen(PoseArray, "picking_poses")
    start(StillCamera())
    threads = threading.active_count()
    for down, up in [(["deactivate"], ["activate"])] * 2 + [
        (["deactivate", "cleanup"], ["configure", "activate"])
    ]:
        wait_until(lambda: arrays and arrays[-1].poses)
        assert all(peer.change_state(node, label=label) for node in NODES for label in down)
        wait_until(lambda: not arrays[-1].poses)
        assert all(peer.change_state(node, label=label) for node in NODES for label in up)
    wait_until(lambda: arrays[-1].poses)
    stamps_ns = [stamp_ns(array) for array in list(arrays)]
    assert len(set(stamps_ns)) == len(stamps_ns)
    assert threading.active_count() == threads
    wait_until(lambda: peer.node.count_publishers("picking_poses") == 1)


def test_parameters_are_described_checked_and_live_where_declared(peer, start):
    arrays = peer.listen(PoseArray, "picking_poses")
    start(StillCamera(), arguments=["-p", "memory_s:=5", "-p", "grades:=[bud_one_leaf]"])
    (described,) = peer.call(
        DescribeParameters, "detection/describe_parameters", names=["min_score"]
    ).descriptors
    assert described.description
    assert described.floating_point_range[0].to_value == 1
    values = peer.status("picking", " targets")[2]
    assert values["grade.bud_one_leaf"] == values["targets"]

    assert not peer.set_parameter("detection", "min_score", 7).successful
    assert "'twig'" in peer.set_parameter("picking", "grades", ["twig"]).reason
    assert "while the node is configured" in peer.set_parameter("picking", "arms", ["a"]).reason
    assert not peer.set_parameter("picking", "min_score", 0.5).successful
    assert peer.set_parameter("detection", "min_score", 1).successful
    assert peer.status("detection", "0 shoots")[2]["shoots"] == "0"
    assert peer.set_parameter("picking", "reach_box_m", [5, 5, 5, 6, 6, 6]).successful
    wait_until(lambda: not arrays[-1].poses)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [("min_scor:=0.5", "did you mean min_score"), ("settings_version:=2", "format version 2")],
)
def test_a_wrong_ros_parameter_is_refused_by_name(start, assignment, cause):
    with pytest.raises(InputError, match=cause):
        start(arguments=["-p", assignment])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--source", "sim", "--model", "absent.onnx"], "absent.onnx"),
        (["--source", "absent.mcap"], "absent.mcap"),
        (["--source", "sim", "--namespace", "two words"], "two words"),
    ],
)
def test_live_refuses_bad_input_with_status_2(options, cause):
    run = subprocess.run([*COMMAND, "live", *options], capture_output=True, text=True, timeout=60)
    (sentence,) = [line for line in run.stderr.splitlines() if not line.startswith("[INFO]")]
    assert run.returncode == 2
    assert cause in sentence
