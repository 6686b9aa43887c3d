"""A camera on a machine that drives along a simulated row."""

import itertools
from collections.abc import Iterator

import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import InputError
from tea_perception.frame import OPTICAL_FRAME, CameraPose, Frame
from tea_perception.settings import Settings
from tea_perception.simulation.canopy import Canopy
from tea_perception.simulation.faults import photographed, stereo_depth_m
from tea_perception.simulation.scenes import TABLE_CENTRE_M, ZED_MINI_MODES
from tea_perception.simulation.style import Style
from tea_perception.simulation.truth import Truth
from tea_perception.simulation.view import View, camera_looking_at, render
from tea_perception.sources.source import Source

WORLD_FRAME, BASE_FRAME = "odom", "base_link"
START_NS = 1_700_000_000 * 10**9
_PITCH_DEG = 50
_EXPOSURE_S = 0.005


class SimulatedRow(Source):
    """Endless. The base is on the ground, under the place on the canopy that the camera faces."""

    def __init__(
        self, settings: Settings, style: Style | None = None, start_ns: int = START_NS
    ) -> None:
        super().__init__()
        for name in (settings.target_frame, settings.tracking_frame):
            if name not in ("", WORLD_FRAME, BASE_FRAME, OPTICAL_FRAME):
                raise InputError(
                    f"The simulator has no transform from '{OPTICAL_FRAME}' to '{name}'; "
                    f"use '{BASE_FRAME}' or '{WORLD_FRAME}'."
                )
        self.settings, self.start_ns = settings, start_ns
        self.canopy = Canopy(settings.sim_seed, style, settings.sim_sway_m)
        self.intrinsics = ZED_MINI_MODES[settings.sim_resolution]
        self.base_from_camera = camera_looking_at(
            TABLE_CENTRE_M, settings.sim_distance_m, _PITCH_DEG
        )

    def __iter__(self) -> Iterator[Frame]:
        return (self.capture(index)[0] for index in itertools.count())

    def odom_from_base(self, time_s: float) -> Array:
        transform = np.eye(4)
        transform[0, 3] = self.settings.sim_speed_m_s * time_s
        return transform

    def view(self, index: int) -> View:
        time_s = index / self.settings.sim_rate_hz
        odom_from_camera = self.odom_from_base(time_s) @ self.base_from_camera
        return render(self.canopy, odom_from_camera, self.intrinsics, time_s)

    def capture(self, index: int) -> tuple[Frame, Truth]:
        view = self.view(index)
        return self.frame_of(view, index), view.truth

    def frame_of(self, view: View, index: int) -> Frame:
        """What the camera delivers of `view(index)`."""
        settings, camera = self.settings, self.intrinsics
        random = np.random.default_rng([settings.sim_seed, index, 3])
        motion_px = settings.sim_speed_m_s * _EXPOSURE_S * camera.fx / settings.sim_distance_m
        color, depth_m = photographed(view.color, random, motion_px), view.depth_m
        if settings.sim_depth_noise:
            depth_m = stereo_depth_m(depth_m, self.canopy, camera, random)
        time_s = index / settings.sim_rate_hz
        stamp_ns = self.start_ns + round(time_s * 1e9)
        return Frame(color, depth_m, camera, stamp_ns, pose=self._pose(time_s))

    def _pose(self, time_s: float) -> CameraPose | None:
        target = self.settings.target_frame
        tracking = self.settings.tracking_frame or target
        from_camera = {
            WORLD_FRAME: self.odom_from_base(time_s) @ self.base_from_camera,
            BASE_FRAME: self.base_from_camera,
            OPTICAL_FRAME: np.eye(4),
        }
        if not tracking:
            return None
        return CameraPose(from_camera[target or OPTICAL_FRAME], from_camera[tracking])
