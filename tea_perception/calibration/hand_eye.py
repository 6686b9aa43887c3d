"""From views of the board to the camera's mount, or to the reason why they cannot give it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.batch import Array
from tea_perception.calibration.board import Sighting
from tea_perception.calibration.fitting import Fit, Views, closed_form, refined
from tea_perception.errors import InputError

EYE_IN_HAND, EYE_TO_HAND = "eye-in-hand", "eye-to-hand"
LEAST_POSES = 8
_LEAST_TURN_DEG = 5.0
_MOST_RESIDUAL_M = 0.004
_MOST_SIGMA_M, _MOST_SIGMA_DEG = 0.002, 0.3
_LEAST_OUTLIER_M = 0.002


@dataclass(frozen=True, eq=False)
class HandEye:
    """The carrier is the hand for eye-in-hand, and the base for eye-to-hand."""

    mounting: str
    carrier_from_camera: Array
    #: One for each view; those that are not `used` disagreed with the rest.
    residuals_m: Array
    used: Array
    sigma_m: float
    sigma_deg: float
    board_scale: float

    @property
    def rms_residual_m(self) -> float:
        return float(np.sqrt(np.mean(self.residuals_m[self.used] ** 2)))


def solve(bases_from_hand: Sequence[Array], sightings: Sequence[Sighting]) -> HandEye:
    """Only one of the two mountings can explain the views, so they also say which it is."""
    poses = np.array(bases_from_hand)
    _require_variety(poses)
    trials = []
    for views in (Views(poses, sightings, in_hand=True), Views(poses, sightings, in_hand=False)):
        if fit := closed_form(views):
            # The second round weighs the views by what the first has shown of the arm.
            for _ in range(2):
                fit = refined(fit, views, free_scale=True, robust=True)[0]
            trials.append((views, fit, fit.residuals_m(views)))
    trials.sort(key=lambda trial: np.median(trial[2]))
    if not trials or not np.median(trials[0][2]) <= _MOST_RESIDUAL_M:
        raise _disagreement(float(np.median(trials[0][2])) if trials else math.inf)
    if len(trials) > 1 and np.median(trials[1][2]) <= _MOST_RESIDUAL_M:
        raise InputError(
            "The views fit a camera on the hand as well as one on the base; record poses that "
            "differ more, in place and in tilt."
        )
    views, fit, residuals_m = trials[0]
    used = residuals_m <= max(4 * np.median(residuals_m), _LEAST_OUTLIER_M)
    if used.mean() < 0.75:
        raise _disagreement(residuals_m.mean())
    return _conclude(fit, views, used)


def _conclude(start: Fit, views: Views, used: Array) -> HandEye:
    kept = views.only(used)
    _require_variety(kept.bases_from_hand)
    fit, sigmas = refined(start, kept, free_scale=True)
    # A print that is 1% small would put the camera 4 mm out, so the arm measures the board. Where
    # it finds nothing wrong, the stated size is the better one.
    if abs(fit.scale - 1) < 3 * sigmas[12]:
        as_stated = Fit(fit.carrier_from_camera, fit.holder_from_board)
        fit, _ = refined(as_stated, kept, free_scale=False)
    result = HandEye(
        EYE_IN_HAND if views.in_hand else EYE_TO_HAND,
        fit.carrier_from_camera,
        fit.residuals_m(views),
        used,
        float(np.linalg.norm(sigmas[:3])),
        math.degrees(np.linalg.norm(sigmas[3:6])),
        float(fit.scale),
    )
    if result.rms_residual_m > _MOST_RESIDUAL_M:
        raise _disagreement(result.rms_residual_m)
    if not (result.sigma_m <= _MOST_SIGMA_M and result.sigma_deg <= _MOST_SIGMA_DEG):
        raise InputError(
            f"These poses fix the camera only to {1000 * result.sigma_m:.1f} mm and "
            f"{result.sigma_deg:.2f} degrees; record more of them, with larger tilts, at several "
            "distances and with the board in different parts of the image."
        )
    return result


def _require_variety(poses: Array) -> None:
    if len(poses) < LEAST_POSES:
        raise InputError(
            f"Only {len(poses)} different poses are usable, and {LEAST_POSES} are needed; record "
            "about 20, and hold each for a second with the whole board in view."
        )
    turns = Rotation.from_matrix(poses[:, :3, :3])
    vectors_deg = np.degrees((turns.mean().inv() * turns).as_rotvec())
    second_deg = np.linalg.svd(vectors_deg, compute_uv=False)[1] / math.sqrt(len(poses))
    if second_deg < _LEAST_TURN_DEG:
        raise InputError(
            f"The hand turns about one axis at most ({second_deg:.1f} degrees RMS about a second), "
            "which leaves the camera's place open; tilt it by 20 degrees or more both ways about "
            "two axes."
        )


def _disagreement(residual_m: float) -> InputError:
    return InputError(
        f"The arm's poses and the board's disagree by {1000 * residual_m:.1f} mm; check the hand "
        "and base frames, the camera info, and that board and camera are flat and firmly fixed."
    )
