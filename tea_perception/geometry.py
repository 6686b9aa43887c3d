"""Rigid transforms and the contract's pose. A transform `a_from_b` is a 4 x 4 matrix."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from tea_perception.batch import Array

IMAGE_DOWN = np.array([0.0, 1.0, 0.0])
_TOO_CLOSE_TO_AXIS = math.cos(math.radians(15))


def transform_from(translation_m: ArrayLike, quaternion_xyzw: ArrayLike) -> Array:
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_quat(quaternion_xyzw).as_matrix()
    transform[:3, 3] = translation_m
    return transform


def invert(a_from_b: Array) -> Array:
    b_from_a = np.eye(4)
    b_from_a[:3, :3] = a_from_b[:3, :3].T
    b_from_a[:3, 3] = -b_from_a[:3, :3] @ a_from_b[:3, 3]
    return b_from_a


def move_points(a_from_b: Array, points_m: Array) -> Array:
    return turn_vectors(a_from_b, points_m) + a_from_b[:3, 3]


def turn_vectors(a_from_b: Array, vectors: Array) -> Array:
    return vectors @ a_from_b[:3, :3].T


def turn_covariances(a_from_b: Array, covariances: Array) -> Array:
    return a_from_b[:3, :3] @ covariances @ a_from_b[:3, :3].T


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.sqrt(dot(vectors, vectors)), 1e-12)[..., None]


def perpendicular(vectors: Array, axes: Array) -> Array:
    """The unit part of each vector that is square to its unit axis."""
    return unit(vectors - dot(vectors, axes)[..., None] * axes)


def angles_deg(a: Array, b: Array) -> Array:
    return np.degrees(np.arccos(np.clip(dot(unit(a), unit(b)), -1, 1)))


def tool_sides(axes: Array, wanted: Array) -> Array:
    """Each pose's +X in the optical frame: `wanted`, or image down where that lies along +Z."""
    sides = np.broadcast_to(unit(wanted), axes.shape)
    # The last stand-in serves a configured side that is itself the image's down direction.
    for stand_in in (IMAGE_DOWN, np.array([0.0, 0.0, -1.0])):
        along_axis = np.abs(dot(sides, axes)) > _TOO_CLOSE_TO_AXIS
        sides = np.where(along_axis[:, None], stand_in, sides)
    return perpendicular(sides, axes)


def orientations_xyzw(axes: Array, sides: Array) -> Array:
    """Unit quaternions, with w >= 0, whose +Z is the axis and whose +X is the side."""
    if not len(axes):
        return np.empty((0, 4))
    quaternions = Rotation.from_matrix(np.stack([sides, np.cross(axes, sides), axes], -1)).as_quat()
    return quaternions * np.where(quaternions[:, 3:] < 0, -1, 1)


def worst_sigmas_m(covariances: Array) -> Array:
    """The standard deviation along each covariance's least certain direction."""
    return np.sqrt(np.linalg.eigvalsh(covariances)[:, -1])


def box_ious(a_xyxy: Array, b_xyxy: Array) -> Array:
    """Intersection over union of every box in `a` with every box in `b`."""
    a, b = a_xyxy[:, None], b_xyxy[None]
    overlap = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = overlap.clip(0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return shared / np.maximum(areas - shared, 1e-9)
