"""What an evaluation gives."""

from dataclasses import dataclass, field
from typing import Any

from tea_perception.batch import Array


@dataclass(frozen=True, eq=False)
class Scores:
    """One method on one set of frames. A figure is None where there was nothing to measure.

    `curve` is precision and recall at IoU 0.5. `errors` holds samples by their histogram's label.
    """

    method: str
    frames: str
    figures: dict[str, Any]
    curve: tuple[Array, Array] | None = None
    errors: dict[str, Array] = field(default_factory=dict)
