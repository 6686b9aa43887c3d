"""What is remembered of each frame while a recording is searched for frames to label."""

from dataclasses import dataclass

import cv2
import numpy as np

from tea_perception.batch import Array, Batch

_THUMBNAIL_SIZE = (16, 9)
_SCORE_DOUBT = 0.15


@dataclass(frozen=True, eq=False)
class Candidates(Batch):
    """`recordings` numbers the inputs from 0, and `indices` the frames read from each."""

    recordings: Array
    indices: Array
    stamps_s: Array
    looks: Array
    uncertainties: Array


def look_of(color: Array) -> Array:
    """A thumbnail, which tells apart both views and light."""
    thumbnail = cv2.resize(color, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
    return thumbnail[..., :3].ravel().astype(np.float32)


def uncertainty_of(scores: Array, min_score: float) -> float:
    """Grows with the number and the share of detections that score close to the threshold."""
    doubts = np.exp(-(((scores - min_score) / _SCORE_DOUBT) ** 2))
    return float(doubts.sum() / np.sqrt(1 + len(scores)))
