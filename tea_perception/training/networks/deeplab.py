"""The second paper's segmenter: DeepLabv3+ on MobileNetV2, with attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_perception.training.batches import TrainingBatch
from tea_perception.training.networks.attention import ATTENTIONS
from tea_perception.training.networks.blocks import ConvUnit, relu, scaled
from tea_perception.training.networks.imagenet import ImagenetBackbone
from tea_perception.training.networks.network import Network, as_channels
from tea_perception.training.segmentation_loss import segmentation_losses

ASPP_RATES = (6, 12, 18)
_SHOOT_PRIOR_LOGIT = -2.0


class _MobilenetV2(ImagenetBackbone):
    """Maps at strides 4 and 16. Unless `whole`, it ends after the fifth of its seven stages."""

    def __init__(self, pretrained: bool, whole: bool) -> None:
        last_map = 4 if whole else 3
        super().__init__(
            "mobilenetv2_100.ra_in1k", pretrained, output_stride=16, out_indices=(1, last_map)
        )
        if not whole:
            del self.model.blocks[5:]

    def train(self, mode: bool = True) -> "_MobilenetV2":
        """ImageNet's edges and colours stay as they are, which saves a third of each step."""
        super().train(mode)
        for early in (self.model.conv_stem, self.model.bn1, *self.model.blocks[:2]):
            early.requires_grad_(False).eval()
        return self


def _atrous(inputs: int, outputs: int, rate: int) -> ConvUnit:
    unit = ConvUnit(inputs, outputs, 3, dilation=rate)
    # In a small crop the outer taps meet only padding. Left random, they would spoil a frame.
    with torch.no_grad():
        unit.get_parameter("0.weight").mul_(functional.pad(torch.ones(1, 1), (1, 1, 1, 1)))
    return unit


class Aspp(nn.Module):
    def __init__(self, inputs: int, outputs: int, attention: str) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            [ConvUnit(inputs, outputs), *(_atrous(inputs, outputs, rate) for rate in ASPP_RATES)]
        )
        self.overview = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(inputs, outputs, 1), relu()
        )
        self.merge = nn.Sequential(
            ATTENTIONS[attention](5 * outputs), ConvUnit(5 * outputs, outputs)
        )

    def forward(self, features: Tensor) -> Tensor:
        maps = [branch(features) for branch in self.branches]
        return self.merge(torch.cat([*maps, self.overview(features).expand_as(maps[0])], 1))


class Deeplab(Network):
    """Gives each pixel's probability of being shoot, as batch x height x width."""

    layout = "mask"
    stride = 16
    backbone_rate_share = 0.3
    classes = ("shoot",)

    def __init__(self, attention: str, width: float, depth: float, pretrained: bool) -> None:
        super().__init__()
        self.backbone = backbone = _MobilenetV2(pretrained, whole=depth >= 1)
        fine, coarse = backbone.channels
        context, detail = scaled(256, width), max(scaled(48, width), fine)
        self.context = nn.Sequential(
            ATTENTIONS[attention](coarse),
            Aspp(coarse, context, attention),
            nn.Upsample(scale_factor=4, mode="bilinear"),
        )
        self.detail = ConvUnit(fine, detail)
        # A learned last enlargement keeps stems that are thinner than a cell.
        output = nn.Conv2d(context, 16, 1)
        nn.init.normal_(output.weight, std=0.01)
        nn.init.constant_(output.get_parameter("bias"), _SHOOT_PRIOR_LOGIT)
        self.decoder = nn.Sequential(
            ConvUnit(context + detail, context, 3),
            ConvUnit(context, context, 3),
            output,
            nn.PixelShuffle(4),
        )

    def logits(self, images: Tensor) -> Tensor:
        fine, coarse = self.backbone(as_channels(images))
        return self.decoder(torch.cat([self.context(coarse), self.detail(fine)], 1))[:, 0].float()

    def losses(self, batch: TrainingBatch) -> dict[str, Tensor]:
        return segmentation_losses(self.logits(batch.images), batch)

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(images).sigmoid()
