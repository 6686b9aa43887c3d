"""Matches predictions to labels and scores them. Every detection head shares this."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.training.batches import TrainingBatch
from tea_perception.training.networks.heads import Predictions

_PLACES_PER_OBJECT = 5
#: People miss some shoots and disagree on grades; the simulator does neither.
_TRUST_IN_LABELS = 0.5


def trust_in(simulated: Tensor) -> Tensor:
    return torch.where(simulated, 1.0, _TRUST_IN_LABELS)


def overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes, row by row."""
    inner = torch.minimum(a[:, 2:], b[:, 2:]) - torch.maximum(a[:, :2], b[:, :2])
    outer = torch.maximum(a[:, 2:], b[:, 2:]) - torch.minimum(a[:, :2], b[:, :2])
    shared, hull = inner.clamp(min=0).prod(1), outer.prod(1)
    union = (a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - shared
    return shared / union, shared / union - (hull - union) / hull


@torch.no_grad()
def _assign(found: Predictions, batch: TrainingBatch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each object takes the places near its middle that already fit it best.

    Returns the image, object and place of each match, and the places on ignored objects.
    """
    images, objects = (batch.findable | batch.ignored).nonzero(as_tuple=True)
    boxes = batch.boxes_xyxy[images, objects]
    middles, half_sizes = (boxes[:, 2:] + boxes[:, :2]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    reach = torch.maximum(0.7 * half_sizes[:, None], 0.8 * found.strides[None, :, None])
    offsets = ((found.centres_uv[None] - middles[:, None]) / reach).abs()
    distance = torch.maximum(offsets[..., 0], offsets[..., 1])
    rows, places = (distance < 1).nonzero(as_tuple=True)
    ignored = batch.ignored[images, objects][rows]
    excused = torch.zeros_like(found.score_logits, dtype=torch.bool)
    excused[images[rows[ignored]], places[ignored]] = True

    rows, places = rows[~ignored], places[~ignored]
    iou, _ = overlaps(found.boxes_xyxy[images[rows], places], boxes[rows])
    score = found.score_logits[images[rows], places].sigmoid()
    fitness = (iou + 0.05) ** 2 * score**0.25 * (1.3 - distance[rows, places])
    table = torch.zeros_like(distance).index_put_((rows, places), fitness)
    bar = table.topk(_PLACES_PER_OBJECT, 1).values[:, -1]
    # A place that two objects want goes to the one that it fits better.
    cells = images[rows] * len(found.strides) + places
    fitness = fitness * (fitness >= bar[rows])
    best = fitness.new_zeros(excused.numel()).scatter_reduce_(0, cells, fitness, "amax")
    kept = (fitness > 0) & (fitness == best[cells])
    return images[rows[kept]], objects[rows[kept]], places[kept], excused


def detection_losses(found: Predictions, batch: TrainingBatch) -> dict[str, Tensor]:
    images, objects, places, excused = _assign(found, batch)
    count = max(len(images), _PLACES_PER_OBJECT * len(batch.images))
    boxes = batch.boxes_xyxy[images, objects]
    iou, generalised_iou = overlaps(found.boxes_xyxy[images, places], boxes)
    trust = trust_in(batch.simulated)

    # A score learns how well its box fits, so that the best box of a shoot ranks first.
    wanted = torch.zeros_like(found.score_logits)
    wanted[images, places] = (0.2 + iou.detach()).clamp(max=1)
    weights = trust[:, None] * ~excused
    weights[images, places] = 1
    score = functional.binary_cross_entropy_with_logits(
        found.score_logits, wanted, weights, reduction="sum"
    )
    # IoU alone pulls weakly on a thin box that is still far off.
    sizes = (boxes[:, 2:] - boxes[:, :2]).norm(dim=1)
    edge_errors = (found.boxes_xyxy[images, places] - boxes).abs().sum(1) / sizes
    box = 1.5 * (1 - generalised_iou) + 1.5 * edge_errors
    losses = {"score": score / count, "box": box.sum() / count}

    if (class_count := found.class_logits.shape[-1]) > 1:
        grade = functional.cross_entropy(
            found.class_logits[images, places],
            batch.grades[images, objects],
            ignore_index=class_count,
            reduction="none",
        )
        losses["grade"] = 0.6 * (grade * trust[images]).sum() / count
    if found.points_uv is not None and found.cut_sigma_px is not None:
        points = batch.points_uv[images, objects].unflatten(1, (2, 2))
        labelled = points.isfinite().all(-1)
        errors = found.points_uv[images, places].unflatten(1, (2, 2)) - points.nan_to_num()
        distances = (errors.square().sum(-1) + 0.05).sqrt() * labelled
        losses["points"] = ((distances / sizes[:, None]) @ sizes.new_tensor([4, 2])).sum() / count
        # The likelihood of a 2D Laplace error whose deviation on each axis is sigma.
        sigma = found.cut_sigma_px[images, places]
        surprise = 2 * (sigma / sizes * 16).log() + math.sqrt(3) * distances[:, 0].detach() / sigma
        losses["sigma"] = 0.1 * (surprise * labelled[:, 0]).sum() / count
    if found.mask_logits is not None:
        masks = functional.avg_pool2d(batch.masks.float(), 4) / 255
        weights = (trust * batch.has_mask)[:, None, None]
        losses["mask"] = 8 * functional.binary_cross_entropy_with_logits(
            found.mask_logits, masks, weights
        )
    return losses
