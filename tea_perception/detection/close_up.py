"""A second look at each proposed shoot, in the frame's full resolution."""

import base64

import numpy as np
from scipy.special import expit, logit

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.runtime import Network
from tea_perception.detection.windows import CLOSE_UP_PX, Windows
from tea_perception.errors import InputError
from tea_perception.settings.detection import DetectionSettings

#: The close-up network rides in its detector's metadata, so that a model stays one file.
CLOSE_UP_KEY = "tea_perception.close_up"
#: Weaker proposals are seldom shoots, and each one costs time.
PROPOSAL_SCORE = 0.2
_USUAL_COUNT, _MOST_AT_ONCE = 64, 128
#: Two looks are stricter than one. This lifts their score, so that one `min_score` suits both.
_ODDS_LIFT = 0.5


class CloseUp:
    def __init__(self, detector: Network, settings: DetectionSettings) -> None:
        try:
            graph = base64.b64decode(detector.metadata[CLOSE_UP_KEY])
        except ValueError as error:
            raise InputError(
                f"The close-up network in '{detector.path}' is damaged; export the model again."
            ) from error
        self.network = Network(detector.path, settings, graph)
        shape = (CLOSE_UP_PX, CLOSE_UP_PX, 3)
        example = np.zeros((_USUAL_COUNT, *shape), np.uint8)
        self.network.start(example, (1, *shape), (_MOST_AT_ONCE, *shape))

    def __call__(self, color: Array, proposals: Detections) -> Detections:
        windows = Windows.around(proposals.boxes_xyxy)
        rows = np.concatenate(
            [
                self.network.run(windows[start : start + _MOST_AT_ONCE].cut_from(color))[0]
                for start in range(0, len(windows), _MOST_AT_ONCE)
            ]
        ).astype(float)
        corners_uv = windows.to_source(rows[:, :4].reshape(-1, 2, 2)).clip(0, color.shape[1::-1])
        points_uv = windows.to_source(rows[:, 5:9].reshape(-1, 2, 2)) - 0.5
        sigma_px = np.sqrt(((rows[:, 9:11] * windows.half_sides_px) ** 2).mean(1))
        boxes, grades = corners_uv.reshape(-1, 4), rows[:, 11:].argmax(1)
        closer = Detections(boxes, rows[:, 4], grades, points_uv[:, 0], points_uv[:, 1], sigma_px)
        return _blended(proposals, closer)[(boxes[:, 2:] - boxes[:, :2] >= 1).all(1)]


def _blended(first: Detections, closer: Detections) -> Detections:
    """The close-up is better on simulated shoots, but the first look carries over to real ones."""

    def mixed(of_first: Array, of_closer: Array, first_share: float) -> Array:
        return of_closer + first_share * (of_first - of_closer)

    first_odds, closer_odds = (logit(look.scores.clip(1e-3, 0.99)) for look in (first, closer))
    disagreement_px = np.hypot(*(first.cut_uv - closer.cut_uv).T)
    return Detections(
        mixed(first.boxes_xyxy, closer.boxes_xyxy, 0.2),
        expit(mixed(first_odds, closer_odds, 0.5) + _ODDS_LIFT),
        closer.grades,
        mixed(first.cut_uv, closer.cut_uv, 0.4),
        mixed(first.tip_uv, closer.tip_uv, 0.2),
        np.hypot(closer.cut_sigma_px, 0.3 * disagreement_px),
    )
