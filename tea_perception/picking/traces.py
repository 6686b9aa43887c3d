"""What a picking method finds in the image, ready to be lifted to 3D."""

from dataclasses import dataclass

from tea_perception.batch import Array, Batch

ACCEPTED = ""


@dataclass(frozen=True, eq=False)
class Traces(Batch):
    """Each shoot's two ends, and K weighted depth samples of its body.

    `along` places a sample between the cut point (0) and the tip (1). A hole has a depth of 0
    and no weight. `witnesses` marks the samples that ought to lie on the fitted line, whether or
    not they took part in the fit. Only rows whose reason is `ACCEPTED` need hold numbers.
    """

    cut_uv: Array
    tip_uv: Array
    cut_sigma_px: Array
    along: Array
    depth_m: Array
    weights: Array
    witnesses: Array
    reasons: Array
