"""Whole training images, labelled or simulated, in one form."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import cv2
import numpy as np

from tea_perception.batch import Array, Batch
from tea_perception.datasets.labelled import LabelledImage
from tea_perception.datasets.masks import SHOOT, shoot_mask
from tea_perception.images.photos import read_photo
from tea_perception.simulation.scenes import training_view
from tea_perception.simulation.view import View

_OUTLINE_POINTS = 16
_ANGLES = np.arange(_OUTLINE_POINTS) * 2 * np.pi / _OUTLINE_POINTS
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Objects(Batch):
    """Pixels run from 0 at the image's edge. A box is the bounds of its turned `outlines_uv`."""

    outlines_uv: Array
    grades: Array
    points_uv: Array
    ignored: Array


@dataclass(frozen=True, eq=False)
class Example:
    """`mask` is 255 on shoots, or None. `foreground` is what can be laid over another image."""

    image: Array
    objects: Objects
    mask: Array | None
    simulated: bool
    #: Outlines come from polygons, so they hold at any angle.
    turnable: bool = False
    foreground: Array | None = None


class Examples(Protocol):
    def draw(self, random: np.random.Generator) -> Example: ...


def _ellipses(boxes_xyxy: Array) -> Array:
    low, high = boxes_xyxy[:, None, :2], boxes_xyxy[:, None, 2:]
    return (low + high) / 2 + (high - low) / 2 * _DIRECTIONS


class LabelledExamples:
    """Images are held at the size at which the network will see them."""

    _CACHED_IMAGES = 500

    def __init__(self, images: list[LabelledImage], input_size: int) -> None:
        self.images, self.input_size = images, input_size
        self._example = lru_cache(self._CACHED_IMAGES)(self._load)

    def draw(self, random: np.random.Generator) -> Example:
        return self._example(int(random.integers(len(self.images))))

    def _load(self, index: int) -> Example:
        labelled = self.images[index]
        labels, image = labelled.labels, read_photo(labelled.path)
        height, width = image.shape[:2]
        scale = self.input_size / max(width, height)
        image, mask = (
            cv2.resize(layer, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for layer in (image, (shoot_mask(labelled, width, height) == SHOOT) * np.uint8(255))
        )
        outlines_uv = _ellipses(labels.boxes_xyxy)
        for row, polygons in enumerate(labelled.outlines):
            if polygons:
                corners = np.concatenate(polygons)
                outlines_uv[row] = corners[(corners @ _DIRECTIONS.T).argmax(0)]
        points_uv = np.stack([labels.cut_uv, labels.tip_uv], 1) + 0.5
        objects = Objects(outlines_uv * scale, labels.grades, points_uv * scale, labels.ignored)
        outlined = all(labelled.outlines)
        return Example(image, objects, mask if outlined else None, False, turnable=outlined)


def simulated_example(view: View) -> Example:
    # A sliver of a shoot is background, and a half-hidden one may be found or not.
    truth = view.truth[view.truth.visible_share > 0.15]
    points_uv = np.stack([truth.cut_uv, truth.tip_uv], 1) + 0.5
    objects = Objects(
        _ellipses(truth.boxes_xyxy), truth.grades, points_uv, truth.visible_share < 0.5
    )
    on_shoot, nearness = view.shoot_ids >= 0, 1 / view.depth_m
    foreground = on_shoot | (nearness > 1.06 * cv2.blur(nearness, (91, 91)))
    return Example(
        cv2.GaussianBlur(view.color, (3, 3), 0.6),
        objects,
        on_shoot.astype(np.uint8) * 255,
        simulated=True,
        foreground=foreground.astype(np.uint8) * 255,
    )


class SimulatedExamples:
    """A pool of scenes that keeps being renewed, since one render is worth many crops."""

    _SCENE_PX, _POOL_SIZE = 512, 400

    def __init__(self, zoom: float = 1, draws_per_scene: int = 40) -> None:
        self._zoom, self._draws_per_scene = zoom, draws_per_scene
        self._pool: list[Example] = []

    def draw(self, random: np.random.Generator) -> Example:
        renewal = max(1 / self._draws_per_scene, 8 / (8 + len(self._pool)))
        if random.random() < renewal:
            view = training_view(random, round(self._SCENE_PX * self._zoom), self._zoom)
            self._pool.append(simulated_example(view))
            del self._pool[: -self._POOL_SIZE]
        return self._pool[random.integers(len(self._pool))]
