"""Shoots in 3D, as every method gives them, and the depth error that none can remove."""

from dataclasses import dataclass

from tea_perception.batch import Array, Batch

#: The reason of a shoot that is not rejected.
ACCEPTED = ""
#: The share of the depth error's variance that neighbouring pixels and frames have in common.
BIAS_SHARE = 0.35
_REFERENCE_DEPTH_M = 0.6


@dataclass(frozen=True, eq=False)
class Lifted(Batch):
    cut_m: Array
    axes: Array
    lengths_m: Array
    covariances: Array
    bias_sigmas_m: Array


def depth_sigmas_m(depth_m: Array, reference_sigma_m: float) -> Array:
    return reference_sigma_m * (depth_m / _REFERENCE_DEPTH_M) ** 2
