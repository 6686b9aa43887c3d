"""Backbones with ImageNet weights, from timm."""

import logging
from typing import Any

import timm
import torch
from torch import Tensor, nn

from tea_perception.errors import InputError
from tea_perception.training.networks.blocks import scaled
from tea_perception.training.networks.narrow import Narrow
from tea_perception.training.networks.network import MIDDLE_LEVEL


class ImagenetBackbone(nn.Module):
    """Takes centred BGR levels, as our own backbones do, and returns feature maps."""

    model: Any
    mean: Tensor
    spread: Tensor

    def __init__(self, name: str, pretrained: bool, **options: Any) -> None:
        super().__init__()
        # It warns that the classifier's weights go unused, which is the intention.
        logging.getLogger("timm").setLevel(logging.ERROR)
        try:
            model: Any = timm.create_model(name, pretrained, features_only=True, **options)
        except OSError as error:
            raise InputError(
                f"The ImageNet weights of '{name}' could not be downloaded from huggingface.co; "
                "connect once, after which they are cached."
            ) from error
        self.model = model
        self.channels: list[int] = model.feature_info.channels()
        for buffer, key in (("mean", "mean"), ("spread", "std")):
            levels = torch.tensor(model.pretrained_cfg[key]) * 255
            self.register_buffer(buffer, levels[:, None, None], persistent=False)

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.model((images.flip(1) + MIDDLE_LEVEL - self.mean) / self.spread)


def narrow_mobilenet(attention: str, width: float, pretrained: bool) -> Narrow:
    name = "mobilenetv4_conv_small.e2400_r224_in1k"
    backbone = ImagenetBackbone(name, pretrained, out_indices=(2, 3))
    del backbone.model.blocks[3:]  # timm would still run the stages beyond stride 16
    return Narrow(backbone, backbone.channels, attention, scaled(48, width))
