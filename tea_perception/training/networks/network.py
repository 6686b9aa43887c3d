"""What the training loop and the exporter ask of a network."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tea_perception.detection.model_info import LayoutName
from tea_perception.training.batches import TrainingBatch
from tea_perception.training.detection_loss import detection_losses
from tea_perception.training.networks.heads import AnchorHead, PointHead, Predictions

MIDDLE_LEVEL = 110


class Trainable(nn.Module):
    """`forward` gives what the ONNX file gives. `backbone` is the part that training may freeze."""

    backbone: nn.Module
    #: The backbone's learning rate over that of the rest.
    backbone_rate_share = 1.0

    def losses(self, batch: Any) -> dict[str, Tensor]:
        raise NotImplementedError


class Network(Trainable):
    """Takes uint8 BGR images as batch x height x width x 3, in multiples of `stride`."""

    layout: LayoutName
    stride: int

    @property
    def classes(self) -> Sequence[str]:
        raise NotImplementedError

    @property
    def has_points(self) -> bool:
        return False


def as_channels(images: Tensor) -> Tensor:
    """Centred levels. The first batch norm scales them, and export folds that away."""
    # TensorRT can do nothing with uint8 but cast it.
    return images.float().permute(0, 3, 1, 2) - MIDDLE_LEVEL


class DetectionNetwork(Network):
    layout: LayoutName = "shoots"
    head: AnchorHead | PointHead

    @property
    def classes(self) -> Sequence[str]:
        return self.head.classes

    @property
    def has_points(self) -> bool:
        return self.head.has_points

    def maps(self, images: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def predict(self, images: Tensor) -> Predictions:
        return self.head(self.maps(images))

    def losses(self, batch: TrainingBatch) -> dict[str, Tensor]:
        predictions = self.predict(batch.images)
        with torch.autocast(batch.images.device.type, enabled=False):
            return detection_losses(predictions, batch)

    def forward(self, images: Tensor) -> Tensor:
        found = self.predict(images)
        scores = found.score_logits.sigmoid()[..., None]
        if found.points_uv is None or found.cut_sigma_px is None:
            points = torch.zeros_like(scores).expand(-1, -1, 5)
        else:
            points = torch.cat([found.points_uv, found.cut_sigma_px[..., None]], -1)
        return torch.cat([found.boxes_xyxy, scores, points, found.class_logits.softmax(-1)], -1)
