"""One frame's picks as the tracker needs them: sound, and in the tracking frame."""

from dataclasses import dataclass

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array, Batch
from tea_perception.frame import Intrinsics
from tea_perception.picking.picks import Picks

_LEAST_COVARIANCE = 1e-4**2 * np.eye(3)


@dataclass(frozen=True, eq=False)
class Measurements(Batch):
    """`rays` are unit lines of sight. `across_variances` sums the two directions square to them.

    `extents_m` is the detection's box about the cut point, in metres along the image's axes.
    """

    positions_m: Array
    covariances: Array
    rays: Array
    along_variances: Array
    across_variances: Array
    bias_sigmas_m: Array
    axes: Array
    sides: Array
    extents_m: Array
    scores: Array
    grades: Array


def measure(picks: Picks, camera: Intrinsics, tracking_from_camera: Array) -> Measurements:
    picks = _sound(picks)
    metres_per_px = picks.positions_m[:, 2:] / camera.fx
    extents_m = (picks.boxes_xyxy - picks.pixel_uv[:, [0, 1, 0, 1]]) * metres_per_px
    picks = picks.transformed(tracking_from_camera)
    rays = geometry.unit(picks.positions_m - tracking_from_camera[:3, 3])
    covariances = picks.covariances + _LEAST_COVARIANCE
    along = np.einsum("ni,nij,nj->n", rays, covariances, rays)
    across = np.einsum("nii->n", covariances) - along
    return Measurements(
        picks.positions_m,
        covariances,
        rays,
        along,
        across,
        picks.bias_sigmas_m,
        picks.axes,
        picks.sides,
        extents_m,
        picks.scores,
        picks.grades,
    )


def split_along(offsets_m: Array, rays: Array) -> tuple[Array, Array]:
    """Each offset's squared length along its ray, and across it."""
    along = geometry.dot(offsets_m, rays) ** 2
    return along, geometry.dot(offsets_m, offsets_m) - along


def _sound(picks: Picks) -> Picks:
    """One NaN would stay in a track's sums for good."""
    numbers = np.column_stack(
        [
            picks.positions_m,
            picks.axes,
            picks.sides,
            picks.covariances.reshape(-1, 9),
            picks.boxes_xyxy,
            picks.pixel_uv,
            picks.scores,
            picks.bias_sigmas_m,
        ]
    )
    sound = (np.abs(numbers) < 1e6).all(1) & (picks.positions_m[:, 2] > 0)
    return picks if sound.all() else picks[sound]
