"""The part of a recording to read."""

import math
from dataclasses import dataclass

from tea_perception.errors import InputError


@dataclass(frozen=True)
class Window:
    """Every `every`th frame from `start_s` up to, but not at, `end_s` after the first frame."""

    start_s: float = 0.0
    end_s: float = math.inf
    every: int = 1

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < self.end_s:
            raise InputError(
                f"Nothing lies from {self.start_s:g} s to {self.end_s:g} s; give a --start of 0 "
                "or more, and an --end after it."
            )
        if self.every < 1:
            raise InputError(f"--every is {self.every}; give 1 or more.")

    def holds(self, elapsed_ns: int) -> bool:
        return not self.is_over(elapsed_ns) and (
            not self.start_s or elapsed_ns / 1e9 >= self.start_s
        )

    def is_over(self, elapsed_ns: int) -> bool:
        return elapsed_ns / 1e9 >= self.end_s

    def count_of(self, total: int, period_s: float) -> int:
        """About how many of `total` evenly spaced frames it takes."""
        period_s = max(period_s, 1e-9)
        inside = min(total, self.end_s / period_s) - self.start_s / period_s
        return max(math.ceil(round(inside, 3) / self.every), 0)
