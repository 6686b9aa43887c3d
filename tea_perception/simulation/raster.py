"""A depth-buffered painter of parts. Compiled, so that a frame takes tens of milliseconds."""

import math
from typing import NamedTuple

import numpy as np

from tea_perception.batch import Array
from tea_perception.simulation.mesh import (
    ACROSS,
    ALONG,
    FLECK_A,
    FLECK_B,
    MAX_SEGMENTS,
    NEARNESS,
    RING_SIZE,
    SHADED,
    SUNLIT,
    VERTEX_SIZE,
    U,
    V,
    build_strip,
    compiled,
)
from tea_perception.simulation.parts import BUD, LEAF
from tea_perception.simulation.style import Light

TEXTURE_SIZE = 256


class Canvas(NamedTuple):
    """Images, then for each shoot its bounds and the pixels it would fill if nothing hid it."""

    color: Array
    nearness: Array
    shoot_rows: Array
    last_counted: Array
    boxes_xyxy: Array
    full_areas_px: Array
    vertices: Array


def blank_canvas(width: int, height: int, shoot_count: int) -> Canvas:
    return Canvas(
        color=np.empty((height, width, 3), np.uint8),
        nearness=np.zeros((height, width), np.float32),
        shoot_rows=np.full((height, width), -1, np.int32),
        last_counted=np.full((height, width), -1, np.int32),
        boxes_xyxy=np.tile([1e9, 1e9, -1e9, -1e9], (shoot_count, 1)),
        full_areas_px=np.zeros(shoot_count, np.int64),
        vertices=np.empty(((MAX_SEGMENTS + 1) * RING_SIZE, VERTEX_SIZE)),
    )


@compiled
def _noise(texture: Array, x: float, y: float) -> float:
    column, row = math.floor(x), math.floor(y)
    x, y, last = x - column, y - row, TEXTURE_SIZE - 1
    left, right, top, bottom = column & last, (column + 1) & last, row & last, (row + 1) & last
    upper = texture[top, left] * (1 - x) + texture[top, right] * x
    return upper * (1 - y) + (texture[bottom, left] * (1 - x) + texture[bottom, right] * x) * y


@compiled
def _display(linear: float, haze: float) -> int:
    return int(255 * math.sqrt(min(max(linear, 0.0) + haze, 1.0)))


@compiled
def _markings(part: Array, along: float, across: float, texture: Array) -> tuple[float, float]:
    """A brightness factor, and how much of a pale vein lies here."""
    offset = part["texture_offset"]
    mottle = _noise(texture, offset + 22 * along, 7 * offset + 5 * across) - 0.5
    if part["kind"] == BUD:
        seam = max(1 - 4 * abs(across - 0.6 * math.sin(offset) * (1 - along)), 0.0)
        return 1 + 0.3 * mottle - 0.45 * seam * part["vein_contrast"], 0.0
    if part["kind"] != LEAF:
        return 1 + 0.5 * mottle, 0.0
    midrib = max(1 - abs(across) / (0.11 - 0.07 * along), 0.0)
    rib_phase = 8 * along - 1.7 * abs(across) + 0.25 * mottle + (0.4 if across > 0 else 0.0)
    between_ribs = abs(rib_phase - math.floor(rib_phase) - 0.5)
    vein = midrib + 0.16 * max(1 - 9 * between_ribs, 0.0)
    scar = max(mottle - 0.45, 0.0) * (20 if offset < 14 else 0)
    return 0.97 + 0.22 * mottle + 0.14 * between_ribs, vein * part["vein_contrast"] + scar


@compiled
def _paint_triangle(
    canvas: Canvas,
    corners: tuple[int, int, int],
    part: Array,
    shoot_row: int,
    light: Light,
    texture: Array,
) -> None:
    a, b, c = corners
    vertices = canvas.vertices
    au, av = vertices[a, U], vertices[a, V]
    bu, bv = vertices[b, U] - au, vertices[b, V] - av
    cu, cv = vertices[c, U] - au, vertices[c, V] - av
    area = bu * cv - cu * bv
    if abs(area) < 1e-6:
        return
    color, nearness, shoot_rows, last_counted, _, full_areas_px, _ = canvas
    height, width = nearness.shape

    def at(index: int, wb: float, wc: float) -> float:
        first = vertices[a, index]
        return first + (vertices[b, index] - first) * wb + (vertices[c, index] - first) * wc

    b_step, c_step = cv / area, -bv / area
    first_row = max(math.ceil(av + min(0.0, bv, cv)), 0)
    for row in range(first_row, min(math.floor(av + max(0.0, bv, cv)) + 1, height)):
        b_start = -au * b_step - (row - av) * cu / area
        c_start = -au * c_step + (row - av) * bu / area
        low, high = 0.0, width - 1.0
        for start, step in (
            (b_start, b_step),
            (c_start, c_step),
            (1 - b_start - c_start, -b_step - c_step),
        ):
            if step > 1e-9:
                low = max(low, -start / step)
            elif step < -1e-9:
                high = min(high, -start / step)
        for column in range(math.ceil(low), math.floor(high) + 1):
            wb, wc = b_start + b_step * column, c_start + c_step * column
            if shoot_row >= 0 and last_counted[row, column] != shoot_row:
                last_counted[row, column] = shoot_row
                full_areas_px[shoot_row] += 1
            near = at(NEARNESS, wb, wc)
            if near <= nearness[row, column]:
                continue
            nearness[row, column], shoot_rows[row, column] = near, shoot_row
            brightness, vein = _markings(part, at(ALONG, wb, wc), at(ACROSS, wb, wc), texture)
            fleck = _noise(texture, 16 * at(FLECK_A, wb, wc), 16 * at(FLECK_B, wb, wc))
            sun = min(max((light.sunlit_share - fleck) * 12 + 0.5, 0.0), 1.0)
            green = at(SHADED + 1, wb, wc) + sun * at(SUNLIT + 1, wb, wc)
            for channel in range(3):
                lit = at(SHADED + channel, wb, wc) + sun * at(SUNLIT + channel, wb, wc)
                lit = lit * brightness + vein * green * (1.3 if channel else 0.4)
                color[row, column, channel] = _display(lit, light.haze)


@compiled
def paint_parts(
    canvas: Canvas,
    parts: Array,
    order: Array,
    shoot_rows: Array,
    projection: Array,
    eye_m: Array,
    light: Light,
    texture: Array,
) -> None:
    """Near parts first is fastest. One shoot's parts must follow each other in `order`."""
    vertices, boxes = canvas.vertices, canvas.boxes_xyxy
    for index in order:
        part, row = parts[index], shoot_rows[index]
        segments = build_strip(part, projection, eye_m, light, vertices)
        for first in range(0, segments * RING_SIZE, 2):
            above = first + RING_SIZE
            for corners in ((first, first + 1, above), (first + 1, above + 1, above)):
                _paint_triangle(canvas, corners, part, row, light, texture)
        if row >= 0 and segments:
            for vertex in vertices[: (segments + 1) * RING_SIZE]:
                for axis in (U, V):
                    boxes[row, axis] = min(boxes[row, axis], vertex[axis] + 0.5)
                    boxes[row, axis + 2] = max(boxes[row, axis + 2], vertex[axis] + 0.5)


@compiled
def paint_background(
    canvas: Canvas, ray_from_pixel: Array, eye_m: Array, light: Light, texture: Array
) -> None:
    """Soil at height 0, and sky above the horizon, wherever no part was painted."""
    color, nearness = canvas.color, canvas.nearness
    x, y, z = ray_from_pixel[0], ray_from_pixel[1], ray_from_pixel[2]
    for row in range(nearness.shape[0]):
        for column in range(nearness.shape[1]):
            if nearness[row, column] > 0:
                continue
            fall = -(z[0] * column + z[1] * row + z[2])
            if fall < 0.02 or eye_m[2] <= 0:
                for channel in range(3):
                    color[row, column, channel] = _display(2 * light.sheen[channel], light.haze)
                continue
            depth_m = eye_m[2] / fall
            x_m = eye_m[0] + depth_m * (x[0] * column + x[1] * row + x[2])
            y_m = eye_m[1] + depth_m * (y[0] * column + y[1] * row + y[2])
            patch = _noise(texture, 7 * x_m, 7 * y_m) ** 3
            grain = 0.3 + _noise(texture, 130 * x_m, 130 * y_m)
            nearness[row, column] = 1 / depth_m
            for channel in range(3):
                lit = light.ground[channel] * patch * grain
                color[row, column, channel] = _display(lit, light.haze)
