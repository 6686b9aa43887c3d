"""The training loop of every network."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, IterableDataset

from tea_perception.errors import InputError
from tea_perception.training.checkpoint import Checkpoint
from tea_perception.training.networks.network import Trainable
from tea_perception.training.optimiser import Optimiser

_SAVE_EVERY_S = 60


@dataclass(frozen=True)
class Stage:
    """One network's turn, which lasts from `start` to `end` of a run's progress."""

    network: Trainable
    batches: IterableDataset[Any]
    #: The checkpoint's entry that keeps this network.
    weights: dict[str, Any]
    start: float = 0.0
    end: float = 1.0
    frozen_share: float = 0.0


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def train(stage: Stage, run: Checkpoint, path: Path) -> Generator[dict[str, float], None, None]:
    """Advances `run` to the stage's end, yielding each step's losses.

    It is saved however this stops.
    """
    plan, network, device = run.plan, stage.network, best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = Optimiser(network, plan.learning_rate)
    optimiser.restore(run.optimiser)
    batches = iter(DataLoader(stage.batches, batch_size=None, num_workers=plan.workers))
    precision = torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device))

    def save() -> None:
        stage.weights.update({name: tensor.cpu() for name, tensor in network.state_dict().items()})
        run.optimiser = optimiser.state() if run.progress < stage.end else []
        run.save(path)

    started_s, saved_s = time.monotonic() - run.seconds, run.seconds
    try:
        while run.progress < stage.end:
            progress = (run.progress - stage.start) / (stage.end - stage.start)
            thawed = progress >= stage.frozen_share
            network.backbone.requires_grad_(thawed).train(thawed)
            batch = next(batches).to(device)
            with precision:
                losses = network.losses(batch)
            total = torch.stack(list(losses.values())).sum()
            if not total.isfinite():
                raise InputError(
                    f"The loss stopped being a number at step {run.step}; start a new run with a "
                    "lower --learning-rate."
                )
            total.backward()
            optimiser.step(progress)
            run.step, run.seconds = run.step + 1, time.monotonic() - started_s
            if run.seconds - saved_s > _SAVE_EVERY_S:
                save()
                saved_s = run.seconds
            yield {name: loss.item() for name, loss in losses.items()}
    finally:
        save()
