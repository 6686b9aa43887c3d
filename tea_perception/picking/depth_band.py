"""The depth filter: a band round the shoot's own depth, not round the nearest pixel."""

import numpy as np

from tea_perception.batch import Array

_BIN_M = 0.004
_BINS = 64
_NEAREST_SHARE = 0.04
#: A nearer surface is taken for the shoot when it has this share of the main one's support,
#: since stereo gives thin parts the depth of what lies behind them.
_RIVAL_SHARE = 0.8


def shoot_depths_m(depth_m: Array, weights: Array) -> Array:
    """The nearest well-supported depth in each row. `depth_m` is 0 where the weight is."""
    count = len(depth_m)
    ordered = np.sort(np.where(weights > 0, depth_m, np.float32(1e3)), 1)
    ranks = (_NEAREST_SHARE * np.count_nonzero(weights, 1)).astype(np.intp)
    start_m = ordered[np.arange(count), ranks] - 4 * _BIN_M
    bins = ((depth_m - start_m[:, None]) / _BIN_M).clip(0, _BINS - 1).astype(np.intp)
    bins += np.arange(count)[:, None] * _BINS
    support = np.bincount(bins.ravel(), weights.ravel(), count * _BINS).reshape(count, _BINS)
    offsets = np.arange(_BINS)[:, None] - np.arange(_BINS)
    # The outer bins collect everything out of range, so they say nothing.
    support = support[:, 1:-1] @ np.exp(-0.5 * (offsets[1:-1] / 1.7) ** 2)
    strong = support >= _RIVAL_SHARE * support.max(1, keepdims=True)
    peaks = strong[:, :-1] & (support[:, :-1] >= support[:, 1:])
    return start_m + (peaks.argmax(1) + 0.5) * _BIN_M


def outside_band(depth_m: Array, centres_m: Array, sizes_m: Array) -> Array:
    """A hole is not outside: it says nothing against its pixel."""
    # From above, a shoot's leaves fill the view and its stem lies well behind them.
    near_m, far_m = centres_m - 0.008 - 0.35 * sizes_m, centres_m + 0.015 + 0.55 * sizes_m
    return (depth_m < near_m[:, None]) | (depth_m > far_m[:, None])
