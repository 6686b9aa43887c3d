"""A training run and its folder: model.pt to resume or fine-tune from, model.onnx to deploy."""

from collections.abc import Generator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from pydantic import ValidationError

from tea_perception.datasets.labelled import LabelledImage
from tea_perception.datasets.reading import read_dataset
from tea_perception.errors import InputError
from tea_perception.resources import resource_path
from tea_perception.training.batches import BatchStream
from tea_perception.training.checkpoint import Checkpoint
from tea_perception.training.close_up_stream import ZOOM, CloseUpStream
from tea_perception.training.examples import LabelledExamples, SimulatedExamples
from tea_perception.training.export import export
from tea_perception.training.loop import Stage, train
from tea_perception.training.networks.catalogue import build_network
from tea_perception.training.networks.close_up import CloseUpNetwork
from tea_perception.training.plan import Architecture, Plan
from tea_perception.training.streams import stream_for

CHECKPOINT_NAME, MODEL_NAME = "model.pt", "model.onnx"
SIMULATOR = "the tea_perception simulator"
_SHIPPED = {
    "narrow": "models/tea_shoots.pt",
    "deeplab": "models/mdy7_segmenter.pt",
    "yolov7": "models/mdy7_zones.pt",
    "lifter": "models/lifter.pt",
}
# Where a new network's defaults differ. Stems must be a few pixels wide to be segmented.
_ZONE_SHAPE = {"attention": "none", "input_size": 1152}
_SHAPES: dict[str, dict[str, Any]] = {
    "deeplab": {"attention": "cbam", "input_size": 1152},
    "yolov7": _ZONE_SHAPE,
    "yolov7-direct": _ZONE_SHAPE,
}
_WITH_POINTS, _CLOSE_UP_SHARE = ("narrow", "mobilenetv4"), 0.5
# Weights that already work need smaller steps, and a head that settles before the rest moves.
_FINE_TUNING = {"learning_rate": 0.002, "frozen_share": 0.1}


def new_checkpoint(options: dict[str, Any], start: Path | None, scratch: bool) -> Checkpoint:
    """`options` are the fields of `Architecture` and `Plan` that the user gave."""
    shape = {name: value for name, value in options.items() if name in Architecture.model_fields}
    plan = {name: value for name, value in options.items() if name not in shape}
    resized = shape.keys() - {"network", "input_size"}
    if start and (scratch or resized or "network" in shape):
        raise InputError(
            "--from fixes the network; leave out --scratch, --network, --attention, --width and "
            "--depth."
        )
    network = shape.get("network", "narrow")
    shipped = _SHIPPED.get(network)
    if shipped and not (start or scratch or resized):
        start = resource_path(shipped)
    try:
        if start is None:
            shape = {**_SHAPES.get(network, {}), **shape}
            plan = {"close_up_share": _CLOSE_UP_SHARE * (network in _WITH_POINTS), **plan}
            checkpoint = Checkpoint(architecture=Architecture(**shape), plan=Plan(**plan))
        else:
            parent = Checkpoint.load(start)
            plan = {"close_up_share": _CLOSE_UP_SHARE * bool(parent.close_up_weights), **plan}
            checkpoint = Checkpoint(
                architecture=Architecture(**{**parent.architecture.model_dump(), **shape}),
                plan=Plan(**{**_FINE_TUNING, **plan}),
                training_data=parent.training_data,
                weights=parent.weights,
                close_up_weights=parent.close_up_weights if plan["close_up_share"] else {},
            )
    except ValidationError as error:
        fault = error.errors()[0]
        option = str(fault["loc"][0]).replace("_", "-")
        raise InputError(f"--{option} cannot be {fault['input']!r}: {fault['msg']}.") from None
    share = checkpoint.plan.close_up_share
    if share and checkpoint.architecture.network not in _WITH_POINTS:
        raise InputError("Only narrow and mobilenetv4 have a close-up; leave out --close-up-share.")
    if share == 1 and not checkpoint.weights:
        raise InputError("--close-up-share 1 would leave a new detector untrained; give less.")
    return checkpoint


class TrainingRun:
    def __init__(self, folder: Path, checkpoint: Checkpoint) -> None:
        self.folder, self.checkpoint = folder, checkpoint
        plan = checkpoint.plan
        self.splits: dict[str, list[LabelledImage]] = {}
        used = [SIMULATOR] if plan.simulated_share or not plan.dataset else []
        if plan.dataset:
            self.splits = read_dataset(Path(plan.dataset), plan.ignored_classes)
            if not any((~image.labels.ignored).any() for image in self.splits.get("train", [])):
                raise InputError(
                    f"'{plan.dataset}' has no labelled shoot in a train split; label some, or "
                    "export the data set with its train split."
                )
            stream = stream_for(checkpoint.architecture.network)
            self.splits["train"] = usable = list(filter(stream.can_use, self.splits["train"]))
            if not any(len(image.labels) for image in usable):
                raise InputError(
                    f"No training image of '{plan.dataset}' has {stream.needs}, which this "
                    "network learns from; label that, or leave the data set out."
                )
            used.append(f"{Path(plan.dataset).name} ({len(usable)} images)")
        checkpoint.training_data = list(dict.fromkeys(checkpoint.training_data + used))
        torch.manual_seed(plan.seed)
        self.network = build_network(checkpoint.architecture, pretrained=not checkpoint.weights)
        if checkpoint.weights:
            self.network.load_state_dict(checkpoint.weights)
        self.close_up = CloseUpNetwork() if plan.close_up_share else None
        if self.close_up and checkpoint.close_up_weights:
            self.close_up.load_state_dict(checkpoint.close_up_weights)

    def steps(self) -> Generator[dict[str, float], None, None]:
        run, path = self.checkpoint, self.folder / CHECKPOINT_NAME
        self.folder.mkdir(parents=True, exist_ok=True)
        change = 1 - run.plan.close_up_share
        if run.progress < change:
            crops = self._crops(1, SimulatedExamples())
            stage = Stage(self.network, crops, run.weights, 0, change, run.plan.frozen_share)
            yield from train(stage, run, path)
        if self.close_up and run.progress < 1:
            with TemporaryDirectory() as folder:
                export(self.network, run, detector_path := Path(folder, MODEL_NAME))
                scenes = self._crops(ZOOM, SimulatedExamples(ZOOM, draws_per_scene=12))
                close_ups = CloseUpStream(scenes, detector_path)
                yield from train(
                    Stage(self.close_up, close_ups, run.close_up_weights, change), run, path
                )

    def _crops(self, zoom: float, simulated: SimulatedExamples) -> BatchStream:
        run, images = self.checkpoint, self.splits.get("train")
        size = round(zoom * run.architecture.input_size)
        return stream_for(run.architecture.network)(
            LabelledExamples(images, size) if images else None,
            simulated,
            run.plan.simulated_share,
            round(zoom * run.plan.crop_px),
            run.plan.batch_size,
            seed=(run.plan.seed, run.step),
        )

    def export(self) -> float:
        # A run of a step or two can end before the close-up's turn.
        close_up = self.close_up if self.checkpoint.close_up_weights else None
        return export(self.network, self.checkpoint, self.folder / MODEL_NAME, close_up)
