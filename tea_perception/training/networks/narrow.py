"""The shipped network: YOLOv4-lighted's parts, sized for a CPU, with a head for cut points."""

from torch import Tensor, nn

from tea_perception.training.networks.attention import ATTENTIONS, ChannelAttention
from tea_perception.training.networks.blocks import ConvUnit, CspStage, Spp, relu, scaled
from tea_perception.training.networks.heads import PointHead
from tea_perception.training.networks.network import DetectionNetwork, as_channels
from tea_perception.training.networks.yolov4 import Stages

_ATTENTION_WINDOW_PX = 256


class Narrow(DetectionNetwork):
    """Attention, SPP and FPN on a backbone's maps at strides 8 and 16."""

    stride = 16

    def __init__(self, backbone: nn.Module, channels: list[int], attention: str, neck: int) -> None:
        super().__init__()
        fine, coarse = channels
        self.backbone = backbone
        self.attentions = nn.ModuleList(map(ATTENTIONS[attention], channels))
        for block, stride in zip(self.attentions, (8, 16), strict=True):
            for module in block.modules():
                if isinstance(module, ChannelAttention):
                    module.window = _ATTENTION_WINDOW_PX // stride
        self.spp = nn.Sequential(
            ConvUnit(coarse, neck),
            Spp(),
            ConvUnit(4 * neck, 2 * neck),
            ConvUnit(2 * neck, neck, 3),
            nn.Upsample(scale_factor=2),
        )
        self.lateral = ConvUnit(fine, neck)
        self.tower = nn.Sequential(ConvUnit(neck, neck, 3), ConvUnit(neck, neck * 4 // 3))
        self.head = PointHead(neck * 4 // 3)

    def maps(self, images: Tensor) -> list[Tensor]:
        levels = self.backbone(as_channels(images))
        fine, coarse = (
            attend(level) for attend, level in zip(self.attentions, levels, strict=True)
        )
        return [self.tower(self.lateral(fine) + self.spp(coarse))]


def narrow_csp(attention: str, width: float, depth: float) -> Narrow:
    stem, fine, coarse, neck = (scaled(channels, width) for channels in (32, 64, 128, 48))
    blocks = max(round(2 * depth), 1)
    # One strided convolution reaches stride 4, since large maps cost the most time.
    backbone = Stages(
        ConvUnit(3, stem, 6, 4),
        ConvUnit(stem, stem, 3),
        CspStage(stem, fine, blocks, relu),
        CspStage(fine, coarse, blocks, relu),
        kept=2,
    )
    return Narrow(backbone, [fine, coarse], attention, neck)
