"""An endless stream of augmented training batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from tea_perception.datasets.labelled import LabelledImage
from tea_perception.training.cropping import mosaic, overlaid, random_crop
from tea_perception.training.examples import Example, Examples
from tea_perception.training.recolouring import recolour

_MOSAIC_SHARE, _OVERLAY_SHARE = 0.15, 0.2


class TrainingBatch(NamedTuple):
    """Objects are padded to one count. `findable` and `ignored` are both false on the padding."""

    images: Tensor
    masks: Tensor
    has_mask: Tensor
    simulated: Tensor
    boxes_xyxy: Tensor
    grades: Tensor
    points_uv: Tensor
    findable: Tensor
    ignored: Tensor

    def to(self, device: torch.device) -> "TrainingBatch":
        return TrainingBatch(*(tensor.to(device, non_blocking=True) for tensor in self))


def collate(crops: list[Example]) -> TrainingBatch:
    shape = (len(crops), max(1, *(len(crop.objects) for crop in crops)))
    boxes, points = np.zeros((*shape, 4), np.float32), np.full((*shape, 4), np.nan, np.float32)
    grades, findable, ignored = (np.zeros(shape, kind) for kind in (np.int64, bool, bool))
    for row, objects in enumerate(crop.objects for crop in crops):
        filled = (row, slice(len(objects)))
        boxes[filled] = np.hstack([objects.outlines_uv.min(1), objects.outlines_uv.max(1)])
        points[filled], grades[filled] = objects.points_uv.reshape(-1, 4), objects.grades
        findable[filled], ignored[filled] = ~objects.ignored, objects.ignored
    blank = np.zeros(crops[0].image.shape[:2], np.uint8)
    per_image = (
        np.stack([crop.image for crop in crops]),
        np.stack([blank if crop.mask is None else crop.mask for crop in crops]),
        np.array([crop.mask is not None for crop in crops]),
        np.array([crop.simulated for crop in crops]),
    )
    return TrainingBatch(
        *map(torch.from_numpy, (*per_image, boxes, grades, points, findable, ignored))
    )


def worker_random(seed: tuple[int, ...]) -> np.random.Generator:
    """Readies the process that makes batches, and gives it random numbers of its own."""
    worker = get_worker_info()
    cv2.setNumThreads(0 if worker else torch.get_num_threads())
    return np.random.default_rng([*seed, worker.id if worker else 0])


@dataclass
class BatchStream(IterableDataset[TrainingBatch]):
    labelled: Examples | None
    simulated: Examples
    simulated_share: float
    crop_px: int
    batch_size: int
    seed: tuple[int, ...]
    #: What `can_use` asks of a labelled image, for messages.
    needs: ClassVar[str] = "a labelled shoot"

    @staticmethod
    def can_use(image: LabelledImage) -> bool:
        return True

    def __iter__(self) -> Iterator[TrainingBatch]:
        random = worker_random(self.seed)
        while True:
            yield collate([self.crop(random) for _ in range(self.batch_size)])

    def crop(self, random: np.random.Generator) -> Example:
        def crop_from(examples: Examples) -> Example:
            return random_crop(examples.draw(random), self.crop_px, random)

        examples = self.simulated
        if self.labelled and random.random() >= self.simulated_share:
            examples = self.labelled
        if random.random() < _MOSAIC_SHARE:
            crop = mosaic([crop_from(examples) for _ in range(4)], random)
        else:
            crop = crop_from(examples)
            if self.labelled and crop.simulated and random.random() < _OVERLAY_SHARE:
                crop = self.overlay(crop, crop_from(self.labelled))
        return Example(recolour(crop.image, random), crop.objects, crop.mask, crop.simulated)

    def overlay(self, simulated: Example, real: Example) -> Example:
        return overlaid(simulated, real)
