"""The package as an integrator meets it: colcon, launch files and the ros2 command."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.ros import (
    COMMAND,
    PATIENCE_S,
    STANDING,
    ForeignCamera,
    assignments,
    needs_full_ros,
    positions_m,
    process,
    stamp_ns,
    wait_until,
    with_poses,
)
from support.zed_double import DOUBLE_PATH

from tea_perception.geometry import transform_from
from tea_perception.inputs import open_source
from tea_perception.settings import Settings
from tea_perception.settings.loading import load_settings
from tea_perception.simulation.bag_writer import write_row
from tea_perception.simulation.row import SimulatedRow
from tea_perception.sources.mount import Mount, write_mount

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseArray

pytestmark = needs_full_ros
CHECKOUT = Path(__file__).resolve().parents[2]
FRAMES = {"target_frame": "base_link", "tracking_frame": "odom"}


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sourced(workspace, *command):
    return "bash", "-c", 'source "$0/install/local_setup.bash" && exec "$@"', workspace, *command


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "build", "install", "log", "runs")
    shutil.copytree(CHECKOUT, workspace / "src/tea_perception", ignore=unwanted)
    run("colcon", "build", cwd=workspace)
    return workspace


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bag")
    write_row(SimulatedRow(Settings(sim_resolution="VGA")), folder, 8)
    return folder


@pytest.fixture
def launch(peer, workspace, tmp_path):
    def launch(name, **arguments):
        arguments = {"namespace": peer.namespace, "threads": 1, "blind_after_s": 60, **arguments}
        words = [f"{name}:={str(x).lower() if x is True else x}" for name, x in arguments.items()]
        command = sourced(workspace, "ros2", "launch", "tea_perception", f"{name}.launch.py")
        return process(tmp_path / f"{name}.log", *command, *words)

    return launch


def test_colcon_test_runs_pytest(workspace):
    run("colcon", "test", "--pytest-args", "test/ros/test_environment.py", cwd=workspace)
    results = run("colcon", "test-result", cwd=workspace)
    assert " 0 errors, 0 failures" in results
    assert "Summary: 0 tests" not in results


def test_the_simulator_answers_the_ros2_command(peer, launch, workspace, ideal_model, tmp_path):
    shown = run(*sourced(workspace, "ros2", "launch", "tea_perception", "sim.launch.py", "-s"))
    assert "'split'" in shown
    assert "no description given" not in shown
    arrays = peer.listen(PoseArray, "picking_poses")
    with launch("sim", model=ideal_model, sim_rate_hz=5, **STANDING) as launched:
        wait_until(lambda: with_poses(arrays))
        topic = f"{peer.namespace}/picking_poses", "geometry_msgs/msg/PoseArray"
        assert "frame_id: base_link" in run(
            "ros2", "topic", "echo", "--no-daemon", "--once", *topic
        )
        setting = f"{peer.namespace}/detection", "min_score", "1.0"
        waiting = "--no-daemon", "--spin-time", "3"
        assert "successful" in run("ros2", "param", "set", *waiting, *setting)
        peer.status("picking", "Nothing to pick")
    assert launched.returncode == 0
    assert "process has finished cleanly" in (tmp_path / "sim.log").read_text()


def test_a_split_bag_gives_poses_in_its_own_frames_on_every_pass(peer, launch, bag):
    arrays = peer.listen(PoseArray, "picking_poses")
    with launch("bag", path=bag, loop=True, split=True, confirm_frames=2, input_size=672, **FRAMES):
        wait_until(lambda: with_poses(arrays) and int(peer.status("picking")[2]["resets"]) >= 3)
    array = with_poses(arrays)[0]
    assert array.header.frame_id == "base_link"
    assert np.all(abs(positions_m(array)[:, 2] - 0.7) < 0.25)


def test_a_camera_is_mounted_at_its_root_link_and_respawned(peer, launch, ideal_model, tmp_path):
    import psutil
    import tf2_ros
    from rclpy.time import Time

    mount, params = tmp_path / "mount.yaml", tmp_path / "my settings.yaml"
    write_mount(mount, Mount("tool0", "left_link", transform_from((0.1, 0, 0), (0, 0, 0, 1))))
    params.write_text("picking:\n  ros__parameters:\n    arms: [front]\n    grades: []\n")
    os.environ["PYTHONPATH"] = f"{DOUBLE_PATH}{os.pathsep}{os.environ['PYTHONPATH']}"
    offers, buffer = peer.listen(PoseArray, "front/next_pick"), tf2_ros.Buffer()
    listener = tf2_ros.TransformListener(buffer, peer.node)
    settings = {"zed_resolution": "VGA", "zed_name": "left", "target_frame": "tool0"}
    with launch("camera", mount=mount, params=params, model=ideal_model, **settings) as launched:
        assert wait_until(lambda: offers)[0].header.frame_id == "tool0"
        frames = "tool0", "left_color_optical_frame", Time()
        wait_until(lambda: buffer.can_transform(*frames))
        at = buffer.lookup_transform(*frames).transform.translation
        assert (at.x, at.y, at.z) == pytest.approx((0.1, 0.0315, 0.01325))

        (nodes,) = psutil.Process(launched.pid).children()
        nodes.kill()
        wait_until(lambda: not nodes.is_running())
        offers.clear()
        wait_until(lambda: len(offers) > 3)
    listener.unregister()


def test_one_process_split_and_replay_give_the_same_poses(peer, launch, bag, tmp_path):
    settings = {**FRAMES, "threads": 1, "tf_wait_s": 5}
    run(*COMMAND, "replay", bag, "--out", tmp_path / "run", "--samples", 1, *assignments(settings))
    lines = list(map(json.loads, (tmp_path / "run/picks.jsonl").read_text().splitlines()))
    assert lines[-1]["targets"]
    with closing(open_source(Settings(source=str(bag), target_frame="odom"))) as source:
        in_odom = list(source)
    with closing(open_source(Settings(source=str(bag), target_frame="base_link"))) as source:
        base_from_camera = next(iter(source)).pose.target_from_camera
    preset = load_settings(CHECKOUT / "config/presets/zed_wrapper.yaml")
    camera = ForeignCamera(peer, (preset.color_topic, preset.depth_topic, preset.info_topic))
    arrays = peer.listen(PoseArray, "picking_poses")

    def send(frame):
        odom_from_base = frame.pose.target_from_camera @ np.linalg.inv(base_from_camera)
        camera.send_tf(frame.stamp_ns, "odom", "base_link", odom_from_base)
        camera.send_tf(frame.stamp_ns, "base_link", frame.frame_id, base_from_camera)
        camera.send(frame)

    def answer_to(frame):
        return next((a for a in list(arrays) if stamp_ns(a) == frame.stamp_ns), None)

    for split in ("false", "true"):
        arrays.clear()
        with launch("topics", preset="zed_wrapper", split=split, **settings):
            # Later stamps open the connections; the jump back then resets the targets.
            warm_up = replace(in_odom[0], stamp_ns=in_odom[0].stamp_ns + 10**10)
            wait_until(lambda: arrays, lambda frame=warm_up: send(frame), period_s=0.5)
            warm_up = replace(warm_up, stamp_ns=warm_up.stamp_ns + 10**8)
            send(warm_up)
            wait_until(lambda frame=warm_up: answer_to(frame))
            for frame, line in zip(in_odom, lines, strict=True):
                send(frame)
                array = wait_until(lambda frame=frame: answer_to(frame))
                expected_m = np.reshape([each["position"] for each in line["targets"]], (-1, 3))
                assert positions_m(array) == pytest.approx(expected_m, abs=1e-5)


def test_a_misspelt_launch_argument_is_refused_by_name(launch, tmp_path):
    with launch("sim", target_fram="odom") as launched:
        assert launched.wait(PATIENCE_S) != 0
    assert "did you mean target_frame?" in (tmp_path / "sim.log").read_text()


@pytest.mark.parametrize("executable", ["zed_camera", "detection", "picking"])
def test_each_node_runs_alone_by_ros2_run_and_refuses_a_wrong_setting(workspace, executable):
    command = "ros2", "run", "tea_perception", executable, "--ros-args", "-p", "min_score:=3"
    done = subprocess.run(
        sourced(workspace, *command), capture_output=True, text=True, timeout=PATIENCE_S
    )
    assert done.returncode == 2
    assert "The setting min_score cannot be 3" in done.stderr
    assert "Traceback" not in done.stderr
