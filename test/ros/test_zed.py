"""`live` on a double of the ZED SDK."""

import os
import signal

import numpy as np
import psutil
import pytest
from support.ros import COMMAND, PATIENCE_S, positions_m, process, scene, wait_until, with_poses
from support.zed_double import DOUBLE_PATH

from tea_perception.sources.mount import Mount, write_mount

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseArray


@pytest.mark.parametrize(
    ("version", "ending"), [("5.2.1", signal.SIGINT), ("4.2.2", signal.SIGTERM)]
)
def test_a_mounted_camera_survives_a_pulled_cable_and_closes_on_a_signal(
    peer, ideal_model, tmp_path, version, ending
):
    row, frame, _ = scene()
    lens = frame.intrinsics
    intrinsics = lens.fx, lens.fy, lens.cx, lens.cy
    np.savez(tmp_path / "scene", color=frame.color, depth_m=frame.depth, intrinsics=intrinsics)
    optical_frame = f"{peer.namespace[1:]}_camera_color_optical_frame"
    write_mount(tmp_path / "mount.yaml", Mount("base_link", optical_frame, row.base_from_camera))
    unplugged, calls = tmp_path / "unplugged", tmp_path / "calls"
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(DOUBLE_PATH), os.environ.get("PYTHONPATH", "")]),
        "ZED_DOUBLE_VERSION": version,
        "ZED_DOUBLE_SCENE": str(tmp_path / "scene.npz"),
        "ZED_DOUBLE_UNPLUGGED": str(unplugged),
        "ZED_DOUBLE_LOG": str(calls),
    }
    options = ["--namespace", peer.namespace, "--model", ideal_model, "--target-frame", "base_link"]
    options += ["--set", "zed_resolution=VGA", "--set", f"mount={tmp_path / 'mount.yaml'}"]
    arrays = peer.listen(PoseArray, "picking_poses")

    with process(tmp_path / "log", *COMMAND, "live", *options, env=env) as live:
        first_m = positions_m(wait_until(lambda: with_poses(arrays))[0])
        gaps_m = np.linalg.norm(first_m[:, None] - row.canopy.shoots(-1, 2).cut_m, axis=2)
        assert np.median(gaps_m.min(1)) < 0.004
        children = psutil.Process(live.pid).children()
        assert bool(children) == version.startswith("4")
        assert peer.set_parameter("zed_camera", "zed_exposure", 20).successful

        unplugged.touch()
        assert peer.status("zed_camera", "Blind: The ZED camera gives no frame")[0] == 2
        arrays.clear()
        unplugged.unlink()
        wait_until(lambda: with_poses(arrays))

        live.send_signal(ending)
        assert live.wait(PATIENCE_S) == 0
    assert calls.read_text().splitlines()[-1].startswith("close")
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert not psutil.wait_procs(children, PATIENCE_S)[1]
