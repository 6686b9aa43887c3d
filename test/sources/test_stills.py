import cv2
import numpy as np
import pytest
from support.sources import CAMERA, numbers, read, shifted

from tea_perception.errors import InputError
from tea_perception.images.photos import write_image
from tea_perception.sources.camera_info_file import read_camera_info
from tea_perception.sources.mount import Mount, read_mount, write_mount

INFO = """image_width: 64
image_height: 48
camera_matrix:
  rows: 3
  cols: 3
  data: [60.0, 0.0, 31.5, 0.0, 60.0, 23.5, 0.0, 0.0, 1.0]
"""
ECHOED = (
    "header: {frame_id: a}\nheight: 48\nwidth: 64\nd: []\nk: [60,0,31.5,0,60,23.5,0,0,1]\n---\n"
)
MOUNT = (
    "parent_frame: a\nchild_frame: b\ntranslation_m: [1, 0, 2e-1]\nrotation_xyzw: [0, 0, 0, 1]\n"
)


def still(folder, number=0, names=("color.png", "depth.png", "camera_info.yaml")):
    folder.mkdir(exist_ok=True)
    write_image(folder / names[0], np.full((48, 64, 3), number, np.uint8))
    write_image(folder / names[1], np.full((48, 64), 400 + number, np.uint16))
    for name in names[2:]:
        (folder / name).write_text(INFO)
    return folder


def saved(tmp_path, text):
    (tmp_path / "a.yaml").write_bytes(text.encode())
    return tmp_path / "a.yaml"


def test_a_stills_folder_under_any_name(tmp_path):
    folder = still(tmp_path / "茶 园", 5, ("Color.PNG", "DEPTH.PNG", "camera_info.YML"))
    items, _ = read(folder)
    assert numbers(items) == [5]
    assert items[0].intrinsics == CAMERA


def test_a_folder_of_stills_shares_its_camera_info_and_skips_a_bad_one(tmp_path):
    (tmp_path / "camera_info.yaml").write_text(INFO)
    for number in (1, 2, 10, 11):
        still(tmp_path / str(number), number, ("color.png", "depth.png"))
    (tmp_path / "2" / "depth.png").unlink()
    items, _ = read(tmp_path)
    assert numbers(items) == [1, "bad_still", 10, 11]
    assert "no depth.png" in str(items[1])
    assert numbers(read(tmp_path, start_s=0.2, every=2)[0]) == [10]


def test_eight_bit_depth_is_refused(tmp_path):
    write_image(still(tmp_path) / "depth.png", np.ones((48, 64), np.uint8))
    with pytest.raises(InputError, match=r"depth\.png is a picture"):
        read(tmp_path)


def test_stills_reach_a_target_frame_only_through_a_mount(tmp_path):
    with pytest.raises(InputError, match=r"to 'base_link'.*mount=FILE"):
        read(still(tmp_path), target_frame="base_link")
    write_mount(tmp_path / "m.yaml", Mount("base_link", "eye_optical", shifted(1, 2, 3)), mm=0.4)
    (frame,), _ = read(tmp_path, target_frame="base_link", mount=str(tmp_path / "m.yaml"))
    np.testing.assert_allclose(frame.pose.target_from_camera, shifted(1, 2, 3), atol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + INFO.replace("\n", "\r\n"),
        "---\n# 左目\n" + INFO.replace(".0", ""),
        INFO.replace("60.0", "6e1").replace("64", "64.0").replace("48", "'48'"),
        ECHOED * 2,
        ECHOED.replace("k:", "K:"),
        ECHOED.replace("[60,0,31.5,0,60,23.5,0,0,1]", "[[60,0,31.5],[0,60,23.5],[0,0,1]]"),
    ],
)
def test_camera_info_as_people_save_it(tmp_path, text):
    assert read_camera_info(saved(tmp_path, text)).rectified == CAMERA


def test_camera_info_from_opencv(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "a.yaml"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 64)
    storage.write("image_height", 48)
    storage.write("camera_matrix", CAMERA.matrix)
    storage.write("distortion_coefficients", np.array([[0.1, 0, 0, 0, 0]]))
    storage.release()
    lens = read_camera_info(tmp_path / "a.yaml")
    assert (lens.raw, lens.distortion) == (CAMERA, (0.1, 0, 0, 0, 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no camera info"),
        (INFO.replace("31.5", "31,5"), "camera_matrix .* not 9 numbers"),
        (INFO.replace("image_width: 64", ""), "lacks image_width"),
        (INFO.replace("60.0", "0"), "uncalibrated"),
    ],
)
def test_bad_camera_info_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_camera_info(saved(tmp_path, text))


def test_a_typed_mount_file(tmp_path):
    np.testing.assert_allclose(
        read_mount(saved(tmp_path, MOUNT)).parent_from_child, shifted(1, 0.2)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MOUNT + "format_version: 2", "format version 2"),
        (MOUNT.replace("0, 0, 0, 1", "0, 0, 90, 0"), "unit quaternion"),
        (MOUNT.replace("2e-1", "0,2"), "not 3 numbers"),
        ("- a", "lacks parent_frame"),
    ],
)
def test_a_bad_mount_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_mount(saved(tmp_path, text))
