"""Muon for the convolutions and AdamW for the rest, on a cosine schedule."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tea_perception.training.networks.network import Trainable

_WARM_UP_SHARE = 0.02
_FINAL_RATE_SHARE = 0.01


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).reshape(len(kernel), -1)


def _groups(tensors: Sequence[Tensor], rate_shares: list[float]) -> list[dict[str, Any]]:
    by_share: dict[float, list[Tensor]] = {}
    for tensor, share in zip(tensors, rate_shares, strict=True):
        by_share.setdefault(share, []).append(tensor)
    return [{"params": group, "rate_share": share} for share, group in by_share.items()]


class Optimiser:
    """The network must be channels-last: only then is a kernel's matrix a view of it."""

    def __init__(self, network: Trainable, learning_rate: float) -> None:
        self.learning_rate = learning_rate
        self.parameters = list(network.parameters())
        # Outputs have a bias, and depthwise or attention kernels have hardly any inputs.
        self.kernels = [
            module.weight
            for module in network.modules()
            if isinstance(module, nn.Conv2d) and module.bias is None and module.weight.shape[1] > 2
        ]
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        in_muon = set(map(id, self.kernels))
        others = [parameter for parameter in self.parameters if id(parameter) not in in_muon]
        shares: dict[Tensor, float] = dict.fromkeys(
            network.backbone.parameters(), network.backbone_rate_share
        )
        muon_groups = _groups(self.matrices, [shares.get(kernel, 1) for kernel in self.kernels])
        adam_groups = _groups(others, [shares.get(parameter, 1) for parameter in others])
        self.optimisers = [
            torch.optim.Muon(muon_groups, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(adam_groups, weight_decay=0, fused=True),
        ]

    def step(self, progress: float) -> None:
        cosine = (1 + math.cos(math.pi * progress)) / 2
        warmth = min(0.05 + progress / _WARM_UP_SHARE, 1)
        rate = self.learning_rate * warmth * max(cosine, _FINAL_RATE_SHARE)
        nn.utils.clip_grad_norm_(self.parameters, 10)
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("rate_share", 1)
            optimiser.step()
        for parameter in self.parameters:
            parameter.grad = None

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self.optimisers]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self.optimisers, states, strict=False):
            optimiser.load_state_dict(state)
