"""The second paper's detector of picking zones: YOLOv7."""

from itertools import pairwise, starmap

import torch
from torch import Tensor, nn

from tea_perception.training.networks.blocks import Activation, ConvUnit, Spp, leaky_relu, scaled
from tea_perception.training.networks.heads import ZoneHead
from tea_perception.training.networks.network import DetectionNetwork, as_channels
from tea_perception.training.networks.yolov4 import Stages


class Elan(nn.Module):
    """E-ELAN: two entries and a chain of units, merged. In the neck every unit is tapped."""

    def __init__(
        self,
        inputs: int,
        hidden: int,
        outputs: int,
        units: int,
        activation: Activation,
        in_neck: bool = False,
    ) -> None:
        super().__init__()
        entry = 2 * hidden if in_neck else hidden
        chain = [ConvUnit(hidden if n else entry, hidden, 3, 1, activation) for n in range(units)]
        per_tap = 1 if in_neck else 2
        self.entries = nn.ModuleList(ConvUnit(inputs, entry, 1, 1, activation) for _ in range(2))
        self.taps = nn.ModuleList(
            nn.Sequential(*chain[start : start + per_tap]) for start in range(0, units, per_tap)
        )
        self.merge = ConvUnit(2 * entry + len(self.taps) * hidden, outputs, 1, 1, activation)

    def forward(self, features: Tensor) -> Tensor:
        maps = [entry(features) for entry in self.entries]
        for tap in self.taps:
            maps.append(tap(maps[-1]))
        return self.merge(torch.cat(maps, 1))


class MpConv(nn.Module):
    """Halves the size twice over, by a max pool and by a convolution, and joins the two."""

    def __init__(self, inputs: int, outputs: int, activation: Activation) -> None:
        super().__init__()
        half = outputs // 2
        self.pooled = nn.Sequential(nn.MaxPool2d(2), ConvUnit(inputs, half, 1, 1, activation))
        self.strided = nn.Sequential(
            ConvUnit(inputs, half, 1, 1, activation), ConvUnit(half, half, 3, 2, activation)
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.pooled(features), self.strided(features)], 1)


class SppCspc(nn.Module):
    def __init__(self, inputs: int, outputs: int, activation: Activation) -> None:
        super().__init__()

        def unit(inputs: int, kernel: int) -> ConvUnit:
            return ConvUnit(inputs, outputs, kernel, 1, activation)

        before = [unit(inputs, 1), unit(outputs, 3), unit(outputs, 1)]
        self.deep = nn.Sequential(*before, Spp(), unit(4 * outputs, 1), unit(outputs, 3))
        self.bypass, self.merge = unit(inputs, 1), unit(2 * outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.merge(torch.cat([self.deep(features), self.bypass(features)], 1))


class Yolov7(DetectionNetwork):
    """Below a `depth` of 1 it takes YOLOv7-tiny's stem, activation and slimmer blocks."""

    layout = "zones"
    stride = 32

    def __init__(self, width: float, depth: float) -> None:
        super().__init__()
        base, units, tiny = scaled(64, width), max(round(4 * depth), 1), depth < 1
        activation, growth = (leaky_relu, 2) if tiny else (nn.SiLU, 4)
        levels = [growth * base * factor for factor in (1, 2, 4, 4)]

        def unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> ConvUnit:
            return ConvUnit(inputs, outputs, kernel, stride, activation)

        def stage(inputs: int, outputs: int) -> nn.Module:
            elan = Elan(inputs, outputs // growth, outputs, units, activation)
            return nn.Sequential(MpConv(inputs, inputs, activation), elan)

        def fusion(outputs: int) -> Elan:
            return Elan(2 * outputs, outputs // 2, outputs, units, activation, in_neck=True)

        stem = [unit(3, base, 3, 2)]
        if not tiny:
            stem = [unit(3, base // 2, 3), unit(base // 2, base, 3, 2), unit(base, base, 3)]
        self.backbone = Stages(
            *stem,
            unit(base, 2 * base, 3, 2),
            Elan(2 * base, base, levels[0], units, activation),
            *starmap(stage, pairwise(levels)),
            kept=3,
        )
        necks = [2 * base, 4 * base, 8 * base]
        self.spp = SppCspc(levels[3], necks[2], activation)
        self.laterals = nn.ModuleList(map(unit, levels[1:3], necks))
        self.enlarge = nn.ModuleList(
            nn.Sequential(unit(2 * neck, neck), nn.Upsample(scale_factor=2)) for neck in necks[:2]
        )
        self.downward = nn.ModuleList(map(fusion, necks[:2]))
        self.shrink = nn.ModuleList(MpConv(neck // 2, neck, activation) for neck in necks[1:])
        self.upward = nn.ModuleList(map(fusion, necks[1:]))
        # RepConv in the form in which it is deployed.
        self.towers = nn.ModuleList(unit(neck, 2 * neck, 3) for neck in necks)
        self.head = ZoneHead([2 * neck for neck in necks], (8, 16, 32))

    def maps(self, images: Tensor) -> list[Tensor]:
        levels = self.backbone(as_channels(images))
        levels[2] = self.spp(levels[2])
        for index in (1, 0):
            pair = [self.laterals[index](levels[index]), self.enlarge[index](levels[index + 1])]
            levels[index] = self.downward[index](torch.cat(pair, 1))
        for index in (0, 1):
            pair = [self.shrink[index](levels[index]), levels[index + 1]]
            levels[index + 1] = self.upward[index](torch.cat(pair, 1))
        return [tower(level) for tower, level in zip(self.towers, levels, strict=True)]
