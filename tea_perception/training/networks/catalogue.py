"""Builds a network from its description."""

from tea_perception.training.networks.narrow import narrow_csp
from tea_perception.training.networks.network import Network
from tea_perception.training.networks.yolov4 import Yolov4
from tea_perception.training.networks.yolov7 import Yolov7
from tea_perception.training.plan import Architecture


def build_network(architecture: Architecture, pretrained: bool = False) -> Network:
    """`pretrained` downloads ImageNet weights for the backbones that have them."""
    sizes = (architecture.width, architecture.depth)
    match architecture.network:
        case "narrow":
            return narrow_csp(architecture.attention, *sizes)
        case "yolov4":
            return Yolov4(False, "none", *sizes)
        case "yolov4-lighted":
            return Yolov4(True, architecture.attention, *sizes)
        case "mobilenetv4":
            from tea_perception.training.networks.imagenet import narrow_mobilenet

            return narrow_mobilenet(architecture.attention, architecture.width, pretrained)
        case "deeplab":
            from tea_perception.training.networks.deeplab import Deeplab

            return Deeplab(architecture.attention, *sizes, pretrained)
        case _:
            return Yolov7(*sizes)
