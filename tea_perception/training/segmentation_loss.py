"""The focal loss of the segmenter."""

import torch
from torch import Tensor
from torch.nn import functional

from tea_perception.training.batches import TrainingBatch
from tea_perception.training.detection_loss import trust_in

_ALPHA, _GAMMA = 0.5, 2
#: Shoots cover few pixels, so the plain mean would read as zero in the progress lines.
_SCALE = 100


def focal_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Of each pixel. `wanted` may lie between 0 and 1, as it does on a resampled edge."""
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    alpha = _ALPHA * wanted + (1 - _ALPHA) * (1 - wanted)
    return alpha * (logits.sigmoid() - wanted).abs() ** _GAMMA * entropy


def segmentation_losses(logits: Tensor, batch: TrainingBatch) -> dict[str, Tensor]:
    of_images = focal_loss(logits, batch.masks.float() / 255).mean((1, 2))
    return {"focal": _SCALE * torch.mean(of_images * trust_in(batch.simulated) * batch.has_mask)}
