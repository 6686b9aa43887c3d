"""One frame's picks as the tracker needs them: sound, and in the tracking frame."""

from dataclasses import dataclass

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array, Batch
from tea_perception.frame import Intrinsics
from tea_perception.picking.picks import Picks

_LEAST_VARIANCE = 1e-4**2
#: Besides the camera's bias, this share of the depth variance lasts: it comes from the shoot's
#: shape and the leaves round it.
_LASTING_ALONG_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Measurements(Batch):
    """`rays` are unit lines of sight. `across_variances` sums the two directions square to them.

    `extents_m` is the detection's box about the cut point, in metres along the image's axes.
    """

    positions_m: Array
    rays: Array
    ranges_m: Array
    along_variances: Array
    across_variances: Array
    bias_sigmas_m: Array
    lasting_sigmas_m: Array
    axes: Array
    sides: Array
    extents_m: Array
    scores: Array
    grades: Array


def measure(picks: Picks, camera: Intrinsics, tracking_from_camera: Array) -> Measurements:
    picks = _sound(picks)
    metres_per_px = picks.positions_m[:, 2:] / camera.fx
    extents_m = (picks.boxes_xyxy - picks.pixel_uv[:, [0, 1, 0, 1]]) * metres_per_px
    ranges_m = np.linalg.norm(picks.positions_m, axis=1)
    picks = picks.transformed(tracking_from_camera)
    rays = (picks.positions_m - tracking_from_camera[:3, 3]) / ranges_m[:, None]
    along = np.einsum("ni,nij,nj->n", rays, picks.covariances, rays)
    across = np.maximum(np.einsum("nii->n", picks.covariances) - along, _LEAST_VARIANCE)
    passing = np.maximum(along - picks.bias_sigmas_m**2, _LEAST_VARIANCE)
    return Measurements(
        picks.positions_m,
        rays,
        ranges_m,
        picks.bias_sigmas_m**2 + passing,
        across,
        picks.bias_sigmas_m,
        np.sqrt(picks.bias_sigmas_m**2 + _LASTING_ALONG_SHARE * passing),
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
    sound = (np.abs(numbers) < 1e6).all(1) & (picks.positions_m[:, 2] > 1e-3)
    return picks if sound.all() else picks[sound]
