import numpy as np
import pytest
from support.sources import (
    MS,
    by_log_time,
    numbered,
    numbers,
    read,
    shifted,
    stamp,
    tf,
    write_mcap,
)

from tea_perception.errors import InputError
from tea_perception.frame import OPTICAL_FRAME
from tea_perception.settings import Settings
from tea_perception.sources import assembly
from tea_perception.sources.bag_writing import COLOR_TOPIC, DEPTH_TOPIC, header
from tea_perception.sources.bags.views import read_views
from tea_perception.sources.mount import Mount, write_mount

MOUNT = tf(stamp(0), "base_link", OPTICAL_FRAME, shifted(z=0.5), "/tf_static")


@pytest.fixture
def bag(tmp_path):
    return lambda entries: write_mcap(tmp_path / "a.mcap", entries)


def without(entries, topic, lost):
    return [e for n, e in enumerate(entries) if e[0] != topic or n // 3 not in lost]


def driving(steps, late_ns=0):
    """At 1 m/s, turning at 1 rad/s."""
    poses = [(stamp(step), shifted(x=step / 10, yaw=step / 10)) for step in steps]
    return [tf(at, "odom", "base_link", pose, log_ns=at + late_ns) for at, pose in poses]


@pytest.mark.parametrize("tolerance_s", [0.008, 0.5])
@pytest.mark.parametrize("late_ms", [3, -3, 0])
def test_lost_depth_is_counted_and_never_replaced_by_a_neighbour(bag, late_ms, tolerance_s):
    entries = without(numbered(15, late_ns=late_ms * MS), DEPTH_TOPIC, {0, 5, 10, 14})
    items, _ = read(bag(by_log_time(entries)), pair_tolerance_s=tolerance_s)
    assert numbers(items) == ["unpaired" if n in (0, 5, 10, 14) else n for n in range(15)]


def test_depth_without_colour_is_counted(bag):
    items, source = read(bag(without(numbered(6), COLOR_TOPIC, {2, 3})))
    assert numbers(items) == [0, 1, 4, 5]
    assert source.notices == ["Depth images without a colour image of their stamp: 2."]


def test_pairs_go_by_header_stamp_and_not_by_log_time(bag):
    entries = [(t, at + 700 * MS * (t == DEPTH_TOPIC), m) for t, at, m in numbered(20)]
    assert numbers(read(bag(by_log_time(entries)))[0]) == list(range(20))


def test_unstamped_images_are_not_paired_by_guess(bag):
    entries = numbered(3)
    for _, _, message in entries:
        message.header = header(0, OPTICAL_FRAME)
    assert numbers(read(bag(entries))[0]) == [0, "repeated_stamp", "repeated_stamp"]


def test_only_the_window_is_decoded(bag, monkeypatch):
    path, decoded, decode = bag([MOUNT, *numbered(60)]), [], assembly.decode_color
    monkeypatch.setattr(assembly, "decode_color", lambda m: decoded.append(1) or decode(m))
    items, source = read(path, 4.5, 5.4, 3, target_frame="base_link")
    assert numbers(items) == [45, 48, 51]
    assert len(decoded) == source.expected_count == 3


@pytest.mark.parametrize("window", [(2, 1, 1), (-1, None, 1), (float("nan"), 1, 1), (0, 1, 0)])
def test_an_impossible_window_is_refused(bag, window):
    with pytest.raises(InputError, match=r"--start|--every"):
        read(bag(numbered(1)), *window)


@pytest.mark.parametrize("delay_s", [0, 0.03])
def test_tf_is_interpolated_at_the_capture_time_and_never_extrapolated(bag, delay_s):
    entries = [MOUNT, *numbered(8), *driving([0.5, 3.5, 6.5], late_ns=250 * MS)]
    frames = {"target_frame": "base_link", "tracking_frame": "odom"}
    items, _ = read(bag(by_log_time(entries)), capture_delay_s=delay_s, **frames)
    assert numbers(items) == ["no_transform", 1, 2, 3, 4, 5, 6, "no_transform"]
    assert "from 'odom' to 'base_link'" in str(items[0])
    for n, frame in enumerate(items[1:-1], 1):
        time_s = n / 10 - delay_s
        assert frame.stamp_ns == stamp(n) - round(delay_s * 1e9)
        np.testing.assert_allclose(frame.pose.target_from_camera, shifted(z=0.5))
        expected = shifted(time_s, 0.5, time_s)
        np.testing.assert_allclose(frame.pose.tracking_from_camera, expected, atol=1e-9)


def test_a_long_gap_in_tf_is_not_bridged(bag):
    entries = by_log_time([MOUNT, *numbered(16), *driving([0, 1, 14, 15])])
    items, _ = read(bag(entries), target_frame="odom")
    assert numbers(items) == [0, 1, *["no_transform"] * 12, 14, 15]


@pytest.mark.parametrize("log_clock_jumps", [False, True])
def test_each_pass_of_a_loop_uses_its_own_tf(bag, log_clock_jumps):
    entries = [MOUNT]
    for lap in range(3):
        moves = [
            tf(stamp(n), "odom", "base_link", shifted(x=lap), log_ns=stamp(n) + 30 * MS)
            for n in range(6)
        ]
        offset_ns = 0 if log_clock_jumps else lap * 600 * MS
        entries += [(t, at + offset_ns, m) for t, at, m in by_log_time(numbered(6) + moves)]
    items, source = read(bag(entries), target_frame="odom")
    assert numbers(items) == list(range(6)) * 3
    assert [frame.pose.target_from_camera[0, 3] for frame in items] == [0] * 6 + [1] * 6 + [2] * 6
    assert "go backwards" in source.notices[0]


def test_a_later_split_names_the_missing_link_and_takes_a_mount(bag, tmp_path):
    path = bag(by_log_time(numbered(3) + driving(range(3))))
    items, _ = read(path, target_frame="odom")
    assert numbers(items) == ["no_transform"] * 3
    assert f"no link joins '{OPTICAL_FRAME}' to 'odom'" in str(items[0])
    assert "mount=FILE" in str(items[0])

    write_mount(tmp_path / "mount.yaml", Mount("base_link", OPTICAL_FRAME, shifted(z=0.5)))
    items, _ = read(path, target_frame="odom", mount=str(tmp_path / "mount.yaml"))
    np.testing.assert_allclose(items[2].pose.target_from_camera, shifted(0.2, 0.5, 0.2), atol=1e-9)


def test_a_mount_outranks_the_zed_wrapper_and_either_spelling_is_found(bag, tmp_path):
    inner = tf(stamp(0), "zed_link", "zed_left_camera_optical_frame", shifted(z=0.1), "/tf_static")
    claimed = tf(stamp(0), "odom", "zed_link", shifted(x=9))
    path = bag([inner, claimed, *numbered(1, "zed_left_camera_frame_optical")])
    write_mount(tmp_path / "mount.yaml", Mount("tool", "zed_link", shifted(x=0.2)))
    (frame,), _ = read(path, target_frame="tool", mount=str(tmp_path / "mount.yaml"))
    assert frame.frame_id == "zed_left_camera_frame_optical"
    np.testing.assert_allclose(frame.pose.target_from_camera, shifted(0.2, 0.1))


def test_views_need_no_depth_and_look_tf_up_round_their_stamp(bag):
    entries = without(numbered(5), DEPTH_TOPIC, range(5))
    path = bag(by_log_time([MOUNT, *entries, *driving(range(15))]))
    seen = [
        (view.color[0, 0, 0], view.lookup("odom", "base_link", 0.5)[0, 3], view.fixed_chain())
        for view in read_views(path, Settings(), every=2)
    ]
    chain = [OPTICAL_FRAME, "base_link"]
    assert seen == [(n, pytest.approx(n / 10 + 0.5), chain) for n in (0, 2, 4)]
