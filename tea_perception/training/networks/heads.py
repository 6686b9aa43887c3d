"""Detection heads. Each turns feature maps into the same kind of predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tea_perception.grades import GRADES, UNKNOWN

_RARE_LOGIT = -5.0


class Predictions(NamedTuple):
    """For N places in each image, in input pixels with the image's left edge at 0."""

    centres_uv: Tensor
    strides: Tensor
    boxes_xyxy: Tensor
    score_logits: Tensor
    class_logits: Tensor
    #: Cut point, then tip.
    points_uv: Tensor | None = None
    cut_sigma_px: Tensor | None = None
    #: Which pixels are shoot, at a quarter of the size. Only training reads it.
    mask_logits: Tensor | None = None


def _cell_centres(features: Tensor, stride: int) -> Tensor:
    rows, columns = (torch.arange(size, device=features.device) for size in features.shape[2:])
    v, u = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack([u, v], -1).reshape(-1, 2).float() + 0.5) * stride


def _boxes(centres_uv: Tensor, sizes_px: Tensor) -> Tensor:
    return torch.cat([centres_uv - sizes_px / 2, centres_uv + sizes_px / 2], -1)


class AnchorHead(nn.Module):
    """YOLOv3's head: three anchors a cell, each with a box, a confidence and one class."""

    classes: Sequence[str] = ("shoot",)
    has_points = False
    _ANCHORS_IN_STRIDES: Sequence[tuple[float, float]] = ((2.0, 4.0), (4.0, 4.0), (3.5, 7.0))

    def __init__(self, channels: Sequence[int], strides: Sequence[int]) -> None:
        super().__init__()
        self.strides = strides
        outputs = [nn.Conv2d(inputs, 3 * 6, 1) for inputs in channels]
        for output in outputs:
            nn.init.constant_(output.get_parameter("bias")[4::6], _RARE_LOGIT - 2)
        self.outputs = nn.ModuleList(outputs)

    def raw(self, maps: Sequence[Tensor]) -> list[Tensor]:
        return [output(features) for output, features in zip(self.outputs, maps, strict=True)]

    def forward(self, maps: Sequence[Tensor]) -> Predictions:
        levels = []
        for raw, stride in zip(self.raw(maps), self.strides, strict=True):
            centres = _cell_centres(raw, stride)[:, None].expand(-1, 3, -1)
            # `unflatten` would bake the traced image's size into the ONNX file.
            values = raw.float().permute(0, 2, 3, 1).reshape(raw.shape[0], -1, 3, 6)
            middles = centres + (values[..., :2].sigmoid() - 0.5) * 3 * stride
            anchors = values.new_tensor(self._ANCHORS_IN_STRIDES) * stride
            boxes = _boxes(middles, anchors * values[..., 2:4].clamp(max=4).exp())
            centres, values = centres.flatten(0, 1), values.flatten(1, 2)
            strides = torch.full_like(centres[:, 0], stride)
            levels.append((centres, strides, boxes.flatten(1, 2), values[..., 4], values[..., 5:]))
        joined = zip(zip(*levels, strict=True), (0, 0, 1, 1, 1), strict=True)
        return Predictions(*(torch.cat(parts, axis) for parts, axis in joined))


class ZoneHead(AnchorHead):
    """Picking zones are small and square."""

    classes = ("picking_zone",)
    _ANCHORS_IN_STRIDES = ((1.2, 1.2), (2.0, 2.0), (3.2, 3.2))


class PointHead(nn.Module):
    """Anchor-free, on one map: box, score, grade, cut point with its spread, and tip."""

    classes = GRADES[:UNKNOWN]
    has_points = True
    _COLUMNS = (1, 2, 2, 4, 1, len(classes))
    _STRIDE = 8

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.output = nn.Conv2d(channels, sum(self._COLUMNS), 1)
        self.mask = nn.Sequential(nn.Conv2d(channels, 4, 1), nn.PixelShuffle(2))
        nn.init.normal_(self.output.weight, std=0.01)
        nn.init.constant_(self.output.get_parameter("bias")[:1], _RARE_LOGIT)

    def forward(self, maps: Sequence[Tensor]) -> Predictions:
        (features,) = maps
        centres = _cell_centres(features, self._STRIDE)
        values = self.output(features).float().flatten(2).transpose(1, 2)
        score, offset, log_size, points, log_sigma, grades = values.split(self._COLUMNS, -1)
        middles = centres + offset * self._STRIDE
        sizes = 3 * self._STRIDE * log_size.clamp(max=4).exp()
        # Points are placed by the box, so that one rule serves shoots of every size.
        half_sizes = sizes.detach() / 2
        points_uv = middles.detach().repeat(1, 1, 2) + points * half_sizes.repeat(1, 1, 2)
        sigma_px = 0.3 * half_sizes.mean(-1) * log_sigma[..., 0].clamp(-4, 3).exp()
        return Predictions(
            centres,
            torch.full_like(centres[:, 0], self._STRIDE),
            _boxes(middles, sizes),
            score[..., 0],
            grades,
            points_uv,
            sigma_px,
            self.mask(features).float()[:, 0] if self.training else None,
        )
