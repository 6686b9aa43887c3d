"""The batches of the second method's networks: shoot masks, and picking zones."""

from dataclasses import replace

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.datasets.labelled import LabelledImage
from tea_perception.detection.zones import picking_zones, without_background
from tea_perception.training.batches import BatchStream
from tea_perception.training.examples import Example, Objects
from tea_perception.training.plan import NetworkName

_SMALLEST_ZONE_PX = 5


class MaskStream(BatchStream):
    needs = "all its shoots outlined by polygons"

    @staticmethod
    def can_use(image: LabelledImage) -> bool:
        return all(image.outlines)

    def overlay(self, simulated: Example, real: Example) -> Example:
        """The real shoots that still show must stay in the mask."""
        showing = cv2.subtract(np.asarray(real.mask), np.asarray(simulated.foreground))
        mask = cv2.max(np.asarray(simulated.mask), showing)
        return replace(super().overlay(simulated, real), mask=mask)


class ZoneStream(BatchStream):
    """Picking zones in the image as it is."""

    needs = "a labelled cut point"

    @staticmethod
    def can_use(image: LabelledImage) -> bool:
        return not len(image.labels) or bool(np.isfinite(image.labels.cut_uv).any())

    def crop(self, random: np.random.Generator) -> Example:
        crop = super().crop(random)
        return replace(crop, objects=_zones_of(crop.objects, self.crop_px))


class MaskedZoneStream(MaskStream, ZoneStream):
    """Picking zones in what a segmenter would leave of the image."""

    needs = f"{ZoneStream.needs} and {MaskStream.needs}"

    @staticmethod
    def can_use(image: LabelledImage) -> bool:
        return MaskStream.can_use(image) and ZoneStream.can_use(image)

    def crop(self, random: np.random.Generator) -> Example:
        crop = super().crop(random)
        mask = roughened(np.asarray(crop.mask), crop.objects.points_uv, random)
        return replace(crop, image=without_background(crop.image, mask))


def stream_for(network: NetworkName) -> type[BatchStream]:
    streams = {"deeplab": MaskStream, "yolov7": MaskedZoneStream, "yolov7-direct": ZoneStream}
    return streams.get(network, BatchStream)


def _zones_of(shoots: Objects, crop_px: int) -> Objects:
    """A shoot with no cut point has its zone somewhere in its box, so all of that is ignored."""
    boxes = np.hstack([shoots.outlines_uv.min(1), shoots.outlines_uv.max(1)])
    cut_uv = shoots.points_uv[:, 0]
    zones = np.where(np.isnan(cut_uv[:, :1]), boxes, picking_zones(boxes, cut_uv))
    in_crop = ((cut_uv > 0) & (cut_uv < crop_px)).all(1)
    ignored = shoots.ignored | ~in_crop | (zones[:, 2] - zones[:, 0] < _SMALLEST_ZONE_PX)
    return replace(shoots, outlines_uv=zones.reshape(-1, 2, 2), ignored=ignored)


def roughened(mask: Array, ends_uv: Array, random: np.random.Generator) -> Array:
    """A segmenter's errors: round corners, stems too short or too long, and wrong patches."""

    def noise(cell_px: int) -> Array:
        cells = random.standard_normal([side // cell_px + 2 for side in mask.shape], np.float32)
        return cv2.resize(cells, mask.shape[::-1], interpolation=cv2.INTER_CUBIC)

    level = mask.astype(np.float32) / 255
    for cut_uv, tip_uv in ends_uv[np.isfinite(ends_uv).all((1, 2))]:
        if (overshoot := random.normal(-0.02, 0.12)) > 0:
            stalk_uv = np.array([cut_uv, cut_uv + overshoot * (cut_uv - tip_uv)], np.int32)
            cv2.polylines(level, [stalk_uv], False, (1,), 2)
    edge = cv2.GaussianBlur(level, (0, 0), random.uniform(0.7, 1.7))
    edge = edge * np.exp(random.normal(0.15, 0.15) + random.uniform(0.1, 0.4) * noise(8))
    patches = noise(14)
    missed, false = patches < -random.uniform(1.5, 3), patches > random.uniform(1.9, 3)
    return (((edge > 0.5) & ~missed) | false).astype(np.uint8)
