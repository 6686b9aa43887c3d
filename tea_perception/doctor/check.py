"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """After `warn` or `fail`, the sentence gives the cause and then the remedy."""

    name: str
    status: Literal["ok", "warn", "fail", "skip"]
    sentence: str
