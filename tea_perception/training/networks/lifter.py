"""The network that takes a shoot's patch to 3D, and its loss."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from tea_perception.picking.patches import COLUMNS, ROWS
from tea_perception.picking.sightings import NUMBERS, PLANES
from tea_perception.training.lifter_stream import LifterBatch
from tea_perception.training.networks.blocks import ConvUnit, Residual
from tea_perception.training.networks.network import Trainable

_UNIT_M = 0.01
_USUAL_LENGTHS_M = (0.02, 0.025, 0.0004, 0.0015)
#: A pick that is this wrong has failed, and it does not matter by how much.
_LOST_M = 0.015
#: A normal error's deviation over its mean size.
_SIGMAS_PER_MEAN = math.sqrt(math.pi / 2)


class Lifter(Trainable):
    """Gives the cut point's distance behind the contour, the axis, and two deviations in metres."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = nn.Sequential(
            ConvUnit(len(PLANES) + 1, 32, 3, 2),
            Residual(ConvUnit(32, 32, 3)),
            ConvUnit(32, 32, 3, 2),
            Residual(ConvUnit(32, 32, 3)),
        )
        self.head = nn.Sequential(
            ConvUnit(32 * 6 * 5 + 32, 160), Residual(ConvUnit(160, 160), ConvUnit(160, 160))
        )
        self.context = nn.Linear(len(NUMBERS), 32)
        self.output = nn.Conv2d(160, 7, 1)
        nn.init.normal_(self.output.weight, std=0.01)

    def forward(self, inputs: Tensor) -> Tensor:
        planes = inputs[:, : -len(NUMBERS)].reshape(-1, len(PLANES), ROWS, COLUMNS)
        relief_m, masks = planes.split([1, len(PLANES) - 1], 1)
        reliefs = [relief_m / 0.04, (relief_m / _UNIT_M).clamp(-2, 2)]
        maps = torch.cat([*reliefs, masks], 1).contiguous(memory_format=torch.channels_last)
        lengths_m, gravity, line_m = inputs[:, -len(NUMBERS) :].split([4, 4, 3], 1)
        logs = (lengths_m / inputs.new_tensor(_USUAL_LENGTHS_M)).clamp(0.15, 4).log()
        line = (line_m / _UNIT_M).clamp(-5, 5)
        context = self.context(torch.cat([2 * logs, gravity, 2 * line], 1))
        features = self.backbone(maps).flatten(1)
        summary = self.head(torch.cat([features, context], 1)[..., None, None]).float()
        with torch.autocast(inputs.device.type, enabled=False):
            trust, behind, turn, log_sigmas = self.output(summary).flatten(1).split([1, 1, 3, 2], 1)
        # The fitted line is the first guess, as far as the network trusts it.
        at_cut, rise, _ = ((trust + 1).sigmoid() * line).split(1, 1)
        axes = turn + torch.cat([lengths_m[:, :1] / _UNIT_M, torch.zeros_like(rise), rise], 1)
        sigmas_m = 0.0003 + 0.003 * log_sigmas.clamp(max=3).exp()
        return torch.cat([_UNIT_M * (at_cut + 0.5 * behind), axes, sigmas_m], 1)

    def losses(self, batch: LifterBatch) -> dict[str, Tensor]:
        behind_m, axes, sigmas_m = self(batch.inputs).split([1, 3, 2], 1)
        misses_m = behind_m[:, 0] - batch.cut_m[:, 2]
        chords = functional.normalize(axes) - batch.axes
        # Across, it is the deviation on each of two axes.
        across_m = batch.cut_m[:, :2].norm(dim=1) / math.sqrt(2)
        errors_m = torch.stack([misses_m.detach().abs(), across_m], 1).clamp(max=_LOST_M)
        return {
            # Between a shoot and the leaf behind it there is only air, so this picks one of them.
            "depth": (misses_m / 0.003).square().log1p().mean(),
            "axis": 3 * (chords.square().sum(1) + 1e-3).sqrt().mean(),
            "sigma": 0.5
            * ((sigmas_m / 0.001).log() + _SIGMAS_PER_MEAN * errors_m / sigmas_m).mean(),
        }
