"""One scene, recorded in many ways, through the whole pipeline."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.sources import (
    START_NS,
    compressed,
    compressed_depth,
    encoded,
    image,
    info,
    read,
    stamp,
    write_mcap,
)

from tea_perception.errors import InputError
from tea_perception.frame import OPTICAL_FRAME
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow
from tea_perception.sources.bag_writing import COLOR_TOPIC, DEPTH_TOPIC, INFO_TOPIC, make


class Scene:
    def __init__(self):
        settings = Settings(sim_resolution="VGA", sim_depth_noise=False, sim_distance_m=0.3)
        self.frame, truth = SimulatedRow(settings).capture(0)
        self.detections, self.camera = truth.detections(0.9), self.frame.intrinsics
        self.color, self.metres = self.frame.color[..., :3], self.frame.depth.astype(np.float32)
        self.millimetres = np.where(self.metres < 9, self.metres * 1000, 0).round().astype("u2")
        self.picks = self.result(self.frame).picks

    def result(self, frame):
        return Pipeline(Settings(), detect=lambda _: self.detections).process(frame)

    def errors_mm(self, frame):
        """Shoot by shoot. Altered depth may tip a borderline shoot into rejection."""
        picks = self.result(frame).picks
        old, new = np.nonzero((self.picks.boxes_xyxy[:, None] == picks.boxes_xyxy).all(-1))
        assert len(old) >= max(5, 0.85 * len(self.picks))
        return np.linalg.norm(self.picks.positions_m[old] - picks.positions_m[new], axis=1) * 1000


@pytest.fixture(scope="module")
def scene():
    return Scene()


@pytest.fixture
def replayed(scene, tmp_path):
    def replay(color=None, depth=None, camera_info=None, topics=(COLOR_TOPIC, DEPTH_TOPIC)):
        messages = (
            camera_info or info(scene.camera),
            color or image(scene.color),
            depth or image(scene.metres),
        )
        entries = zip((INFO_TOPIC, *topics), [START_NS] * 3, messages, strict=True)
        return read(write_mcap(tmp_path / "a.mcap", entries))[0][0]

    return replay


@pytest.mark.parametrize("encoding", ["32FC1", "16UC1", "mono16"])
def test_depth_units_come_from_the_encoding(scene, replayed, encoding):
    depth = image(scene.metres if encoding == "32FC1" else scene.millimetres, encoding=encoding)
    assert scene.errors_mm(replayed(depth=depth)).max() < 0.01


def test_invalid_depth_stays_invalid(scene, replayed):
    depth = scene.metres.copy()
    depth[::5, ::3], depth[1::5, ::3], depth[2::5, ::3] = np.nan, np.inf, -np.inf
    assert np.median(scene.errors_mm(replayed(depth=image(depth)))) < 1
    result = scene.result(replayed(depth=image(np.full_like(depth, -np.inf))))
    assert not len(result.picks)
    assert "no_depth" in result.rejected.reasons


def test_depth_at_half_size_gives_the_same_poses(scene, replayed):
    # Halving loses some thin stems, so the full-size image gets the same information.
    half = scene.metres[::2, ::2]
    small, full = (
        scene.result(replayed(depth=image(depth))).picks.positions_m
        for depth in (half, half.repeat(2, 0).repeat(2, 1))
    )
    assert len(full) >= 5
    np.testing.assert_allclose(small, full, atol=1e-3)


def test_depth_in_another_frame_is_refused_naming_both(scene, replayed):
    with pytest.raises(InputError, match=f"'depth_optical'.*'{OPTICAL_FRAME}'"):
        replayed(depth=image(scene.metres, frame_id="depth_optical"))


def test_all_zero_camera_info_is_named(scene, replayed):
    assert replayed(camera_info=make("sensor_msgs/msg/CameraInfo")).reason == "uncalibrated"
    sized = info(scene.camera, k=np.zeros(9), p=np.zeros(12))
    assert "uncalibrated" in str(replayed(camera_info=sized))


def test_camera_info_of_another_size_is_reconciled_or_refused(scene, replayed):
    doubled = scene.camera.resized(2 * 672, 2 * 376)
    assert scene.errors_mm(replayed(camera_info=info(doubled))).max() < 1e-3
    other_mode = scene.camera.resized(1008, 564)
    assert replayed(camera_info=info(other_mode)).reason == "size_mismatch"


def test_binning_and_region_of_interest(scene, replayed):
    c = scene.camera
    sensor = replace(c, width=2000, height=1000, fx=2 * c.fx, fy=2 * c.fy)
    sensor = replace(sensor, cx=2 * c.cx + 100, cy=2 * c.cy + 40)
    area = {"x_offset": 100, "y_offset": 40, "width": 2 * c.width, "height": 2 * c.height}
    roi = make("sensor_msgs/msg/RegionOfInterest", **area)
    frame = replayed(camera_info=info(sensor, binning_x=2, binning_y=2, roi=roi))
    assert scene.errors_mm(frame).max() < 1e-3


def test_a_rectified_image_uses_p_and_not_k(scene, replayed):
    stated = info(scene.camera, d=[-0.2, 0.1, 0, 0, 0], k=[500, 0, 300, 0, 500, 200, 0, 0, 1])
    assert scene.errors_mm(replayed(camera_info=stated)).max() == 0


@pytest.mark.parametrize("encoding", ["bgra8", "rgb8", "rgba8"])
def test_colour_encodings_give_the_same_picture(scene, replayed, encoding):
    conversion = getattr(cv2, f"COLOR_BGR2{encoding[:-1].upper()}")
    frame = replayed(image(cv2.cvtColor(scene.color, conversion), encoding=encoding))
    assert np.array_equal(frame.color[..., :3], scene.color)
    assert scene.errors_mm(frame).max() == 0


@pytest.mark.parametrize("model", ["plumb_bob", "equidistant"])
@pytest.mark.parametrize("depth_is_raw", [False, True])
def test_unrectified_images_are_undistorted(scene, replayed, model, depth_is_raw):
    terms, matrix = np.array([0.15, 0.02, 0.001, -0.001]), scene.camera.matrix
    grid = np.dstack(np.meshgrid(np.arange(672.0), np.arange(376.0))).reshape(-1, 1, 2)
    terms[0] += 0.35 * (model == "equidistant")
    undistort = (cv2.fisheye if model == "equidistant" else cv2).undistortPoints
    seen = undistort(grid, matrix, terms, P=matrix).reshape(376, 672, 2).astype(np.float32)
    color = cv2.remap(scene.color, seen, None, cv2.INTER_CUBIC)
    depth = cv2.remap(scene.metres, seen, None, cv2.INTER_NEAREST) if depth_is_raw else scene.metres
    depth_topic = "/camera/aligned_depth_to_color/image_raw" if depth_is_raw else DEPTH_TOPIC
    lens = info(scene.camera, d=terms, distortion_model=model)
    frame = replayed(image(color), image(depth), lens, ("/camera/color/image_raw", depth_topic))

    def difference(pixels):
        return np.abs(pixels.astype(int) - scene.color)[60:-60, 100:-100].mean()

    assert difference(frame.color) < difference(color) / 3
    assert np.median(scene.errors_mm(frame)) < 1


@pytest.mark.parametrize(("codec", "unit"), [("png", "metres"), ("rvl", "millimetres")])
def test_compressed_topics_alone_with_one_payload_cut_short(scene, tmp_path, codec, unit):
    entries, whole = [], compressed_depth(getattr(scene, unit), codec)
    picture = encoded(".png", scene.color)
    for n in range(3):
        depth = compressed(whole.format, whole.data[: 9000 if n == 1 else None], stamp(n))
        color = compressed("rgb8; png compressed bgr8", picture, stamp(n))
        entries += [
            (INFO_TOPIC, stamp(n), info(scene.camera, stamp(n))),
            (f"{COLOR_TOPIC}/compressed", stamp(n), color),
            (f"{DEPTH_TOPIC}/compressedDepth", stamp(n), depth),
        ]
    (first, bad, last), source = read(write_mcap(tmp_path / "a.mcap", entries))
    assert bad.reason == "bad_image"
    assert max(scene.errors_mm(first).max(), scene.errors_mm(last).max()) < 1
    assert ("0.15 m" in " ".join(source.notices)) == (unit == "metres")
