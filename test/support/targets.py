"""Picks made from known shoots, with the errors that their covariances declare."""

import numpy as np

from tea_perception import geometry
from tea_perception.frame import CameraPose, Frame, Intrinsics
from tea_perception.picking.picks import Picks
from tea_perception.settings.targets import TargetSettings
from tea_perception.targets.keeper import TargetKeeper

CAMERA = Intrinsics(672, 376, 350, 350, 335.5, 187.5)
COLOR = np.zeros((376, 672, 3), np.uint8)
PERIOD_NS = 66_666_667
# The camera is 0.45 m above the base's origin and looks straight down.
BASE_FROM_CAMERA = geometry.transform_from([0, 0, 0.45], [1, 0, 0, 0])
DRIVING = {"target_frame": "base_link", "tracking_frame": "odom"}
LATERAL_M, DEPTH_NOISE_M, DEPTH_BIAS_M = 0.0007, 0.002, 0.0015


def grid(columns, rows=1, spacing_m=0.06, seed=0):
    """Shoots about the origin, a little out of line so that no shift maps them onto each other."""
    x, y = np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)
    places = np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])
    return (places + np.random.default_rng(seed).uniform(-0.25, 0.25, places.shape)) * spacing_m


def flat_depth(depth_m=0.5):
    return np.broadcast_to(np.float32(depth_m), (CAMERA.height, CAMERA.width))


def picks_at(points_m, axes=(0, -0.6, -0.8), grades=0):
    """Exact picks in the optical frame."""
    points_m = np.array(points_m, float).reshape(-1, 3)
    count, rays = len(points_m), geometry.unit(points_m)
    axes = geometry.unit(np.broadcast_to(np.asarray(axes, float), (count, 3)))
    pixel_uv = CAMERA.project(points_m)
    along = (DEPTH_NOISE_M**2 + DEPTH_BIAS_M**2 - LATERAL_M**2) * rays[:, :, None] * rays[:, None]
    return Picks(
        boxes_xyxy=np.tile(pixel_uv, 2) + np.array([-8, -20, 8, 2]),
        scores=np.full(count, 0.9),
        grades=np.full(count, grades),
        pixel_uv=pixel_uv,
        positions_m=points_m,
        axes=axes,
        sides=geometry.tool_sides(axes, -rays),
        covariances=along + LATERAL_M**2 * np.eye(3),
        bias_sigmas_m=np.full(count, DEPTH_BIAS_M),
    )


class Rig:
    """A keeper under a camera on a machine. Shoots are given in the world; `x_m` is the base's."""

    def __init__(self, shoots_m, noisy=False, seed=0, **settings):
        self.shoots_m = np.array(shoots_m, float).reshape(-1, 3)
        self.settings = TargetSettings(**{**DRIVING, **settings})
        self.keeper = TargetKeeper()
        self.stamp_ns, self.x_m, self.speed_m_s = 10**18, 0.0, 0.0
        self.random, self.noisy = np.random.default_rng(seed), noisy
        self.biases_m = self.random.normal(0, DEPTH_BIAS_M, len(self.shoots_m))

    @property
    def time_s(self):
        return (self.stamp_ns - 10**18) / 1e9

    def see(self, seen=slice(None), offsets_m=0.0, depth=None, axes=(0, 0.6, 0.8), grades=0):
        self.stamp_ns += PERIOD_NS
        self.x_m += self.speed_m_s * PERIOD_NS / 1e9
        world_from_camera = (
            geometry.transform_from([self.x_m, 0, 0], [0, 0, 0, 1]) @ BASE_FROM_CAMERA
        )
        camera_from_world = geometry.invert(world_from_camera)
        points_m = geometry.move_points(camera_from_world, self.shoots_m + offsets_m)[seen]
        if self.noisy:
            rays = geometry.unit(points_m)
            scatter_m = self.random.normal(0, LATERAL_M, points_m.shape)
            depth_errors_m = self.random.normal(self.biases_m[seen], DEPTH_NOISE_M)
            along_m = depth_errors_m - geometry.dot(scatter_m, rays)
            points_m = points_m + scatter_m + along_m[:, None] * rays
        axes = geometry.turn_vectors(camera_from_world, np.asarray(axes, float))
        picks = picks_at(points_m, axes, grades)
        picks = picks[((picks.pixel_uv > 25) & (picks.pixel_uv < (647, 351))).all(1)]
        tracked = world_from_camera if self.settings.tracking_frame == "odom" else BASE_FROM_CAMERA
        posed = self.settings.tracking_frame or self.settings.target_frame
        pose = CameraPose(BASE_FROM_CAMERA, tracked) if posed else None
        depth = flat_depth() if depth is None else depth
        return Frame(COLOR, depth, CAMERA, self.stamp_ns, pose=pose), picks

    def step(self, frames=1, **view):
        for _ in range(frames):
            self.targets, self.withheld = self.keeper.update(*self.see(**view), self.settings)
        return self.targets

    @property
    def reasons(self):
        return self.withheld.reasons.tolist()

    def in_world(self, targets):
        return targets.positions_m + np.array([self.x_m, 0, 0])

    def nearest(self, targets):
        """The shoot that each target stands for, and the target's error."""
        offsets_m = self.in_world(targets)[:, None] - self.shoots_m
        shoots = np.linalg.norm(offsets_m, axis=-1).argmin(1)
        return shoots, offsets_m[np.arange(len(shoots)), shoots]

    def take(self, arm="arm"):
        """What an arm would echo, or None."""
        target = self.keeper.next_pick(arm)
        return (self.stamp_ns, target.positions_m[0]) if len(target) else None
