import sys
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from support.zed_double import pyzed_from, zed_double

from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import OPTICAL_FRAME, Frame
from tea_perception.geometry import move_points, transform_from
from tea_perception.resources import resource_path
from tea_perception.settings import Settings
from tea_perception.settings.loading import load_settings
from tea_perception.sources import zed
from tea_perception.sources.mount import Mount, write_mount
from tea_perception.sources.zed import ZedSource
from tea_perception.sources.zed_sdk import import_sdk, sdk_holds_gil


@pytest.fixture(params=["4.0.8", "5.2.1"])
def sl(request, monkeypatch):
    monkeypatch.setattr(zed, "_RETRY_PAUSE_S", 0)
    with zed_double(request.param) as double:
        double.rig.paced = False
        yield double


def vga(**given):
    return Settings(zed_resolution="VGA", **given)


def take(source, count):
    return list(islice(source, count))


def outcomes(items):
    return [item.reason if isinstance(item, BadFrame) else "frame" for item in items]


def svo_of(tmp_path, *lines):
    path = tmp_path / "row.svo2"
    path.write_text("\n".join(map(str, lines)))
    return path


def test_a_slow_consumer_keeps_colour_and_metres_of_one_grab(sl):
    frames = take(ZedSource(vga()), 4)
    for number, frame in enumerate(frames, 1):
        assert (frame.color == number).all()
        assert np.allclose(frame.depth, 0.3 + number / 1000)
    assert (frames[0].frame_id, frames[0].intrinsics.fx) == (OPTICAL_FRAME, 350)


def test_an_outage_gives_no_stale_frame_and_ends_with_new_intrinsics(sl):
    faults = ["CORRUPTED_FRAME", "CAMERA_REBOOTING", "CAMERA_NOT_DETECTED"]
    source = ZedSource(vga(zed_exposure=20))
    sl.rig.grab_statuses, sl.rig.open_statuses = ["SUCCESS", *faults], ["CAMERA_NOT_DETECTED"]
    first, *lost, last = take(source, 6)
    assert outcomes(lost) == ["corrupt_frame", "camera_lost", "camera_lost", "camera_lost"]
    assert all(fault in str(item) for fault, item in zip(faults, lost, strict=False))
    assert last.color[0, 0, 0] == 3
    assert last.intrinsics.fx == first.intrinsics.fx + 1
    assert len(sl.rig.open_cameras) == 1
    assert sl.rig.cameras[-1].init.open_timeout_sec == 0


def test_the_sdks_own_recovery_refreshes_intrinsics_and_exposure(sl):
    sl.rig.grab_statuses = ["SUCCESS", "CAMERA_REBOOTING"]
    before, _, after = take(ZedSource(vga(zed_exposure=20)), 3)
    assert after.intrinsics.fx == before.intrinsics.fx + 1
    assert (len(sl.rig.cameras), sl.rig.controls["EXPOSURE"]) == (1, 20)


def test_a_long_outage_ends_with_the_same_camera_only(sl):
    frames = iter(ZedSource(vga()))
    sl.rig.unplugged = True
    assert set(outcomes(take(frames, 80))) == {"camera_lost"}
    sl.rig.unplugged, sl.rig.serial = False, sl.rig.serial + 1
    assert set(outcomes(take(frames, 3))) == {"camera_lost"}
    sl.rig.serial -= 1
    assert isinstance(next(frames), Frame)


def test_every_status_gives_a_fresh_frame_or_is_named_and_survived(sl):
    frames = iter(ZedSource(vga()))
    for code in sl.ERROR_CODE:
        sl.rig.grab_statuses = [code.name]
        item, following = take(frames, 2)
        if code.value == 0 or code.value < sl.ERROR_CODE.CORRUPTED_FRAME.value:
            assert item.color[0, 0, 0] == sl.rig.grabs - 1
        else:
            assert isinstance(item, BadFrame)
            assert code.name in str(item)
        assert isinstance(following, Frame)
    sl.rig.grab_statuses = ["99"]
    assert outcomes(take(frames, 2)) == ["camera_lost", "frame"]


def test_a_warning_is_noticed_once(sl):
    sl.rig.grab_statuses = ["POTENTIAL_CALIBRATION_ISSUE"] * 3
    source = ZedSource(vga())
    take(source, 3)
    assert len(source.notices) == 1
    assert "clean the lenses" in source.notices[0]


def test_frames_with_no_time_or_a_repeated_one_are_refused(sl):
    frames = iter(ZedSource(vga()))
    seen = []
    for sl.rig.frozen_clock in (True, False, True):
        seen.append(next(frames))
    assert outcomes(seen) == ["no_stamp", "frame", "stale_frame"]


def test_a_camera_that_will_not_open_gets_its_remedy(sl):
    with pytest.raises(InputError, match=r"CAMERA_NOT_DETECTED.*check zed_serial"):
        ZedSource(vga(zed_serial=7))
    with closing(ZedSource(vga())), pytest.raises(InputError, match="close the other program"):
        ZedSource(vga())
    assert not sl.rig.open_cameras


def test_the_papers_preset_reaches_the_sdk(sl):
    (frame,) = take(ZedSource(load_settings(resource_path("config/presets/zed_paper.yaml"))), 1)
    init, runtime = sl.rig.cameras[0].init, sl.rig.cameras[0].runtime
    assert frame.color.shape == (1080, 1920, 4)
    assert (init.camera_fps, init.depth_mode.name, runtime.enable_fill_mode) == (15, "ULTRA", True)
    assert (init.camera_image_flip.name, init.depth_stabilization) == ("OFF", 0)


def test_live_settings_apply_and_what_another_program_left_is_undone(sl):
    sl.rig.controls.update(AEC_AGC=0, HUE=9)
    source = ZedSource(vga())
    assert (sl.rig.controls["AEC_AGC"], sl.rig.controls["HUE"]) == (1, 0)
    source.apply(vga(zed_exposure=30, zed_white_balance_k=5000, zed_confidence=50))
    take(source, 1)
    expected = {"EXPOSURE": 30, "AEC_AGC": 0, "WHITEBALANCE_TEMPERATURE": 5000}
    assert expected.items() <= sl.rig.controls.items()
    assert sl.rig.cameras[0].runtime.confidence_threshold == 50


def test_what_differs_between_sdk_4_and_5():
    with zed_double("4.2.2"):
        assert sdk_holds_gil()
        with pytest.raises(InputError, match=r"4.2.2 lacks the depth mode NEURAL_LIGHT"):
            ZedSource(vga(zed_depth_mode="NEURAL_LIGHT"))
    with zed_double("5.0.7"):
        assert not sdk_holds_gil()
    with zed_double("3.8.2"), pytest.raises(InputError, match="too old"):
        import_sdk()


def test_recording_never_overwrites_and_goes_on_after_an_outage(sl, tmp_path):
    suffix = ".svo" if sl.Camera.get_sdk_version() == "4.0.8" else ".svo2"
    precious = tmp_path / f"row{suffix}"
    precious.write_text("yesterday")
    sl.rig.grab_statuses = ["SUCCESS", "CAMERA_NOT_DETECTED"]
    with closing(ZedSource(vga(zed_record=str(precious)))) as source:
        first, _, second = take(source, 3)
    assert precious.read_text() == "yesterday"
    for name, frame in (("row_2", first), ("row_3", second)):
        with closing(ZedSource(vga(), tmp_path / (name + suffix))) as playback:
            assert [each.stamp_ns for each in playback] == [frame.stamp_ns]


def test_a_recording_that_cannot_start_leaves_nothing_behind(sl, tmp_path):
    sl.rig.recording_status = "SVO_UNSUPPORTED_COMPRESSION"
    with pytest.raises(InputError, match="zed_record_codec LOSSLESS"):
        ZedSource(vga(zed_record=str(tmp_path), zed_record_codec="H265"))
    assert not list(tmp_path.iterdir())
    assert not sl.rig.open_cameras


def test_a_full_disk_is_noticed_and_frames_go_on(sl, tmp_path):
    source = ZedSource(vga(zed_record=str(tmp_path)))
    sl.rig.disk_full = True
    assert outcomes(take(source, 2)) == ["frame", "frame"]
    assert "not being recorded" in source.notices[-1]


def test_an_svo_plays_again_with_capture_times(sl, tmp_path):
    svo = svo_of(tmp_path, 10**9, "CORRUPTED_FRAME", 2 * 10**9)
    source = ZedSource(vga(capture_delay_s=0.1), svo)
    assert (source.is_live, source.expected_count) == (False, 3)
    for _ in range(2):
        first, bad, last = source
        assert (first.stamp_ns, last.stamp_ns) == (900_000_000, 1_900_000_000)
        assert bad.reason == "corrupt_frame"


def test_an_svo_with_a_damaged_end_stops_and_says_so(sl, tmp_path):
    source = ZedSource(vga(), svo_of(tmp_path, 5, "FAILURE"))
    assert outcomes(source) == ["frame", "corrupt_frame"]
    assert "its end could not be read" in source.notices[0]
    with pytest.raises(InputError, match="INVALID_SVO_FILE"):
        ZedSource(vga(), svo_of(tmp_path, "not an svo"))


@pytest.mark.parametrize(
    ("child", "ahead_m"), [("camera_link", [2, 0.0315, 1.01325]), (OPTICAL_FRAME, [1, 0, 2])]
)
def test_an_svo_takes_its_pose_from_the_mount(sl, tmp_path, child, ahead_m):
    mount, svo = tmp_path / "mount.yaml", svo_of(tmp_path, 5)
    write_mount(mount, Mount("base_link", child, transform_from((1, 0, 1), (0, 0, 0, 1))))
    with closing(ZedSource(vga(mount=str(mount), target_frame="base_link"), svo)) as source:
        (frame,) = source
    assert move_points(frame.pose.target_from_camera, np.array([0, 0, 1])) == pytest.approx(ahead_m)
    (frame,) = ZedSource(vga(mount=str(mount), target_frame="odom"), svo)
    assert frame.pose is None


@pytest.mark.parametrize(
    ("sl_text", "sentence"),
    [
        (None, "has no `sl`.*pip uninstall pyzed.*get_python_api.py"),
        ("raise ImportError('libsl_zed.so: cannot open')", "libsl_zed.so.*get_python_api.py"),
        ("raise ValueError('numpy.dtype size changed')", "size changed.*NumPy"),
    ],
)
def test_a_wrong_pyzed_says_how_to_get_the_real_one(tmp_path, sl_text, sentence):
    (tmp_path / "pyzed").mkdir()
    (tmp_path / "pyzed/__init__.py").touch()
    if sl_text:
        (tmp_path / "pyzed/sl.py").write_text(sl_text)
    with pyzed_from(tmp_path), pytest.raises(InputError, match=sentence):
        ZedSource(vga())


def test_no_sdk_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    with pytest.raises(InputError, match=r"not installed.*get_python_api.py"):
        import_sdk()
