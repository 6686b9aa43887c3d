"""Batches for the close-up network: what the trained detector proposes, with the truth of each."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset

from tea_perception.batch import Array, Batch
from tea_perception.detection.close_up import PROPOSAL_SCORE
from tea_perception.detection.detector import Detector
from tea_perception.detection.windows import Windows
from tea_perception.geometry import box_ious
from tea_perception.grades import UNKNOWN
from tea_perception.settings.detection import DetectionSettings
from tea_perception.training.batches import BatchStream, worker_random
from tea_perception.training.examples import Example

#: How much finer the close-ups' images are than those that the detector learns from.
ZOOM = 1.5
_SAME_SHOOT_IOU = 0.2
_SCENES_HELD, _CLOSE_UPS_PER_DRAW, _DRAWS_PER_SCENE = 200, 8, 16
_LABELS_PROPOSED_SHARE = 0.15
_DETAILED_PX = 45


class CloseUpBatch(NamedTuple):
    """Places run from -1 to 1 across a close-up, and are NaN where there is no such label."""

    images: Tensor
    simulated: Tensor
    #: Each side over the longer one.
    aspects: Tensor
    boxes_xyxy: Tensor
    grades: Tensor
    points: Tensor
    ignored: Tensor

    def to(self, device: torch.device) -> "CloseUpBatch":
        return CloseUpBatch(*(tensor.to(device, non_blocking=True) for tensor in self))


@dataclass(frozen=True, eq=False)
class Proposals(Batch):
    """`labels_uv` holds two box corners, the cut point and the tip of the shoot that each shows."""

    boxes_xyxy: Array
    labels_uv: Array
    grades: Array
    ignored: Array

    @property
    def worths(self) -> Array:
        """Most proposals are far away, and a blur of a few pixels teaches little about points."""
        sizes_px = (self.boxes_xyxy[:, 2:] - self.boxes_xyxy[:, :2]).max(1)
        detail = (sizes_px / _DETAILED_PX).clip(0, 1) ** 2
        return np.where(self.ignored, 0.5, 1) * np.where(
            np.isnan(self.labels_uv[:, 2, 0]), np.sqrt(detail), detail
        )


def _chosen(worths: Array, count: int, random: np.random.Generator) -> Array:
    """Rows in proportion to their worth, repeated as little as that allows."""
    return np.searchsorted(
        worths.cumsum(), (np.arange(count) + random.random()) / count * worths.sum()
    )


def matched(boxes_xyxy: Array, scene: Example) -> Proposals:
    objects = scene.objects
    corners_uv = np.stack([objects.outlines_uv.min(1), objects.outlines_uv.max(1)], 1)
    overlaps = box_ious(boxes_xyxy, corners_uv.reshape(-1, 4))
    rows = np.insert(overlaps, len(objects), _SAME_SHOOT_IOU, axis=1).argmax(1)
    labels_uv = np.concatenate([corners_uv, objects.points_uv], 1)
    # An ignored object without points is a crowd or lies under an overlay: its box says nothing.
    labels_uv[objects.ignored & np.isnan(objects.points_uv[:, 0, 0])] = np.nan
    return Proposals(
        boxes_xyxy,
        np.concatenate([labels_uv, np.full((1, 4, 2), np.nan)])[rows],
        np.append(np.where(objects.ignored, UNKNOWN, objects.grades), UNKNOWN)[rows],
        np.append(objects.ignored, False)[rows],
    )


def collate(draws: list[tuple[Example, Proposals]], random: np.random.Generator) -> CloseUpBatch:
    shown = Proposals.concatenate([proposals for _, proposals in draws])
    windows, shape = Windows.around(shown.boxes_xyxy), (len(shown), 2)
    half_sides_px = windows.half_sides_px * np.exp(random.normal(0, 0.08, shape))
    half_sides_px[:, 0] *= random.choice([-1, 1], len(shown))
    windows = replace(
        windows,
        centres_uv=windows.centres_uv + random.normal(0, 0.05, shape) * half_sides_px,
        half_sides_px=half_sides_px,
    )
    images, simulated, start = [], [], 0
    for scene, proposals in draws:
        own, start = windows[start : start + len(proposals)], start + len(proposals)
        images.append(own.cut_from(scene.image))
        simulated += [scene.simulated] * len(proposals)
    places = windows.to_places(shown.labels_uv).astype(np.float32)
    sides_px = np.abs(half_sides_px).astype(np.float32)
    fields = (
        np.concatenate(images),
        np.array(simulated),
        sides_px / sides_px.max(1, keepdims=True),
        np.sort(places[:, :2], 1).reshape(-1, 4),
        shown.grades,
        places[:, 2:],
        shown.ignored,
    )
    return CloseUpBatch(*map(torch.from_numpy, fields))


@dataclass
class CloseUpStream(IterableDataset[CloseUpBatch]):
    """A batch has 16 close-ups for each crop that `scenes` would put in one."""

    scenes: BatchStream
    detector_path: Path

    def __iter__(self) -> Iterator[CloseUpBatch]:
        random = worker_random(self.scenes.seed)
        settings = DetectionSettings(
            input_size=self.scenes.crop_px // 2, max_detections=60, provider="cpu", threads=1
        )
        detector = Detector(self.detector_path, settings)
        held: deque[tuple[Example, Proposals]] = deque(maxlen=_SCENES_HELD)
        worths: deque[float] = deque(maxlen=_SCENES_HELD)
        draw_count = 2 * self.scenes.batch_size
        while True:
            for _ in range(-(-draw_count // _DRAWS_PER_SCENE)):
                held.append(self._proposed_scene(detector, random))
                worths.append(held[-1][1].worths.sum())
            draws = []
            for row in _chosen(np.array(worths), draw_count, random):
                scene, proposals = held[row]
                shown = proposals[_chosen(proposals.worths, _CLOSE_UPS_PER_DRAW, random)]
                draws.append((scene, shown))
            yield collate(draws, random)

    def _proposed_scene(
        self, detector: Detector, random: np.random.Generator
    ) -> tuple[Example, Proposals]:
        while True:
            scene = self.scenes.crop(random)
            # Some labels too, so that shoots which the detector finds hard are learnt.
            outlines_uv = scene.objects.outlines_uv[~scene.objects.ignored]
            outlines_uv = outlines_uv[random.random(len(outlines_uv)) < _LABELS_PROPOSED_SHARE]
            labelled_xyxy = np.hstack([outlines_uv.min(1), outlines_uv.max(1)])
            # Scars, pests and dead twigs are only in real images, so take all that those offer.
            least_score = PROPOSAL_SCORE * (0.5 if scene.simulated else 0.2)
            proposed = detector.proposals(scene.image, least_score)
            boxes_xyxy = np.concatenate([proposed.boxes_xyxy, labelled_xyxy])
            if len(boxes_xyxy):
                return scene, matched(boxes_xyxy, scene)
