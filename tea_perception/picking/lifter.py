"""From a shoot's patch to its cut point and axis in 3D, by a small network.

A stem is too thin to have a depth of its own. The network says how far the cut point lies behind
the shoot's contour, which way the shoot points, and how sure that is.
"""

from functools import cache
from pathlib import Path

import numpy as np

from tea_perception.detection.model_info import METADATA_KEY, ModelInfo
from tea_perception.detection.runtime import Network
from tea_perception.errors import InputError
from tea_perception.geometry import unit
from tea_perception.picking.lifted import BIAS_SHARE, Lifted, depth_sigmas_m
from tea_perception.picking.sightings import INPUT_COUNT, Sightings
from tea_perception.resources import resource_path
from tea_perception.settings import Settings
from tea_perception.settings.detection import DetectionSettings

SHIPPED_LIFTER = "models/lifter.onnx"
#: A shoot that points at the camera shows little of its length.
_LEAST_SHOWN_SHARE = 0.2
_LEEWAY_M, _LEEWAY_PER_SCATTER = 0.004, 0.75


@cache
def _loaded(given: str) -> Network:
    path = Path(given).expanduser() if given else resource_path(SHIPPED_LIFTER)
    # It is too small to gain from a GPU, and the detector may need the other cores.
    network = Network(path, DetectionSettings(provider="cpu", threads=1))
    is_ours = METADATA_KEY in network.metadata
    if not is_ours or ModelInfo.from_metadata(network.metadata, path).layout != "lifts":
        raise InputError(
            f"The model '{path}' is no lifter; give one from `train --network lifter`, or leave "
            "lifter_model empty."
        )
    example = np.zeros((1, INPUT_COUNT), np.float32)
    network.start(example, example.shape, example.shape)
    return network


def reload_lifter(settings: Settings) -> None:
    """For a start: a bad file is refused before the first frame, and a replaced one is read."""
    if settings.method != "paper":
        _loaded.cache_clear()
        _loaded(settings.lifter_model)


def lift(sightings: Sightings, settings: Settings) -> Lifted:
    rows = _loaded(settings.lifter_model).run(sightings.inputs)[0].astype(float)
    behind_m, local_axes, along_ray_m, across_ray_m = rows[:, 0], unit(rows[:, 1:4]), *rows[:, 4:].T
    # It has learnt no real depth, so the smoother the depth, the less it may overrule the line.
    line_m, scatter_m = sightings.number("line_at_cut_m"), sightings.number("line_scatter_m")
    leeway_m = _LEEWAY_M + _LEEWAY_PER_SCATTER * scatter_m
    behind_m = behind_m.clip(line_m - leeway_m, line_m + leeway_m)
    along_ray_m = np.minimum(along_ray_m, leeway_m)
    rays = sightings.bases[:, 2]
    cut_m = rays * (sightings.ranges_m + behind_m)[:, None]
    bias_m = np.sqrt(BIAS_SHARE) * depth_sigmas_m(cut_m[:, 2], settings.depth_sigma_m) / rays[:, 2]
    variances = np.column_stack([across_ray_m**2, across_ray_m**2, along_ray_m**2 + bias_m**2])
    return Lifted(
        cut_m=cut_m,
        axes=(local_axes[:, None] @ sightings.bases)[:, 0],
        lengths_m=sightings.spans_m / np.maximum(np.hypot(*local_axes.T[:2]), _LEAST_SHOWN_SHARE),
        covariances=sightings.bases.transpose(0, 2, 1) * variances[:, None] @ sightings.bases,
        bias_sigmas_m=bias_m,
    )
