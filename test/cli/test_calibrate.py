import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.calibration import LINK, LINK_FROM_CAMERA, OPTICAL, gap, motion, session, write_bag
from typer.testing import CliRunner

from tea_perception.calibration.hand_eye import EYE_IN_HAND, EYE_TO_HAND
from tea_perception.cli.main import app
from tea_perception.geometry import invert
from tea_perception.sources.mount import read_mount

OWN_LINKS = [(LINK, OPTICAL, LINK_FROM_CAMERA)]
ROUGH = motion([0.1, 0, 0], [0, 0, 0])
recorded = cache(lambda mounting: session(mounting, count=14))


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, ["calibrate", *map(str, arguments)])


def refusal(*arguments):
    result = run(*arguments)
    assert result.exit_code == 2, result.output
    assert result.output.count("\n") == 1
    return result.output


@pytest.mark.parametrize(
    ("mounting", "bag", "child"),
    [
        (EYE_IN_HAND, {"static": OWN_LINKS}, LINK),
        (EYE_TO_HAND, {"static": OWN_LINKS}, LINK),
        (EYE_IN_HAND, {"static": [*OWN_LINKS, ("tool0", LINK, ROUGH)]}, LINK),
        (EYE_IN_HAND, {"moving": OWN_LINKS}, LINK),
        (EYE_IN_HAND, {"static": [("head", OPTICAL, LINK_FROM_CAMERA)]}, "head"),
        (EYE_IN_HAND, {"snapshots": True}, OPTICAL),
    ],
)
def test_a_bag_gives_the_mount_of_the_cameras_root_link(tmp_path, mounting, bag, child):
    result = run(write_bag(tmp_path / "board.mcap", recorded(mounting), **bag))
    assert result.exit_code == 0, result.output
    assert re.search(rf"{mounting}, from 14 poses: residual 0\.\d\d mm", result.output)
    mount = read_mount(tmp_path / "mount.yaml")
    assert mount.parent_frame == ("tool0" if mounting == EYE_IN_HAND else "base_link")
    assert mount.child_frame == child
    camera_from_child = np.eye(4) if child == OPTICAL else invert(LINK_FROM_CAMERA)
    truth = recorded(mounting).carrier_from_camera @ camera_from_child
    assert np.less(gap(mount.parent_from_child, truth), (1, 0.2)).all()


def test_a_robot_link_is_never_taken_for_the_cameras(tmp_path):
    static = [("head", OPTICAL, LINK_FROM_CAMERA), ("tool0", "head", ROUGH)]
    bag = write_bag(tmp_path / "board.mcap", recorded(EYE_IN_HAND), static)
    assert "--camera-link" in refusal(bag)
    assert run(bag, "--camera-link", "head").exit_code == 0
    assert read_mount(tmp_path / "mount.yaml").child_frame == "head"


def test_a_bag_that_cannot_serve_is_refused_and_nothing_is_written(tmp_path):
    wall = replace(recorded(EYE_IN_HAND), photos=[np.full((480, 640, 3), 90, np.uint8)] * 14)
    bag = write_bag(tmp_path / "wall.mcap", wall, snapshots=True)
    assert "found at 0 of 14 poses" in refusal(bag)
    assert "from 'wrist' to 'base_link'" in refusal(bag, "--hand-frame", "wrist")
    assert "must differ" in refusal(bag, "--hand-frame", "base_link")
    assert "absent.mcap" in refusal("absent.mcap")
    assert not (tmp_path / "mount.yaml").exists()


def test_an_earlier_calibration_is_not_replaced_unasked(tmp_path):
    (tmp_path / "mount.yaml").write_text("mine")
    assert "--overwrite" in refusal("board.mcap")
    refusal("absent.mcap", "--overwrite")
    assert (tmp_path / "mount.yaml").read_text() == "mine"


@pytest.mark.parametrize(("square_mm", "page_mm"), [(35, (297, 210)), (50, (384, 284))])
def test_the_board_is_printed_at_true_size(tmp_path, square_mm, page_mm):
    assert run("--print-board", "board.pdf", "--square-mm", square_mm).exit_code == 0
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", (tmp_path / "board.pdf").read_bytes())
    assert [float(points) * 25.4 / 72 for points in box.groups()] == pytest.approx(page_mm, abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "either a bag"),
        (["--print-board", "board.png"], "board.pdf"),
        (["--print-board", "nowhere/board.pdf"], "folder that exists"),
        (["board.mcap", "--square-mm", "0.035"], "millimetres"),
        (["board.mcap", "--square-mm", "nan"], "millimetres"),
    ],
)
def test_wrong_arguments_get_one_sentence(arguments, words):
    assert words in refusal(*arguments)
