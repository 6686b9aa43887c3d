"""A Kalman filter for a point at rest, seen by a camera whose depth error lasts.

The state is the position and that lasting error, in its own standard deviations. A still camera
cannot tell the two apart, so the error stays in the covariance as a floor. A moving one can, as
triangulation does.
"""

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.targets.measurements import Measurements

#: The lasting error belongs to a view of the shoot, and is another after a turn of this much.
_VIEW_CHANGE_RAD = 0.5
#: A leaf in front gives depth long tails, so one further off than this loses weight.
_TRUSTED_SIGMAS = 1.0
#: An image shows an axis's lean to the side this much better, in variance, than its lean to or fro.
_SIDEWAYS_WEIGHT = 60
_EYE = np.eye(3)
_NO_IDEA = np.eye(4)


def first_guess(positions_m: Array) -> tuple[Array, Array]:
    """States and their covariance, which leave everything to the first measurement."""
    return np.column_stack([positions_m, np.zeros(len(positions_m))]), _NO_IDEA


def predict(states: Array, spreads: Array, turns_rad: Array, wander_m2: Array) -> None:
    kept = np.exp(-turns_rad / _VIEW_CHANGE_RAD)
    states[:, 3] *= kept
    spreads[:, 3] *= kept[:, None]
    spreads[:, :, 3] *= kept[:, None]
    spreads[:, 3, 3] += 1 - kept**2
    spreads[:, :3, :3] += wander_m2[:, None, None] * _EYE


def correct(states: Array, spreads: Array, new: Measurements, sway_variances: Array) -> None:
    effects = np.empty((len(new), 3, 4))
    effects[:, :, :3], effects[:, :, 3] = _EYE, new.rays * new.lasting_sigmas_m[:, None]
    surprises_m = new.positions_m - np.einsum("nij,nj->ni", effects, states)

    across = (new.across_variances + sway_variances) / 2
    along = new.along_variances - new.lasting_sigmas_m**2 + sway_variances / 2
    along = np.maximum(along, (geometry.dot(surprises_m, new.rays) / _TRUSTED_SIGMAS) ** 2)
    noise = (along - across)[:, None, None] * new.rays[:, :, None] * new.rays[:, None]
    noise += across[:, None, None] * _EYE

    shared = effects @ spreads
    gains = np.linalg.solve(shared @ effects.transpose(0, 2, 1) + noise, shared).transpose(0, 2, 1)
    states += np.einsum("nij,nj->ni", gains, surprises_m)
    updated = spreads - gains @ shared
    spreads[:] = (updated + updated.transpose(0, 2, 1)) / 2


def axis_evidence(new: Measurements, rough_axes: Array) -> Array:
    """A 3 x 4 matrix for each axis, whose sum over views gives `best_axes`.

    Each view confines the axis to a plane through the camera, and planes from two places cross.
    """
    sideways = np.cross(new.rays, rough_axes)
    information = _EYE + _SIDEWAYS_WEIGHT * sideways[:, :, None] * sideways[:, None]
    information /= new.along_variances[:, None, None]
    return np.concatenate([information, information @ new.axes[:, :, None]], 2)


def best_axes(evidence: Array) -> Array:
    return geometry.unit(np.linalg.solve(evidence[:, :, :3], evidence[:, :, 3:])[:, :, 0])
