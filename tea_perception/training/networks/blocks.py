"""Building blocks that the networks share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Activation = Callable[[], nn.Module]


def leaky_relu() -> nn.Module:
    return nn.LeakyReLU(0.1, inplace=True)


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


class ConvUnit(nn.Sequential):
    """Convolution, batch norm and activation. The output is the input's size over the stride."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        activation: Activation = relu,
        dilation: int = 1,
    ) -> None:
        padding = (dilation * (kernel - 1) + 2 - stride) // 2
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs, momentum=0.03), activation())


def whole_map_unit(inputs: int, outputs: int, size: int) -> nn.Module:
    """A fully connected layer on a square map, as a convolution so that Muon trains it."""
    convolution = nn.Conv2d(inputs, outputs, size, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.03), relu())


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


class CspStage(nn.Module):
    """Halves the size, then sends half of the channels through residual blocks."""

    def __init__(
        self, inputs: int, outputs: int, blocks: int, activation: Activation, split: bool = True
    ) -> None:
        super().__init__()
        # Darknet's first stage keeps all channels on both paths.
        path, hidden = (outputs // 2 if split else outputs), outputs // 2

        def unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> ConvUnit:
            return ConvUnit(inputs, outputs, kernel, stride, activation)

        residuals = [Residual(unit(path, hidden), unit(hidden, path, 3)) for _ in range(blocks)]
        self.shrink = unit(inputs, outputs, 3, 2)
        self.bypass = unit(outputs, path)
        self.deep = nn.Sequential(unit(outputs, path), *residuals, unit(path, path))
        self.merge = unit(2 * path, outputs)

    def forward(self, features: Tensor) -> Tensor:
        features = self.shrink(features)
        return self.merge(torch.cat([self.deep(features), self.bypass(features)], 1))


class Spp(nn.Module):
    """Joins a map with its 5, 9 and 13 px maxima, which three 5 px pools in a row give."""

    def forward(self, features: Tensor) -> Tensor:
        pooled = [features]
        for _ in range(3):
            pooled.append(nn.functional.max_pool2d(pooled[-1], 5, 1, 2))
        return torch.cat(pooled, 1)


def bottleneck_chain(
    inputs: int, outputs: int, units: int, activation: Activation
) -> nn.Sequential:
    """An odd number of units: 1 x 1 to `outputs`, 3 x 3 to twice that, and so on."""
    chain = [ConvUnit(inputs, outputs, 1, 1, activation)]
    for _ in range(units // 2):
        chain.append(ConvUnit(outputs, 2 * outputs, 3, 1, activation))
        chain.append(ConvUnit(2 * outputs, outputs, 1, 1, activation))
    return nn.Sequential(*chain)


def scaled(channels: int, width: float) -> int:
    """A multiple of 8, which vector units need."""
    return max(round(channels * width / 8), 1) * 8
