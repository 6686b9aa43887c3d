"""Turns a part into lit, projected vertices. Compiled, as a frame has about 100,000 of them."""

import math

import numba

from tea_perception.batch import Array
from tea_perception.simulation.growth import TABLE_HEIGHT_M
from tea_perception.simulation.parts import BUD, LEAF, NO_SHOOT, STEM
from tea_perception.simulation.style import Light

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)

Vector = tuple[float, float, float]

#: A vertex's columns: pixel, nearness (1 / z), place on the strip, place in the pattern of
#: sun flecks, then its BGR colour in shade and what the sun adds to that.
U, V, NEARNESS, ALONG, ACROSS, FLECK_A, FLECK_B, SHADED, SUNLIT = 0, 1, 2, 3, 4, 5, 6, 7, 10
VERTEX_SIZE = 13
#: Each ring has an edge and a midrib vertex for either half of the strip.
RING_SIZE = 4
MAX_SEGMENTS = 14
NEAR_PLANE_M = 0.03


@compiled
def _vector(values: Array) -> Vector:
    return values[0], values[1], values[2]


@compiled
def _mix(a: Vector, a_weight: float, b: Vector, b_weight: float) -> Vector:
    return (
        a[0] * a_weight + b[0] * b_weight,
        a[1] * a_weight + b[1] * b_weight,
        a[2] * a_weight + b[2] * b_weight,
    )


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled
def _unit(a: Vector) -> Vector:
    return _mix(a, 1 / math.sqrt(_dot(a, a) + 1e-18), a, 0.0)


@compiled
def _width_share(kind: int, along: float, taper: float) -> float:
    if kind == STEM:
        return 1.0
    swell = max(math.sin(math.pi * along**taper), 0.0)
    if kind == BUD:
        return max(swell**0.7, 0.4 * (1 - along))
    return max(swell**0.85, 0.07 * (1 - along))


@compiled
def _light_vertex(
    vertex: Array, part: Array, normal: Vector, to_eye: Vector, openness: float, light: Light
) -> None:
    to_sun, along = _vector(light.to_sun), vertex[ALONG]
    facing = _dot(normal, to_eye)
    underside = facing < 0
    if underside:
        normal, facing = _mix(normal, -1.0, normal, 0.0), -facing
    incidence = _dot(normal, to_sun)
    # Light that comes through a leaf loses its blue.
    direct, through = max(incidence, 0.0), 0.45 * max(-incidence, 0.0)
    gloss = part["gloss"] * (0.35 if underside else 1.0)
    mirrored = _mix(normal, 2 * facing, to_eye, -1.0)
    sheen = gloss * (0.13 + 0.3 * (1 - facing) ** 3) * (0.55 + 0.45 * mirrored[2]) ** 3
    glare = gloss * 0.35 * max(_dot(mirrored, to_sun), 0.0) ** 16
    ambient = 0.72 + 0.28 * normal[2]
    for channel in range(3):
        albedo = (part["color"][channel] * (1 - along) + part["tip_color"][channel] * along) ** 2
        if underside:
            albedo = albedo * 1.1 + 0.012
        shaded = albedo * ambient * light.sky[channel] + sheen * light.sheen[channel]
        vertex[SHADED + channel] = shaded * openness
        sunlit = albedo * (direct + through * (1.0 if channel else 0.3)) + glare
        vertex[SUNLIT + channel] = sunlit * light.sun[channel] * math.sqrt(openness)


@compiled
def build_strip(part: Array, projection: Array, eye_m: Array, light: Light, vertices: Array) -> int:
    """Fills `vertices` ring by ring. Returns the segment count: 0 if the part is too near."""
    kind, length_m = int(part["kind"]), part["length_m"]
    centre, direction = _vector(part["base_m"]), _vector(part["direction"])
    flat_side = _vector(part["side"])
    flat_normal = _cross(direction, flat_side)
    to_eye = _unit(_mix(_vector(eye_m), 1.0, centre, -1.0))
    depth_m = _dot(_vector(projection[2]), centre) + projection[2, 3]
    focal_px = math.sqrt(_dot(_vector(projection[1]), _vector(projection[1])))
    length_px = length_m * focal_px / max(depth_m, NEAR_PLANE_M)
    segments = min(4 + int(length_px / 16), MAX_SEGMENTS)
    if kind == STEM:
        segments = 3 if part["bend"] else 1
    elif part["shoot_id"] == NO_SHOOT:
        segments = min(segments, 2 + int(length_px / 12))

    previous = 0.0
    for ring in range(segments + 1):
        along = ring / segments
        bend = part["bend"] * (along + previous) / 2
        tangent = _mix(direction, math.cos(bend), flat_normal, -math.sin(bend))
        centre = _mix(centre, 1.0, tangent, length_m * (along - previous))
        previous = along
        if kind == LEAF:
            twist = part["twist"] * (0.6 + 0.8 * along)
            side = _mix(flat_side, math.cos(twist), _cross(tangent, flat_side), math.sin(twist))
            normal, fold = _cross(tangent, side), float(part["fold"])
        else:
            # A round part is a ridge that always faces the camera.
            side = _unit(_cross(to_eye, tangent))
            normal, fold = _cross(tangent, side), 0.0
        half_width_m = part["half_width_m"] * _width_share(kind, along, float(part["taper"]))
        below_m = max(TABLE_HEIGHT_M - 0.015 - centre[2], 0.0)
        openness = 0.04 + 0.96 * math.exp(-((below_m / light.shade_depth_m) ** 1.5))

        for corner in range(RING_SIZE):
            sign, edge = (-1.0 if corner < 2 else 1.0), (1.0 if corner in (0, 3) else 0.0)
            offset = _mix(side, sign * math.cos(fold), normal, math.sin(fold))
            point = _mix(centre, 1.0, offset, edge * half_width_m)
            if kind == LEAF:
                ripple = 0.16 * math.sin(11 * along + part["texture_offset"] * sign)
                slope = fold + 0.2 - edge * (0.45 + ripple)
            else:
                point = _mix(point, 1.0, normal, (1 - edge) * half_width_m)
                slope = -1.1 * edge
            z = _dot(_vector(projection[2]), point) + projection[2, 3]
            if z < NEAR_PLANE_M:
                return 0
            vertex = vertices[ring * RING_SIZE + corner]
            vertex[U] = (_dot(_vector(projection[0]), point) + projection[0, 3]) / z
            vertex[V] = (_dot(_vector(projection[1]), point) + projection[1, 3]) / z
            vertex[NEARNESS], vertex[ALONG] = 1 / z, along
            vertex[ACROSS] = sign * edge * half_width_m / part["half_width_m"]
            rise = (point[2] - TABLE_HEIGHT_M) / light.to_sun[2]
            vertex[FLECK_A] = point[0] - rise * light.to_sun[0]
            vertex[FLECK_B] = point[1] - rise * light.to_sun[1]
            surface = _mix(normal, math.cos(slope), side, -sign * math.sin(slope))
            _light_vertex(vertex, part, surface, to_eye, openness, light)
    return segments
