"""Each detection ends as a pick or as a rejection with a reason."""

import numpy as np

from tea_perception.detection.detections import Detections
from tea_perception.frame import Frame
from tea_perception.geometry import tool_sides
from tea_perception.picking import paper, refined, screening
from tea_perception.picking.lifted import ACCEPTED, Lifted
from tea_perception.picking.picks import Picks, Rejections
from tea_perception.settings import Settings


def find_picks(
    frame: Frame, detections: Detections, settings: Settings
) -> tuple[Picks, Rejections]:
    """The picks, in the optical frame, that are certain enough to cut at."""
    return without_rough(*measure_shoots(frame, detections, settings), settings)


def without_rough(
    picks: Picks, rejected: Rejections, settings: Settings
) -> tuple[Picks, Rejections]:
    if settings.method == "paper":
        return picks, rejected
    rough = picks.sigmas_m > settings.max_pick_sigma_m
    uncertain = Rejections(picks.boxes_xyxy[rough], np.full(rough.sum(), "uncertain", object))
    return picks[~rough], Rejections.concatenate([rejected, uncertain])


def measure_shoots(
    frame: Frame, detections: Detections, settings: Settings
) -> tuple[Picks, Rejections]:
    """Rough picks too: their direction is good, and over many frames that fixes a target."""
    is_baseline = settings.method == "paper"
    detections = screening.clipped(detections, frame.intrinsics)
    boxes = detections.boxes_xyxy
    reasons = np.full(len(detections), ACCEPTED, object)
    if not is_baseline:
        reasons[screening.at_border(boxes, frame.intrinsics)] = "at_border"
    reasons[screening.has_no_area(boxes)] = "bad_box"

    picks = Picks.empty()
    if (rows := reasons == ACCEPTED).any():
        method = paper if is_baseline else refined
        reasons[rows], shoots = method.measure(frame, detections[rows], settings)
        rows = reasons == ACCEPTED
        if not is_baseline:
            reasons[rows] = screening.doubts(shoots, detections.scores[rows], settings)
        accepted = reasons == ACCEPTED
        picks = _poses(frame, detections[accepted], shoots[accepted[rows]], settings)
    rejected = reasons != ACCEPTED
    return picks, Rejections(boxes[rejected], reasons[rejected])


def _poses(frame: Frame, detections: Detections, shoots: Lifted, settings: Settings) -> Picks:
    positions_m = shoots.cut_m - settings.cut_offset_m * shoots.axes
    wanted_side = np.array(settings.tool_side)
    if not wanted_side.any():
        wanted_side = -positions_m
    elif settings.target_frame and frame.pose:
        wanted_side = wanted_side @ frame.pose.target_from_camera[:3, :3]
    return Picks(
        boxes_xyxy=detections.boxes_xyxy,
        scores=detections.scores,
        grades=detections.grades,
        pixel_uv=frame.intrinsics.project(positions_m),
        positions_m=positions_m,
        axes=shoots.axes,
        sides=tool_sides(shoots.axes, wanted_side),
        covariances=shoots.covariances,
        bias_sigmas_m=shoots.bias_sigmas_m,
    )
