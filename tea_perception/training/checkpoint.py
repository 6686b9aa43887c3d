"""A network's weights with their history, and what an unfinished run needs to go on."""

import pickle
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from tea_perception.errors import InputError
from tea_perception.training.plan import Architecture, Plan

#: Version 2 added the close-up network. Version 1 reads as a run without one.
FORMAT_VERSION = 2


class Checkpoint(BaseModel):
    format_version: int = FORMAT_VERSION
    architecture: Architecture
    plan: Plan
    training_data: list[str] = []
    #: Empty until a network from scratch has been built.
    weights: dict[str, Any] = {}
    close_up_weights: dict[str, Any] = {}
    #: Of the stage in hand; empty once that has finished.
    optimiser: list[dict[Any, Any]] = []
    step: int = 0
    seconds: float = 0.0

    @property
    def progress(self) -> float:
        plan = self.plan
        return min(self.step / plan.steps if plan.steps else self.seconds / (60 * plan.minutes), 1)

    def save(self, path: Path) -> None:
        # A power loss in mid-write must leave the last checkpoint whole.
        partial = path.with_suffix(".partial")
        torch.save({**self.model_dump(), "format_version": FORMAT_VERSION}, partial)
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        if not path.is_file():
            raise InputError(
                f"There is no checkpoint '{path}'; name the model.pt of a training run."
            )
        try:
            fields = torch.load(path, map_location="cpu", weights_only=True)
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"The checkpoint '{path}' has format version {fields['format_version']}, but "
                    f"this tea_perception reads {FORMAT_VERSION}; upgrade tea_perception."
                )
            return cls.model_validate(fields)
        except (
            pickle.UnpicklingError,
            EOFError,
            OSError,
            RuntimeError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            raise InputError(
                f"'{path}' is not a whole tea_perception checkpoint; name the model.pt of a "
                "training run."
            ) from error
