"""How the method `paper` reaches 3D: a line through the shoot's depths, followed to its cut."""

from dataclasses import dataclass

import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.frame import Frame
from tea_perception.geometry import dot, unit
from tea_perception.picking.gravity import knows_gravity, up_in_camera
from tea_perception.picking.lifted import BIAS_SHARE, Lifted, depth_sigmas_m

_PIXELS_PER_INDEPENDENT_DEPTH = 4
#: How far leaves stand off the axis, as a share of the shoot's size.
_LEAF_SCATTER = 0.07
_RADIUS_M = 0.0013
#: The depth error to expect where the whole shoot lies off its fitted line.
_ASTRAY_SIGMA_M = 0.014
_TYPICAL_LENGTH_M, _LOG_LENGTH_SPREAD = 0.026, 0.36
_LEAN_RAD, _LEAN_WITHOUT_GRAVITY_RAD = 0.27, 0.6
_TIP_DEPTH_STEPS_M = np.linspace(-0.06, 0.04, 67)


@dataclass(frozen=True, eq=False)
class Traces(Batch):
    """Each shoot's two ends, and K depth samples of its body.

    `along` places a sample between the cut point (0) and the tip (1).
    """

    cut_uv: Array
    tip_uv: Array
    cut_sigma_px: Array
    along: Array
    depth_m: Array


def fit_lines(frame: Frame, traces: Traces, depth_sigma_m: float) -> Lifted:
    camera, ones = frame.intrinsics, np.ones(len(traces))
    cut_rays, tip_rays = (camera.back_project(uv, ones) for uv in (traces.cut_uv, traces.tip_uv))
    body_along, body_m = traces.along.mean(1), traces.depth_m.mean(1)
    along, rise_m = traces.along - body_along[:, None], traces.depth_m - body_m[:, None]
    along_variance = np.maximum((along**2).mean(1), 1e-4)
    slope_m = (along * rise_m).mean(1) / along_variance
    residual_m2 = np.maximum((rise_m**2).mean(1) - slope_m**2 * along_variance, 0)

    length_px = np.hypot(*(traces.tip_uv - traces.cut_uv).T)
    span_m = length_px * body_m / camera.fx
    sigma_m = depth_sigmas_m(body_m, depth_sigma_m)
    samples = 1 + length_px * np.sqrt(12 * along_variance) / _PIXELS_PER_INDEPENDENT_DEPTH
    body_m2 = np.maximum(residual_m2, (1 - BIAS_SHARE) * sigma_m**2) / samples
    body_m2 += (_LEAF_SCATTER * np.maximum(span_m, 0.01) / 2) ** 2

    # Weigh each possible depth of the tip by the fit, by gravity and by how long shoots are.
    steps_m = _TIP_DEPTH_STEPS_M
    cut_depths_m = body_m[:, None] - body_along[:, None] * steps_m
    spans_m = (tip_rays - cut_rays)[:, None] * cut_depths_m[..., None]
    spans_m += tip_rays[:, None] * steps_m[:, None]
    lengths_m = np.sqrt(dot(spans_m, spans_m) + 1e-6)
    lean_rad = _LEAN_RAD if knows_gravity(frame) else _LEAN_WITHOUT_GRAVITY_RAD
    belief = spans_m @ up_in_camera(frame) / lengths_m / lean_rad**2
    belief -= 0.5 * (np.log(lengths_m / _TYPICAL_LENGTH_M) / _LOG_LENGTH_SPREAD) ** 2
    belief -= 3 * np.log(lengths_m)
    # Heavy tails, because one leaf in the fit can tilt it far.
    misfit = (steps_m - slope_m[:, None]) ** 2 * (along_variance / body_m2)[:, None]
    belief -= 3 * np.log1p(misfit / 5)
    belief = np.exp(belief - belief.max(1, keepdims=True))
    belief /= belief.sum(1, keepdims=True)
    surface_m = dot(belief, cut_depths_m)
    shoots_m = (belief[:, None] @ spans_m)[:, 0]
    axes = unit(shoots_m)
    # A camera measures a bud's near side, which is farther from its axis in a slanting view.
    sideways = np.sqrt(np.maximum(1 - dot(axes, unit(cut_rays)) ** 2, 0.3**2))
    cut_depth_m = surface_m + _RADIUS_M / sideways

    # Where much of the shoot lies off the line, the line may belong to a leaf.
    line_m = surface_m[:, None] + shoots_m[:, 2:] * traces.along
    astray = np.abs(traces.depth_m - line_m) > (0.004 + sigma_m)[:, None]

    bias_m = np.sqrt(BIAS_SHARE) * sigma_m
    depth_m2 = body_m2 + bias_m**2 + dot(belief, (cut_depths_m - surface_m[:, None]) ** 2)
    depth_m2 += (_ASTRAY_SIGMA_M * astray.mean(1)) ** 2
    across_m2 = (traces.cut_sigma_px * cut_depth_m / camera.fx) ** 2
    covariances = depth_m2[:, None, None] * cut_rays[:, :, None] * cut_rays[:, None]
    covariances += across_m2[:, None, None] * np.diag([1, 1, 0.5])
    return Lifted(
        cut_m=cut_rays * cut_depth_m[:, None],
        axes=axes,
        lengths_m=np.sqrt(dot(shoots_m, shoots_m)),
        covariances=covariances,
        bias_sigmas_m=bias_m * np.sqrt(dot(cut_rays, cut_rays)),
    )
