"""Single scenes: varied ones to train on, and a separate stream of them to be scored on."""

from dataclasses import replace

import numpy as np

from tea_perception.batch import Array
from tea_perception.frame import CameraPose, Frame, Intrinsics
from tea_perception.simulation.canopy import Canopy
from tea_perception.simulation.faults import photographed, stereo_depth_m
from tea_perception.simulation.growth import TABLE_HEIGHT_M
from tea_perception.simulation.style import random_style
from tea_perception.simulation.view import View, camera_looking_at, render

ZED_MINI_MODES = {
    name: Intrinsics(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)
    for name, width, height, focal_px in (
        ("VGA", 672, 376, 350.0),
        ("HD720", 1280, 720, 700.0),
        ("HD1080", 1920, 1080, 1400.0),
        ("HD2K", 2208, 1242, 1400.0),
    )
}
TABLE_CENTRE_M = np.array([0.0, 0.0, TABLE_HEIGHT_M])
# Rows take seeds below 2**31, so neither stream can meet a row or the other stream.
_BENCHMARK_SEEDS, _TRAINING_SEEDS = 2**32, 2**40


def still_frame(canopy: Canopy, world_from_camera: Array, camera: Intrinsics) -> tuple[Frame, View]:
    """With the camera's faults. The frame's pose is the world's, so its +Z is up."""
    random = np.random.default_rng([canopy.seed, 0, 2])
    view = render(canopy, world_from_camera, camera)
    color = photographed(view.color, random, motion_px=random.uniform(0, 3))
    depth_m = stereo_depth_m(view.depth_m, canopy, camera, random)
    pose = CameraPose(world_from_camera, world_from_camera)
    return Frame(color, depth_m, camera, pose=pose), view


def benchmark_scene(seed: int, mode: str = "HD1080") -> tuple[Frame, View]:
    """Any style, from 0.4 to 0.6 m, 35 to 70 degrees down, rolled by up to 15 degrees."""
    between = np.random.default_rng([_BENCHMARK_SEEDS, seed]).uniform
    pose = camera_looking_at(
        TABLE_CENTRE_M, between(0.4, 0.6), between(35, 70), between(0, 360), between(-15, 15)
    )
    return still_frame(Canopy(_BENCHMARK_SEEDS + seed), pose, ZED_MINI_MODES[mode])


def training_view(random: np.random.Generator, size_px: int, zoom: float = 1) -> View:
    return render(*training_shot(random, size_px, zoom))


def training_shot(
    random: np.random.Generator,
    size_px: int,
    zoom: float,
    usual_pitches_deg: tuple[int, int] = (25, 70),
) -> tuple[Canopy, Array, Intrinsics]:
    """A square view from the side to straight above. Unzoomed, shoots span about 15 to 200 px."""
    # A heavy flush teaches more for each pixel.
    style = replace(random_style(random), shoots_per_m2=random.uniform(120, 300))
    canopy = Canopy(_TRAINING_SEEDS + int(random.integers(2**40)), style)
    if random.random() < 0.4:  # picking leaves stubs, which must not pass for buds
        ids = canopy.shoots(-0.25, 0.25).ids
        for shoot_id in ids[random.random(len(ids)) < 0.25]:
            canopy.remove(shoot_id)
    pitch_deg = (
        random.uniform(*usual_pitches_deg) if random.random() < 0.75 else random.uniform(8, 90)
    )
    distance_m = random.uniform(0.3, 0.7)
    focal_px = distance_m * 2000 * zoom * np.exp(random.normal(0, 0.35))
    roll_deg = random.normal(0, 12) if random.random() < 0.85 else random.uniform(0, 360)
    pose = camera_looking_at(
        TABLE_CENTRE_M, distance_m, pitch_deg, random.uniform(0, 360), roll_deg
    )
    camera = Intrinsics(size_px, size_px, focal_px, focal_px, size_px / 2, size_px / 2)
    return canopy, pose, camera
