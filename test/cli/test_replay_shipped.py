"""`replay` with the shipped model."""

import os
import subprocess
import sys

import numpy as np
from support import field

from tea_perception.evaluation.marked_shoots import read_marked_shoots

# A laptop has neither ROS nor the ZED SDK nor PyTorch.
LAPTOP = """
import sys
from tea_perception.cli.main import app
assert not app(standalone_mode=False)
assert not {"rclpy", "pyzed", "torch"} & set(sys.modules)
"""


def test_two_processes_write_the_same_bytes(tmp_path):
    bag = field.write_bag(tmp_path / "a.mcap", field.frames()[:5])
    for seed in "12":
        arguments = ["replay", bag, "--out", tmp_path / seed, "--target-frame", "odom", "--mcap"]
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", LAPTOP, *arguments], env=environment, check=True)
    first, second = (tmp_path / seed / "picks.jsonl" for seed in "12")
    assert first.read_bytes() == second.read_bytes()
    assert field.lines_of(first)[-1]["picks"]


def test_picks_cover_most_shoots_of_the_real_frame(shared_data, tmp_path):
    field.run("replay", shared_data / "tea-rgbd" / "dense", "--out", tmp_path)
    (line,) = field.lines_of(tmp_path / "picks.jsonl")
    boxes = np.array([pick["box"] for pick in line["picks"]])
    shoots = read_marked_shoots(shared_data / "tea-rgbd" / "shoots.csv", 1280, 720)
    assert shoots.covered_by(boxes).sum() >= 30
