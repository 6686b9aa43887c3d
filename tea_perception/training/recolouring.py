"""Photometric augmentation: other cameras, light and processing."""

import cv2
import numpy as np

from tea_perception.batch import Array
from tea_perception.simulation.faults import jpeg_compressed, motion_blurred

_LEVELS = np.linspace(0, 1, 256)[:, None]
_GREY = np.full((3, 3), 1 / 3)


def _recoloured(image: Array, random: np.random.Generator) -> Array:
    hue_turn = cv2.Rodrigues(np.full(3, random.normal(0, 0.07)))[0]
    saturation = np.exp(random.normal(-0.05, 0.25))
    image = cv2.transform(image, hue_turn @ (_GREY + saturation * (np.eye(3) - _GREY)))
    gain = np.exp(random.normal(0.05, 0.2) + random.normal(0, 0.07, 3))
    black = random.normal(0.01, 0.04) + random.normal(0, 0.015, 3)
    curve = black + gain * _LEVELS ** np.exp(random.normal(0, 0.18))
    return cv2.LUT(image, (curve.clip(0, 1) * 255).astype(np.uint8)[None])


def _equalised(image: Array) -> Array:
    luma = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    luma[..., 0] = cv2.createCLAHE(2.0, (4, 4)).apply(luma[..., 0])
    return cv2.cvtColor(luma, cv2.COLOR_YCrCb2BGR)


def _noisy(image: Array, random: np.random.Generator) -> Array:
    strength = random.uniform(0, 0.09)
    grain = np.frombuffer(random.bytes(image.size), np.uint8).reshape(image.shape)
    image = cv2.addWeighted(image, 1, grain, strength, -127.5 * strength)
    if random.random() < 0.1:
        rows, columns = random.integers(0, image.shape[:2], (image.size // 1000, 2)).T
        image[rows, columns] = random.choice([0, 255], (len(rows), 1))
    return image


def recolour(image: Array, random: np.random.Generator) -> Array:
    def sometimes(share: float) -> bool:
        return random.random() < share

    image = _recoloured(image, random)
    if sometimes(0.08):
        image = _equalised(image)
    if sometimes(0.3):
        image = cv2.GaussianBlur(image, (5, 5), random.uniform(0.4, 1.1))
    if sometimes(0.12):
        image = motion_blurred(image, random.uniform(2, 6), random.uniform(0, np.pi))
    if sometimes(0.4):
        image = _noisy(image, random)
    if sometimes(0.25):
        amount = random.uniform(0.3, 1.2)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 1.2), -amount, 0)
    if sometimes(0.25):
        image = jpeg_compressed(image, int(random.integers(55, 96)))
    return image
