"""Newest frame wins, and recordings keep their pace."""

import threading
from dataclasses import replace

import pytest
from support.ros import StillCamera, positions_m, scene, stamp_ns, wait_until, with_poses

from tea_perception.detection.detector import Detector
from tea_perception.errors import BadFrame, InputError
from tea_perception.ros.playback import played
from tea_perception.ros.worker import Worker
from tea_perception.sources.source import Source


class Recording(Source):
    def __init__(self, items):
        super().__init__()
        self.items = items

    def __iter__(self):
        return iter(self.items)


def frames_at(*times_s):
    return [replace(scene()[1], stamp_ns=round(time_s * 1e9)) for time_s in times_s]


def test_a_worker_takes_the_newest_item_and_outlives_an_error():
    done, errors, drops, go_on = [], [], [], threading.Event()

    def work(item):
        done.append(item)
        go_on.wait()
        raise ValueError(item)

    worker = Worker("test", work, errors.append, lambda: drops.append(1))
    worker.put("first")
    wait_until(lambda: done)
    for item in ("second", "third", "fourth"):
        worker.put(item)
    go_on.set()
    worker.drain()
    worker.close()
    assert (done, len(drops), len(errors)) == (["first", "fourth"], 2, 2)


def test_playback_waits_for_each_stamp_but_not_for_a_clock_step(monkeypatch):
    class Clock:
        now_s = 0.0

        def monotonic(self):
            return self.now_s

        def wait(self, wait_s):
            self.now_s += wait_s

    clock = Clock()
    monkeypatch.setattr("tea_perception.ros.playback.time", clock)
    times_s = [clock.now_s for _ in played(Recording(frames_at(5, 5.1, 5.5, 9e8)), False, clock)]
    assert times_s == pytest.approx([0, 0.1, 0.5, 2.5])


def test_a_loop_with_no_usable_frame_is_bad_input():
    with pytest.raises(InputError, match="torn"):
        list(played(Recording([BadFrame("bad_image", "It is torn.")]), True, threading.Event()))


def test_every_pass_of_a_loop_gives_poses(peer, start):
    from geometry_msgs.msg import PoseArray

    arrays = peer.listen(PoseArray, "picking_poses")
    start(Recording(frames_at(*(1 + n / 15 for n in range(12)))), source="row.mcap", loop=True)

    def passes():
        stamps_ns = [stamp_ns(array) for array in with_poses(arrays)]
        return 1 + sum(map(int.__ge__, stamps_ns, stamps_ns[1:]))

    wait_until(lambda: passes() >= 3)
    assert int(peer.status("picking")[2]["resets"]) >= 2


def test_a_bag_plays_in_its_own_frames_and_then_ends_the_graph(peer, start, tmp_path):
    from geometry_msgs.msg import PoseArray

    from tea_perception.sources.bag_writing import BagWriter, tf_message

    row, frames = scene()[0], frames_at(*(1 + n / 15 for n in range(12)))
    with BagWriter(tmp_path / "row.mcap") as bag:
        mount = "base_link", frames[0].frame_id, row.base_from_camera
        bag.write("/tf_static", tf_message(0, mount), frames[0].stamp_ns)
        for frame in frames:
            bag.write_frame(frame)
    arrays = peer.listen(PoseArray, "picking_poses")
    settings = {"target_frame": "base_link", "confirm_frames": 2, "blind_after_s": 60}
    graph = start(source=str(tmp_path / "row.mcap"), **settings)
    graph.stop.wait()
    wait_until(lambda: arrays and stamp_ns(arrays[-1]) == frames[-1].stamp_ns)
    heights_m = positions_m(arrays[-1])[:, 2]
    assert arrays[-1].header.frame_id == "base_link"
    assert abs(heights_m.mean() - row.canopy.shoots(-0.3, 0.3).cut_m[:, 2].mean()) < 0.05


@pytest.fixture
def go_on(monkeypatch):
    """The detector is stuck until this is set."""
    go_on, detect = threading.Event(), Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *given: go_on.wait() and detect(*given))
    return go_on


def test_a_frame_that_took_too_long_gives_no_poses(peer, start, go_on):
    from geometry_msgs.msg import PoseArray

    arrays = peer.listen(PoseArray, "picking_poses")
    start(Recording(frames_at(1)), blind_after_s=0.1)
    peer.status("picking", "Blind")
    go_on.set()
    assert peer.status("picking", "poses were not sent")[2]["skipped.too_late"] == "1"
    assert not arrays


def test_a_stuck_detector_and_a_stalled_subscriber_leave_no_backlog(peer, start, go_on):
    import rclpy
    from geometry_msgs.msg import PoseArray
    from sensor_msgs.msg import Image

    stalled = rclpy.create_node("stalled", namespace=peer.namespace, context=peer.node.context)
    stalled.create_subscription(PoseArray, "picking_poses", lambda message: None, 1)
    stalled.create_subscription(Image, "camera/color/image_rect", lambda message: None, 1)
    arrays = peer.listen(PoseArray, "picking_poses")
    camera = StillCamera(period_s=1 / 30)
    start(camera)
    wait_until(lambda: len(camera.stamps_ns) > 20)
    peer.status("picking", "Blind")
    backlog_ns = camera.stamps_ns[:-2]
    go_on.set()
    wait_until(lambda: len(arrays) > 10)
    assert not {stamp_ns(array) for array in list(arrays)} & set(backlog_ns)
    assert int(peer.status("detection")[2]["dropped"]) >= len(backlog_ns) - 1
    stalled.destroy_node()
