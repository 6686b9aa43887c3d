"""The attention blocks that the first paper compares."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn


def _perceptron(channels: int) -> nn.Module:
    hidden = max(channels // 8, 4)
    return nn.Sequential(
        nn.Conv2d(channels, hidden, 1, bias=False),
        nn.ReLU(),
        nn.Conv2d(hidden, channels, 1, bias=False),
    )


class _AcrossChannels(nn.Module):
    """A 1D convolution along the channels, as wide as the ECA rule says."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        kernel = int((math.log2(channels) + 1) / 2) | 1
        self.convolution = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, pooled: Tensor) -> Tensor:
        return self.convolution(pooled.flatten(1)[:, None]).transpose(1, 2)[..., None]


class ChannelAttention(nn.Module):
    def __init__(self, weigh: nn.Module, with_maximum: bool) -> None:
        super().__init__()
        self.weigh, self.with_maximum = weigh, with_maximum
        #: In cells. A whole frame's maximum is higher than any training crop's, which misleads
        #: the weights; the mean of the maxima of crop-sized windows is not.
        self.window: int | None = None

    def forward(self, features: Tensor) -> Tensor:
        logits = self.weigh(nn.functional.adaptive_avg_pool2d(features, 1))
        if self.with_maximum:
            logits = logits + self.weigh(self._maximum(features))
        return features * logits.sigmoid()

    def _maximum(self, features: Tensor) -> Tensor:
        if self.window is None:
            return features.amax((2, 3), keepdim=True)
        maxima = nn.functional.max_pool2d(features, self.window, ceil_mode=True)
        return nn.functional.adaptive_avg_pool2d(maxima, 1)


class SpatialAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        pooled = torch.cat([features.mean(1, keepdim=True), features.amax(1, keepdim=True)], 1)
        return features * self.convolution(pooled).sigmoid()


def cbam(channels: int) -> nn.Module:
    return nn.Sequential(ChannelAttention(_perceptron(channels), True), SpatialAttention())


def icbam(channels: int) -> nn.Module:
    """CBAM with a 1D convolution in the place of its fully connected layers."""
    return nn.Sequential(ChannelAttention(_AcrossChannels(channels), True), SpatialAttention())


ATTENTIONS: dict[str, Callable[[int], nn.Module]] = {
    "none": lambda channels: nn.Identity(),
    "se": lambda channels: ChannelAttention(_perceptron(channels), False),
    "eca": lambda channels: ChannelAttention(_AcrossChannels(channels), False),
    "cbam": cbam,
    "icbam": icbam,
}
