"""The peer: Ultralytics YOLO26n-seg through its own `predict`, and a median depth for each mask.

No tea weights exist for it. Its weights here are random but alive, and `max_det` makes it return
as many shoots as the scene has, so that it builds that many real masks.
"""

import os
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from tea_perception.frame import Frame

_SIZE = (384, 640)
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")


def export_peer(folder: Path, example: Frame) -> Path:
    import torch
    from ultralytics import YOLO
    from ultralytics.nn.tasks import SegmentationModel

    torch.manual_seed(0)
    peer = YOLO("yolo26n-seg.yaml")
    arguments = peer.model.args
    peer.model = SegmentationModel("yolo26n-seg.yaml", nc=1, verbose=False)
    peer.model.args = arguments
    # Without real batch statistics every activation fades to nothing, and so does every mask.
    for layer in peer.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    image = torch.from_numpy(cv2.resize(example.color, _SIZE[::-1])[..., ::-1] / np.float32(255))
    with torch.no_grad():
        peer.model.train()(image.permute(2, 0, 1)[None])
    peer.model.pt_path, peer.model.task = str(folder / "peer.pt"), "segment"
    return Path(peer.export(format="onnx", imgsz=_SIZE))


def peer_step(model: Path, shoots: int) -> Callable[[Frame], tuple[int, dict[str, float]]]:
    from ultralytics import YOLO

    peer = YOLO(model, task="segment")
    options = {"conf": 1e-9, "max_det": shoots} if shoots else {"conf": 1.0}

    def step(frame: Frame) -> tuple[int, dict[str, float]]:
        (result,) = peer.predict(frame.color, imgsz=_SIZE, device="cpu", verbose=False, **options)
        depths_m = []
        if result.masks is not None:
            depth_m = cv2.resize(frame.depth, _SIZE[::-1], interpolation=cv2.INTER_NEAREST)
            depths_m = [np.median(depth_m[mask > 0]) for mask in result.masks.data.numpy()]
        return len(depths_m), {"network": result.speed["inference"] / 1000}

    return step
