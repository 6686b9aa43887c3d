"""Batches for the lifter: simulated shoots as the detector finds them and many cameras see them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor
from torch.utils.data import IterableDataset

from tea_perception.batch import Array
from tea_perception.detection.detections import Detections
from tea_perception.detection.detector import Detector, load_detector
from tea_perception.frame import CameraPose, Frame, Intrinsics
from tea_perception.geometry import box_ious
from tea_perception.picking import refined, screening
from tea_perception.picking.lifted import ACCEPTED
from tea_perception.picking.patches import COLUMNS
from tea_perception.picking.sightings import INPUT_COUNT, NUMBERS
from tea_perception.settings import Settings
from tea_perception.simulation.canopy import Canopy
from tea_perception.simulation.faults import photographed, stereo_depth_m
from tea_perception.simulation.matchers import random_matcher
from tea_perception.simulation.scenes import TABLE_CENTRE_M, training_shot
from tea_perception.simulation.truth import Truth
from tea_perception.simulation.view import render
from tea_perception.training.batches import worker_random
from tea_perception.training.recolouring import recolour

_VIEW_PX, _ZOOM = 576, 1.35
#: Wider than is usual, so that a shoot's tilt is read from its depths and not presumed.
_PITCHES_DEG = (6, 62)
_CAMERAS_PER_VIEW = 3
_FARTHEST_M = 0.8
_SAME_SHOOT_IOU = 0.2
#: Making a shoot takes longer than learning from it, so each is used several times.
_SHOOTS_HELD, _USES = 100_000, 8


class LifterBatch(NamedTuple):
    """In each sighting's basis, with the cut point measured from its range."""

    inputs: Tensor
    cut_m: Tensor
    axes: Tensor

    def to(self, device: torch.device) -> "LifterBatch":
        return LifterBatch(*(tensor.to(device, non_blocking=True) for tensor in self))


def mirrored(examples: Tensor) -> Tensor:
    """Each row of a patch is reversed, and so is whatever points across it."""
    planes, rest = examples.tensor_split([INPUT_COUNT - len(NUMBERS)], 1)
    signs = torch.ones(rest.shape[1])
    signs[[NUMBERS.index("up_across"), len(NUMBERS) + 1, len(NUMBERS) + 4]] = -1
    return torch.cat([planes.unflatten(1, (-1, COLUMNS)).flip(2).flatten(1), rest * signs], 1)


def _measured_depth_m(
    exact_m: Array, canopy: Canopy, camera: Intrinsics, random: np.random.Generator
) -> Array:
    between, matcher = random.uniform, random_matcher(random)
    sigma_m = between(0.004, 0.008) if random.random() < 0.8 else between(0, 0.004)
    hole_share = between(0, 0.15 if random.random() < 0.75 else 0.6)
    if random.random() < 0.2:  # a neural matcher is smooth and dense, and loses little
        matcher, sigma_m, hole_share = replace(matcher, lost_px=1), between(0, 0.002), 0
    elif random.random() < 0.06:  # another simulator's camera
        matcher, sigma_m, hole_share = replace(matcher, fattened_px=1, blur_px=0), 0, 0
    style = replace(canopy.style, depth_sigma_m=sigma_m, depth_hole_share=hole_share)
    depth_m = stereo_depth_m(exact_m, Canopy(canopy.seed, style), camera, random, matcher)
    if random.random() < 0.15:  # out of register with the colour
        depth_m = np.roll(depth_m, random.integers(-2, 3, 2), (0, 1))
    if random.random() < 0.1:
        depth_m = cv2.resize(depth_m, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST_EXACT)
    return depth_m


def _reported_pose(world_from_camera: Array, random: np.random.Generator) -> CameraPose | None:
    """Often none. Sometimes tilted, as for shoots on a bush's flank or on a slope."""
    if random.random() < 0.3:
        return None
    tilted = world_from_camera.copy()
    tilt = Rotation.from_rotvec(random.normal(0, 0.35, 3) * (random.random() < 0.2))
    tilted[:3, :3] = tilt.as_matrix() @ tilted[:3, :3]
    return CameraPose(tilted, tilted)


def _examples(frame: Frame, found: Detections, truth: Truth) -> Array:
    """A row for each shoot that reaches the lifter: its inputs, cut point and axis."""
    found = screening.clipped(found, frame.intrinsics)
    found = found[~screening.at_border(found.boxes_xyxy, frame.intrinsics)]
    if not len(found):
        return np.empty((0, INPUT_COUNT + 6))
    reasons, seen = refined.sight(frame, found)
    overlaps = box_ious(found.boxes_xyxy[reasons == ACCEPTED], truth.boxes_xyxy)
    rows = np.insert(overlaps, len(truth), _SAME_SHOOT_IOU, axis=1).argmax(1)
    kept = (rows < len(truth)) & (seen.ranges_m < _FARTHEST_M)
    seen, truth = seen[kept], truth[rows[kept]]
    cut_m, axes = ((seen.bases @ each[..., None])[..., 0] for each in (truth.cut_m, truth.axes))
    cut_m[:, 2] -= seen.ranges_m
    return np.hstack([seen.inputs, cut_m, axes], dtype=np.float32)


def examples_of_a_view(detector: Detector, random: np.random.Generator) -> Array:
    canopy, world_from_camera, camera = training_shot(random, _VIEW_PX, _ZOOM, _PITCHES_DEG)
    if random.random() < 0.3:
        canopy = Canopy(canopy.seed, replace(canopy.style, lean=random.uniform(0.3, 0.65)))
    # Bushes of other sizes: or a short shoot would be taken for one that points at the camera.
    scale = random.uniform(0.42, 1.2) if random.random() < 0.65 else 1
    world_from_camera[:3, 3] = TABLE_CENTRE_M + (world_from_camera[:3, 3] - TABLE_CENTRE_M) / scale
    view = render(canopy, world_from_camera, camera)
    truth = view.truth[view.truth.visible_share > 0.15]
    truth, exact_m = replace(truth, cut_m=scale * truth.cut_m), np.float32(scale) * view.depth_m
    color = photographed(view.color, random, motion_px=random.uniform(0, 3))
    if random.random() < 0.5:
        color = recolour(color, random)
    detected, labelled = detector(color), truth.detections(0.5)
    choices = (detected, labelled, Detections.from_boxes(detected.boxes_xyxy))
    examples = []
    for choice in random.choice(3, _CAMERAS_PER_VIEW, p=[0.72, 0.18, 0.1]):
        depth_m = _measured_depth_m(exact_m, canopy, camera, random)
        frame = Frame(color, depth_m, camera, pose=_reported_pose(world_from_camera, random))
        examples.append(_examples(frame, choices[choice], truth))
    return np.concatenate(examples)


@dataclass
class LifterStream(IterableDataset[LifterBatch]):
    batch_size: int
    seed: tuple[int, ...]

    def __iter__(self) -> Iterator[LifterBatch]:
        random = worker_random(self.seed)
        detector = load_detector(Settings(input_size=_VIEW_PX // 2, provider="cpu", threads=1))
        held, made, used = np.empty((_SHOOTS_HELD, INPUT_COUNT + 6), np.float16), 0, 0
        while True:
            used += self.batch_size
            while made < max(used / _USES, min(used, 20 * self.batch_size)):
                examples = examples_of_a_view(detector, random)
                held[(made + np.arange(len(examples))) % _SHOOTS_HELD] = examples
                made += len(examples)
            rows = random.integers(min(made, _SHOOTS_HELD), size=self.batch_size)
            drawn = torch.from_numpy(held[rows]).float()
            drawn[::2] = mirrored(drawn[::2])
            yield LifterBatch(*drawn.split([INPUT_COUNT, 3, 3], 1))
