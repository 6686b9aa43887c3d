import json

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from support.sources import fingerprint, read
from typer.testing import CliRunner

from tea_perception.cli.main import app
from tea_perception.geometry import move_points
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow


def simulate(out, *options):
    fixed = ["--frames", "2", "--seed", "3", "--set", "sim_resolution=VGA"]
    return CliRunner().invoke(app, ["simulate", "--out", str(out), *fixed, *options])


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated") / "茶 row"
    assert simulate(out).exit_code == 0
    return out


def test_the_bag_and_its_truth_are_the_simulators(bag):
    row = SimulatedRow(Settings(sim_seed=3, sim_resolution="VGA"))
    view, frame = row.view(1), read(bag, target_frame="odom")[0][1]
    assert np.array_equal(frame.color, row.frame_of(view, 1).color)
    assert np.array_equal(frame.depth, row.frame_of(view, 1).depth, equal_nan=True)

    line = json.loads((bag / "truth.jsonl").read_text().splitlines()[1])
    assert (line["format_version"], line["stamp_ns"]) == (1, frame.stamp_ns)
    seen, placed = (
        [shoot[key] for shoot in line["shoots"]] for key in ("position", "odom_position")
    )
    moved = move_points(frame.pose.target_from_camera, np.array(seen))
    np.testing.assert_allclose(moved, placed, atol=1e-5)
    mask = cv2.imdecode(np.fromfile(bag / line["mask"], np.uint8), cv2.IMREAD_UNCHANGED)
    ids = np.array([-1] + [shoot["id"] for shoot in line["shoots"]])
    assert np.array_equal(ids[mask], view.shoot_ids)


def test_another_reader_finds_the_contract_topics_and_latched_tf(bag):
    with AnyReader([bag]) as reader:
        found = {c.topic: c.ext.offered_qos_profiles[0].durability.name for c in reader.connections}
        assert len(list(reader.messages())) == 9
    assert found == {
        "/tf_static": "TRANSIENT_LOCAL",
        "/tf": "VOLATILE",
        "/camera/color/camera_info": "VOLATILE",
        "/camera/color/image_rect": "VOLATILE",
        "/camera/depth/image_rect": "VOLATILE",
    }


def test_it_overwrites_only_when_told_and_then_with_the_same_bytes(bag):
    before = fingerprint(bag)
    refused = simulate(bag, "--seed", "4")
    assert refused.exit_code == 2
    assert "--overwrite" in refused.output
    assert simulate(bag, "--overwrite").exit_code == 0
    assert fingerprint(bag) == before


def test_a_recorded_bag_is_never_replaced(tmp_path):
    (tmp_path / "metadata.yaml").write_text("mine")
    assert simulate(tmp_path, "--overwrite").exit_code == 2
    assert (tmp_path / "metadata.yaml").read_text() == "mine"
