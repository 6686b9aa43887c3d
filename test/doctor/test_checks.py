import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support.tiny_models import red_finder
from support.zed_double import zed_double
from typer.testing import CliRunner

from tea_perception.cli.main import app
from tea_perception.detection import gpu
from tea_perception.doctor import transport
from tea_perception.doctor.topics import Stream, check_streams
from tea_perception.doctor.transport import check_dds
from tea_perception.frame import Intrinsics
from tea_perception.images.codec import image_fields
from tea_perception.settings import Settings
from tea_perception.sources.bag_writing import header, make
from tea_perception.sources.camera_info import camera_info_fields
from tea_perception.sources.zed import ZedSource


@pytest.fixture
def doctor(tmp_path):
    model = red_finder(tmp_path / "m.onnx")

    def run(*arguments):
        common = ["doctor", "--json", "--model", model, "--set", "zed_resolution=VGA"]
        result = CliRunner().invoke(app, [*common, *arguments])
        checks = [json.loads(line) for line in result.stdout.splitlines()]
        assert result.exit_code == (2 if any(x["status"] == "fail" for x in checks) else 0)
        return {check["name"]: f"{check['status']}: {check['sentence']}" for check in checks}

    return run


def test_a_healthy_camera_passes_and_is_left_closed_and_unrecorded(doctor, tmp_path):
    with zed_double() as sl:
        checks = doctor("--set", f"zed_record={tmp_path / 'svo'}/a")
        assert not sl.rig.open_cameras
    assert checks["sdk"] == "ok: ZED SDK 5.2.1"
    assert checks["camera"].startswith("ok: 672 x 376")
    assert checks["depth"] == "ok: 100% of the image, at a median of 0.30 m"
    assert not (tmp_path / "svo").exists()


def test_a_camera_that_is_absent_busy_or_blind(doctor):
    with zed_double() as sl:
        assert doctor("--set", "zed_min_depth_m=1")["depth"].startswith("warn: Only 0%")
        ZedSource(Settings(zed_resolution="VGA"))
        assert doctor()["camera"].startswith("warn: Another program")
        sl.rig.unplugged = True
        assert "plug the camera into a USB 3 port" in doctor()["camera"]


def test_a_missing_sdk_or_ros_fails_only_the_source_that_needs_it(doctor, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyzed", None)
    monkeypatch.setitem(sys.modules, "rclpy", None)
    assert doctor()["sdk"].startswith("fail")
    assert not any(line.startswith("fail") for line in doctor("--source", "sim").values())
    assert doctor("--source", "topics")["ros"].startswith("fail: There is no ROS 2")


def test_one_fault_does_not_hide_the_next(doctor):
    checks = doctor("--model", "no.onnx", "--source", "no.mcap", "--set", "mount=no.yaml")
    for name, file in (("model", "no.onnx"), ("recording", "no.mcap"), ("mount", "no.yaml")):
        assert checks[name].startswith("fail")
        assert file in checks[name]


def test_the_provider_in_use_is_named(doctor, monkeypatch):
    monkeypatch.setattr(gpu, "gpu_name", lambda: None)
    assert doctor("--source", "sim")["provider"].startswith("ok: cpu")
    assert doctor("--source", "sim", "--set", "provider=cuda")["provider"].startswith("fail")


@pytest.mark.parametrize(
    ("name", "packages"),
    [
        ("onnxruntime", ["onnxruntime", "onnxruntime_gpu"]),
        ("opencv", ["opencv_python", "opencv_python_headless"]),
    ],
)
def test_a_doubled_install_is_found(doctor, tmp_path, monkeypatch, name, packages):
    for package in packages:
        (tmp_path / f"{package}-1.0.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    remedy = "pip uninstall " + " ".join(packages).replace("_", "-")
    assert remedy in doctor("--source", "sim")[name]


def test_dds_settings(tmp_path, monkeypatch):
    def verdict(free=2**30, **environ):
        monkeypatch.setattr(transport.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
        check = check_dds(environ)
        return f"{check.status}: {check.sentence}"

    own, limit = tmp_path / "own.xml", tmp_path / "rmem_max"
    own.write_text("<profiles><segment_size>524288</segment_size></profiles>")
    limit.write_text("212992\n")
    monkeypatch.setattr(transport, "_RECEIVE_LIMIT", limit)
    monkeypatch.setattr(transport, "_SHARED_MEMORY", tmp_path)
    assert verdict() == "ok: rmw_fastrtps_cpp on domain 0"
    assert verdict(ROS_DOMAIN_ID="300").startswith("fail: ROS_DOMAIN_ID")
    assert verdict(FASTRTPS_DEFAULT_PROFILES_FILE="absent.xml").startswith("fail: FASTRTPS")
    assert "no shared-memory segment" in verdict(FASTRTPS_DEFAULT_PROFILES_FILE=str(own))
    assert "also set FASTRTPS" in verdict(FASTDDS_DEFAULT_PROFILES_FILE=str(own))
    assert "--ipc=host" in verdict(free=2**26)
    assert "rmem_max" in verdict(RMW_IMPLEMENTATION="rmw_cyclonedds_cpp")


def judged(period_ms=100, skew_ms=0, age_s=0.05, reliable=(True,), depth_frame="eye", **changes):
    streams = [Stream(name, list(reliable)) for name in ("/color", "/depth", "/camera_info")]
    color = image_fields(np.zeros((12, 16, 3), np.uint8)) | changes.get("color", {})
    depth = image_fields(np.full((12, 16), 450, np.uint16))
    info = camera_info_fields(Intrinsics(16, 12, 20, 20, 8, 6)) | changes.get("info", {})
    for index in range(changes.get("frames", 3)):
        stamp_ns = 10**10 + index * period_ms * 10**6
        late = header(stamp_ns + skew_ms * 10**6, depth_frame)
        messages = [
            make("sensor_msgs/msg/Image", header=header(stamp_ns, "eye"), **color),
            make("sensor_msgs/msg/Image", header=late, **depth),
            make("sensor_msgs/msg/CameraInfo", header=header(stamp_ns, "eye"), **info),
        ]
        for stream, message in zip(streams, messages, strict=True):
            stream.hear(message, stamp_ns + int(age_s * 1e9))
    return list(check_streams(Settings(), *streams))


def test_healthy_topics_pass_every_check():
    names = ["topics", "qos", "stamps", "encodings", "intrinsics", "depth"]
    assert [(check.name, check.status) for check in judged()] == [(name, "ok") for name in names]


@pytest.mark.parametrize(
    ("fault", "name", "status", "words"),
    [
        ({"frames": 0}, "topics", "fail", "Nothing arrives on /color"),
        ({"reliable": [False]}, "qos", "warn", "Best effort"),
        ({"reliable": [True, True]}, "qos", "fail", "2 publishers"),
        ({"period_ms": 0}, "stamps", "fail", "repeated"),
        ({"skew_ms": 30}, "stamps", "fail", "30 ms apart"),
        ({"age_s": -5}, "stamps", "warn", "5.0 s ahead"),
        ({"color": {"encoding": "odd"}}, "encodings", "fail", "odd"),
        ({"info": {"k": np.zeros(9), "p": np.zeros(12)}}, "intrinsics", "fail", "uncalibrated"),
        ({"info": {"width": 20}}, "intrinsics", "fail", "20 x 12"),
        ({"depth_frame": "infrared"}, "depth", "fail", "infrared"),
    ],
)
def test_each_fault_of_a_topic_is_named_by_its_own_check(fault, name, status, words):
    (check,) = [check for check in judged(**fault) if check.status != "ok"]
    assert (check.name, check.status) == (name, status)
    assert words in check.sentence
