"""Scores what the close-up network says of each proposal."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.grades import UNKNOWN
from tea_perception.training.close_up_stream import CloseUpBatch
from tea_perception.training.detection_loss import overlaps, trust_in


class Findings(NamedTuple):
    """Places run from -1 to 1 across the close-up, and `cut_sigmas` holds one for each axis."""

    boxes_xyxy: Tensor
    score_logits: Tensor
    #: Cut point, then tip.
    points: Tensor
    cut_sigmas: Tensor
    class_logits: Tensor


def close_up_losses(found: Findings, batch: CloseUpBatch) -> dict[str, Tensor]:
    trust, count = trust_in(batch.simulated), len(batch.images)
    has_box, has_points = batch.boxes_xyxy[:, 0].isfinite(), batch.points[:, 0, 0].isfinite()
    weights = trust * torch.where(batch.ignored, 0.3, 1.0)

    boxes, true_boxes = found.boxes_xyxy[has_box], batch.boxes_xyxy[has_box]
    iou, generalised_iou = overlaps(boxes, true_boxes)
    box = 1 - generalised_iou + 0.4 * (boxes - true_boxes).abs().sum(1)
    # The score is a half where the box overlaps its shoot by a half.
    wanted = torch.zeros_like(found.score_logits)
    wanted[has_box] = (2.5 * iou.detach() - 0.75).clamp(0, 1)
    score = functional.binary_cross_entropy_with_logits(
        found.score_logits, wanted, trust * ~batch.ignored
    )
    grade = functional.cross_entropy(
        found.class_logits, batch.grades, ignore_index=UNKNOWN, reduction="none"
    )

    errors = found.points[has_points] - batch.points[has_points]
    distances = ((errors * batch.aspects[has_points, None]).square().sum(-1) + 1e-4).sqrt()
    # The likelihood of a Laplace error whose deviation is sigma. It also makes the network work
    # hardest on the cuts that can be placed well.
    sigmas = found.cut_sigmas[has_points]
    surprise = ((sigmas / 0.02).log() + math.sqrt(2) * errors[:, 0].abs() / sigmas).sum(1)
    losses = {
        "score": 1.5 * score,
        "box": (box * weights[has_box]).sum() / count,
        "grade": (grade * trust).mean(),
        "points": (distances @ distances.new_tensor([2, 1.5])) @ weights[has_points] / count,
        "sigma": 0.15 * surprise @ weights[has_points] / count,
    }
    return {f"close_{name}": loss for name, loss in losses.items()}
