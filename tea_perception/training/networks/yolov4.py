"""The first paper's networks: YOLOv4, and YOLOv4-lighted with a choice of attention."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from tea_perception.training.networks.attention import ATTENTIONS
from tea_perception.training.networks.blocks import (
    ConvUnit,
    CspStage,
    Spp,
    bottleneck_chain,
    leaky_relu,
    scaled,
)
from tea_perception.training.networks.heads import AnchorHead
from tea_perception.training.networks.network import DetectionNetwork, as_channels

_DARKNET_BLOCKS = (1, 2, 8, 8, 4)


class Stages(nn.Sequential):
    """Returns the last `kept` stages' maps, finest first."""

    def __init__(self, *stages: nn.Module, kept: int) -> None:
        super().__init__(*stages)
        self.kept = kept

    def forward(self, input: Tensor) -> list[Tensor]:
        maps = [input]
        for stage in self:
            maps.append(stage(maps[-1]))
        return maps[-self.kept :]


class _Join(nn.Module):
    """Fuses a neighbouring level, brought to size by `carry`, into this one."""

    def __init__(self, carry: nn.Module, lateral: nn.Module, channels: int) -> None:
        super().__init__()
        self.carry, self.lateral = carry, lateral
        self.fuse = bottleneck_chain(2 * channels, channels, 5, leaky_relu)

    def forward(self, neighbour: Tensor, level: Tensor) -> Tensor:
        return self.fuse(torch.cat([self.lateral(level), self.carry(neighbour)], 1))


class Yolov4(DetectionNetwork):
    """`lighted` drops the last stage, reads stride 4 in its place, and makes PANet an FPN."""

    def __init__(self, lighted: bool, attention: str, width: float, depth: float) -> None:
        super().__init__()
        stage_count = 4 if lighted else 5
        self.stride = 2**stage_count
        widths = [scaled(32 * 2**index, width) for index in range(stage_count + 1)]
        stages = [
            CspStage(inputs, outputs, max(round(blocks * depth), 1), nn.Mish, split=blocks > 1)
            for (inputs, outputs), blocks in zip(pairwise(widths), _DARKNET_BLOCKS, strict=False)
        ]
        self.backbone = Stages(ConvUnit(3, widths[0], 3, 1, nn.Mish), *stages, kept=3)
        levels = widths[-3:]
        necks = [channels // 2 for channels in levels]

        def unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> ConvUnit:
            return ConvUnit(inputs, outputs, kernel, stride, leaky_relu)

        self.attentions = nn.ModuleList(map(ATTENTIONS[attention], levels))
        self.spp = nn.Sequential(
            bottleneck_chain(levels[2], necks[2], 3, leaky_relu),
            Spp(),
            bottleneck_chain(4 * necks[2], necks[2], 3, leaky_relu),
        )
        self.downward = nn.ModuleList(
            _Join(
                nn.Sequential(unit(necks[index + 1], necks[index]), nn.Upsample(scale_factor=2)),
                unit(levels[index], necks[index]),
                necks[index],
            )
            for index in (1, 0)
        )
        self.upward = nn.ModuleList(
            _Join(unit(necks[index - 1], necks[index], 3, 2), nn.Identity(), necks[index])
            for index in (() if lighted else (1, 2))
        )
        self.towers = nn.ModuleList(unit(channels, 2 * channels, 3) for channels in necks)
        strides = [self.stride // 4, self.stride // 2, self.stride]
        self.head = AnchorHead([2 * channels for channels in necks], strides)

    def maps(self, images: Tensor) -> list[Tensor]:
        levels = self.backbone(as_channels(images))
        levels = [attend(level) for attend, level in zip(self.attentions, levels, strict=True)]
        levels[2] = self.spp(levels[2])
        for index, join in zip((1, 0), self.downward, strict=True):
            levels[index] = join(levels[index + 1], levels[index])
        for index, join in enumerate(self.upward, 1):
            levels[index] = join(levels[index - 1], levels[index])
        return [tower(level) for tower, level in zip(self.towers, levels, strict=True)]
