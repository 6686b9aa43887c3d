import re
import subprocess

import pytest
from support.ros import COMMAND

pytest.importorskip("rclpy")


def demo(*options):
    command = [*COMMAND, "demo", "--set", "sim_resolution=VGA", *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_the_demo_picks_with_the_shipped_model_and_ends_by_itself():
    run = demo("--seconds", "2", "--set", "reach_box_m=[]")
    assert run.returncode == 0, run.stderr
    assert re.search(r"picking_poses: \d+ in base_link", run.stdout)
    assert run.stdout.count("arm/picked") >= 3
    assert "Second attempts at a picked shoot" in run.stdout
    assert "Traceback" not in run.stderr


def test_the_demo_fails_when_no_pose_arrives():
    run = demo("--seconds", "1", "--min-score", "1", "--set", "sim_rate_hz=5")
    assert run.returncode == 1
    assert "No pose arrived" in run.stderr
