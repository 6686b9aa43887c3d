"""The second stage: one proposed shoot, seen closer and always at the same size."""

import torch
from torch import Tensor, nn

from tea_perception.grades import UNKNOWN
from tea_perception.training.close_up_loss import Findings, close_up_losses
from tea_perception.training.close_up_stream import CloseUpBatch
from tea_perception.training.networks.blocks import ConvUnit, Residual, whole_map_unit
from tea_perception.training.networks.network import Trainable, as_channels

_COLUMNS = (2, 2, 1, 4, 2, UNKNOWN)


def _at_even_contrast(images: Tensor) -> Tensor:
    """A shoot in shade looks like one in the sun. A trace of the mean colour stays."""
    levels = as_channels(images)
    samples = levels[:, :, 1::3, 1::3]
    means = samples.mean((2, 3), keepdim=True)
    gains = 1 / ((samples - means).abs().mean((1, 2, 3), keepdim=True) + 4)
    return levels * gains + means * (1 / 150 - gains)


class CloseUpNetwork(Trainable):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.Sequential(
            ConvUnit(3, 16, 4, 2),
            ConvUnit(16, 32, 3, 2),
            Residual(ConvUnit(32, 32, 3), ConvUnit(32, 32, 3)),
            ConvUnit(32, 64, 3, 2),
            Residual(ConvUnit(64, 64, 3)),
            Residual(ConvUnit(64, 64, 3)),
            ConvUnit(64, 96, 3, 2),
            whole_map_unit(96, 256, 3),
            Residual(ConvUnit(256, 256)),
        )
        self.output = nn.Conv2d(256, sum(_COLUMNS), 1)
        nn.init.normal_(self.output.weight, std=0.01)

    def predict(self, images: Tensor) -> Findings:
        summary = self.backbone(_at_even_contrast(images)).float()
        # In half precision a place would be coarser than a pixel of the source.
        with torch.autocast(images.device.type, enabled=False):
            values = self.output(summary).flatten(1)
        middles, log_sizes, score, points, log_sigmas, grades = values.split(_COLUMNS, 1)
        half_sizes = 0.6 * (0.3 * log_sizes).clamp(-3, 2).exp()
        return Findings(
            torch.cat([0.2 * middles - half_sizes, 0.2 * middles + half_sizes], 1),
            score[:, 0],
            0.3 * points.reshape(-1, 2, 2),
            0.01 + 0.15 * log_sigmas.clamp(max=3).exp(),
            grades,
        )

    def losses(self, batch: CloseUpBatch) -> dict[str, Tensor]:
        found = self.predict(batch.images)
        with torch.autocast(batch.images.device.type, enabled=False):
            return close_up_losses(found, batch)

    def forward(self, images: Tensor) -> Tensor:
        found = self.predict(images)
        scores, grades = found.score_logits.sigmoid()[:, None], found.class_logits.softmax(1)
        return torch.cat(
            [found.boxes_xyxy, scores, found.points.flatten(1), found.cut_sigmas, grades], 1
        )
