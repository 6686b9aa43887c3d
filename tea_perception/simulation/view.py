"""A canopy as a perfect camera sees it, from any pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tea_perception.batch import Array
from tea_perception.frame import Intrinsics
from tea_perception.geometry import invert, move_points, turn_vectors, unit
from tea_perception.simulation import raster
from tea_perception.simulation.canopy import Canopy, tiles_between
from tea_perception.simulation.growth import ROW_WIDTH_M, TABLE_HEIGHT_M, UP
from tea_perception.simulation.mesh import NEAR_PLANE_M
from tea_perception.simulation.parts import NO_SHOOT
from tea_perception.simulation.truth import Truth

_VIEW_RANGE_M = 2.0
_TEXTURE = np.random.default_rng(0).random((raster.TEXTURE_SIZE,) * 2, np.float32)


@dataclass(frozen=True, eq=False)
class View:
    """`depth_m` is exact, and infinite in the sky."""

    color: Array
    depth_m: Array
    truth: Truth
    _shoot_rows: Array
    _row_ids: Array

    @cached_property
    def shoot_ids(self) -> Array:
        """Each pixel's shoot, or -1: the masks."""
        return np.append(self._row_ids, NO_SHOOT).astype(np.int32)[self._shoot_rows]


def camera_looking_at(
    point_m: Array, distance_m: float, pitch_deg: float, yaw_deg: float = 0, roll_deg: float = 0
) -> Array:
    """World from camera. Pitch 0 is level and 90 is straight down; yaw 0 faces along +X."""
    pitch, yaw, roll = np.radians([pitch_deg, yaw_deg, roll_deg])
    level = np.array([np.cos(yaw), np.sin(yaw), 0])
    forward = level * np.cos(pitch) - UP * np.sin(pitch)
    right = np.cross(level, UP)
    right = right * np.cos(roll) + np.cross(forward, right) * np.sin(roll)
    world_from_camera = np.eye(4)
    columns = [right, np.cross(forward, right), forward, point_m - forward * distance_m]
    world_from_camera[:3] = np.column_stack(columns)
    return world_from_camera


def _in_view(centres_m: Array, radii_m: Array | float, camera: Intrinsics) -> Array:
    """Which spheres, given in the optical frame, touch the view's pyramid."""
    inward = [
        (camera.fx, 0, camera.cx + 1),
        (-camera.fx, 0, camera.width - camera.cx),
        (0, camera.fy, camera.cy + 1),
        (0, -camera.fy, camera.height - camera.cy),
    ]
    return (centres_m @ unit(np.array(inward)).T).min(1) > -radii_m


def _tiles_in_view(world_from_camera: Array, camera: Intrinsics) -> range:
    x_m = world_from_camera[0, 3]
    # Probes fill the part of the row that is within range.
    along_m, across_m = np.meshgrid(
        x_m + np.linspace(-1, 1, 41) * _VIEW_RANGE_M, np.linspace(-0.4, 0.4, 5) * ROW_WIDTH_M
    )
    probes_m = np.stack([along_m, across_m, np.full_like(along_m, TABLE_HEIGHT_M - 0.1)], -1)
    probes_m = probes_m.reshape(-1, 3)
    seen_m = probes_m[_in_view(move_points(invert(world_from_camera), probes_m), 0.17, camera), 0]
    return tiles_between(seen_m.min(), seen_m.max()) if len(seen_m) else tiles_between(x_m, x_m)


def render(canopy: Canopy, world_from_camera: Array, camera: Intrinsics, time_s: float = 0) -> View:
    camera_from_world = invert(world_from_camera)
    tiles = _tiles_in_view(world_from_camera, camera)
    parts, shoots = canopy.parts_on(tiles, time_s), canopy.shoots_on(tiles, time_s)
    shoots = shoots[np.argsort(shoots.ids)]
    cut_m = move_points(camera_from_world, shoots.cut_m)

    half_lengths_m = parts["length_m"] / 2
    middles_m = parts["base_m"] + parts["direction"] * half_lengths_m[:, None]
    middles_m = move_points(camera_from_world, middles_m)
    of_shoot = parts["shoot_id"] != NO_SHOOT
    rows = np.where(of_shoot, np.searchsorted(shoots.ids, parts["shoot_id"]), -1)
    # A shoot is drawn whole or not at all, so that its box is whole too.
    middles_m[of_shoot] = cut_m[rows[of_shoot]]
    drawn = np.flatnonzero(
        _in_view(middles_m, np.where(of_shoot, 0.08, 1.3 * half_lengths_m), camera)
    )
    order = drawn[np.lexsort((rows[drawn], middles_m[drawn, 2]))]

    projection, eye_m = camera.matrix @ camera_from_world[:3], world_from_camera[:3, 3].copy()
    canvas = raster.blank_canvas(camera.width, camera.height, len(shoots))
    light = canopy.style.light
    raster.paint_parts(canvas, parts, order, rows, projection, eye_m, light, _TEXTURE)
    raster.paint_background(canvas, np.linalg.inv(projection[:, :3]), eye_m, light, _TEXTURE)

    boxes = canvas.boxes_xyxy
    visible_px = np.bincount(canvas.shoot_rows[canvas.shoot_rows >= 0], minlength=len(shoots))
    truth = Truth(
        ids=shoots.ids,
        boxes_xyxy=boxes,
        grades=shoots.grades,
        cut_uv=camera.project(cut_m),
        tip_uv=camera.project(move_points(camera_from_world, shoots.tip_m)),
        cut_m=cut_m,
        axes=turn_vectors(camera_from_world, shoots.axes),
        visible_share=visible_px / np.maximum(canvas.full_areas_px, 1),
        inside=np.abs(boxes - boxes.clip(0, (camera.width, camera.height) * 2)).sum(1) == 0,
    )
    with np.errstate(divide="ignore"):
        depth_m = 1 / canvas.nearness
    in_image = (canvas.full_areas_px > 0) & (cut_m[:, 2] > NEAR_PLANE_M)
    return View(canvas.color, depth_m, truth[in_image], canvas.shoot_rows, shoots.ids)
