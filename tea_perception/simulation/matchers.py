"""Stereo matchers differ in what they lose, fatten and smooth."""

from dataclasses import dataclass

import numpy as np

from tea_perception.frame import Intrinsics


@dataclass(frozen=True)
class Matcher:
    #: What is thinner than this takes its background's depth. Both sizes are odd.
    lost_px: int
    fattened_px: int
    noise_cell_px: int = 4
    #: A neural matcher blends the two sides of an edge.
    blur_px: float = 0
    #: How much likelier a hole is beside a step in depth.
    edge_doubt: float = 1
    #: The share of the error's variance that is smooth and the same in every frame.
    bias_share: float = 0.35


def usual_matcher(camera: Intrinsics) -> Matcher:
    window_px = 2 * round(camera.fx / 700) + 1
    return Matcher(window_px, window_px)


def random_matcher(random: np.random.Generator) -> Matcher:
    """Without bias, which nothing in an image betrays and so nothing can learn."""
    lost_px = int(random.choice([1, 3, 5, 7, 9], p=[0.15, 0.3, 0.4, 0.1, 0.05]))
    if random.random() < 0.5:
        return Matcher(lost_px, lost_px, bias_share=0)
    return Matcher(
        lost_px,
        fattened_px=int(random.choice([1, 3, 5, 7, 11], p=[0.25, 0.3, 0.2, 0.15, 0.1])),
        noise_cell_px=int(random.choice([2, 4, 8, 16])),
        blur_px=max(random.uniform(-1.5, 1.5), 0),
        edge_doubt=random.uniform(0, 2),
        bias_share=0,
    )
