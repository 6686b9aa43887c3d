"""Solves `holder_from_carrier @ carrier_from_camera @ camera_from_board = holder_from_board`.

The carrier bears the camera and the holder bears the board: one is the hand, the other the base.
"""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from tea_perception.batch import Array
from tea_perception.calibration.board import Sighting
from tea_perception.geometry import invert, move_points, transform_from

_SOLVERS = (
    cv2.CALIB_HAND_EYE_PARK,
    cv2.CALIB_HAND_EYE_HORAUD,
    cv2.CALIB_HAND_EYE_ANDREFF,
    cv2.CALIB_HAND_EYE_DANIILIDIS,
)
#: From a metrology arm to a hobby one, in metres and in radians alike.
_ARM_SIGMAS = np.geomspace(3e-5, 1e-2, 9)


@dataclass(frozen=True, eq=False)
class Views:
    bases_from_hand: Array
    sightings: Sequence[Sighting]
    in_hand: bool

    def only(self, kept: Array) -> "Views":
        sightings = list(itertools.compress(self.sightings, kept))
        return Views(self.bases_from_hand[kept], sightings, self.in_hand)

    @property
    def holders_from_carrier(self) -> Array:
        return self.bases_from_hand if self.in_hand else np.linalg.inv(self.bases_from_hand)

    def cameras_from_board(self, scale: float = 1.0) -> Array:
        boards = np.array([sighting.camera_from_board for sighting in self.sightings])
        boards[:, :3, 3] *= scale
        return boards


@dataclass(frozen=True, eq=False)
class Fit:
    """`scale` is the board's real size over its stated one."""

    carrier_from_camera: Array
    holder_from_board: Array
    scale: float = 1.0

    def gaps(self, views: Views) -> Array:
        """For each view, the transform from the board as seen to the board as fitted."""
        seen = self.carrier_from_camera @ views.cameras_from_board(self.scale)
        return invert(self.holder_from_board) @ views.holders_from_carrier @ seen

    def residuals_m(self, views: Views) -> Array:
        """For each view, the RMS distance by which its gap moves the board's corners."""
        moves_m = (
            move_points(gap, sighting.corners_m) - sighting.corners_m
            for gap, sighting in zip(self.gaps(views), views.sightings, strict=True)
        )
        return np.sqrt([(move_m**2).sum(1).mean() for move_m in moves_m])

    def nudged(self, steps: Array) -> "Fit":
        """The camera's shift and turn, the board's shift and turn, and optionally the scale."""
        camera, board = (
            transform_from(step[:3], Rotation.from_rotvec(step[3:]).as_quat())
            for step in steps[:12].reshape(2, 6)
        )
        scale = self.scale + steps[12:].sum()
        return Fit(self.carrier_from_camera @ camera, self.holder_from_board @ board, scale)


def closed_form(views: Views) -> Fit | None:
    """The best answer of OpenCV's solvers."""
    poses, boards = views.holders_from_carrier, views.cameras_from_board()
    parts = [list(x.copy()) for each in (poses, boards) for x in (each[:, :3, :3], each[:, :3, 3])]
    fits = []
    for solver in _SOLVERS:
        # Each has poses on which it breaks down.
        with suppress(cv2.error):
            turn, shift_m = cv2.calibrateHandEye(
                parts[0], parts[1], parts[2], parts[3], method=solver
            )
            if np.isfinite(turn).all() and np.isfinite(shift_m).all() and np.linalg.det(turn) > 0:
                camera = transform_from(shift_m.ravel(), Rotation.from_matrix(turn).as_quat())
                places = poses @ camera @ boards
                mean_turn = Rotation.from_matrix(places[:, :3, :3]).mean().as_quat()
                fits.append(Fit(camera, transform_from(np.median(places[:, :3, 3], 0), mean_turn)))
    return min(fits, key=lambda fit: np.median(fit.residuals_m(views)), default=None)


def refined(start: Fit, views: Views, free_scale: bool, robust: bool = False) -> tuple[Fit, Array]:
    """The most likely fit, and the standard deviation of each step, from leaving out each view."""
    whiteners = np.linalg.inv(np.linalg.cholesky(_gap_covariances(start, views, robust)))

    def errors(steps: Array) -> Array:
        return (whiteners @ _as_vectors(start.nudged(steps).gaps(views))).ravel()

    loss = "cauchy" if robust else "linear"
    best = least_squares(errors, np.zeros(12 + free_scale), loss=loss, x_scale=1e-3, max_nfev=60)
    slopes = best.jac.reshape(len(whiteners), 6, -1)
    others = best.jac.T @ best.jac - slopes.transpose(0, 2, 1) @ slopes
    shifts = np.linalg.pinv(others) @ slopes.transpose(0, 2, 1) @ best.fun.reshape(-1, 6, 1)
    return start.nudged(best.x), shifts[:, :, 0].std(0) * np.sqrt(len(shifts) - 1)


def _gap_covariances(fit: Fit, views: Views, robust: bool) -> Array:
    """The image's error plus the arm's, whose size is the one that explains the gaps best.

    Reprojection error alone would take the arm for exact, and does worse when it is not.
    """
    hands_from_board = np.broadcast_to(fit.holder_from_board, views.bases_from_hand.shape)
    if views.in_hand:
        hands_from_board = fit.carrier_from_camera @ views.cameras_from_board(fit.scale)
    hands_m = np.linalg.inv(hands_from_board)[:, None, :3, 3]
    # What a turn of the hand about each of the board's axes does to the board.
    levers = np.cross(hands_m, np.eye(3))
    turns = np.concatenate([levers, np.broadcast_to(np.eye(3), levers.shape)], 2)
    seen = np.array([sighting.covariance for sighting in views.sightings])
    choices = np.array(
        [
            seen + np.diag([shift**2] * 3 + [0] * 3) + turn**2 * turns.transpose(0, 2, 1) @ turns
            for shift, turn in itertools.product(_ARM_SIGMAS, repeat=2)
        ]
    )
    gaps = _as_vectors(fit.gaps(views))
    surprises = (gaps * (np.linalg.inv(choices) @ gaps)).sum((2, 3)) + np.linalg.slogdet(choices)[1]
    return choices[(np.median if robust else np.mean)(surprises, 1).argmin()]


def _as_vectors(gaps: Array) -> Array:
    return np.hstack([gaps[:, :3, 3], Rotation.from_matrix(gaps[:, :3, :3]).as_rotvec()])[..., None]
