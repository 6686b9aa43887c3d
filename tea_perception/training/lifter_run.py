"""A training run of the lifter, which only the simulator can teach: nobody labels shoots in 3D."""

from collections.abc import Generator
from pathlib import Path

import torch

from tea_perception.detection.model_info import ModelInfo
from tea_perception.errors import InputError
from tea_perception.picking.patches import ROWS
from tea_perception.training.checkpoint import Checkpoint
from tea_perception.training.export import checked_graph, write_model
from tea_perception.training.lifter_stream import LifterStream
from tea_perception.training.loop import Stage, train
from tea_perception.training.networks.lifter import Lifter
from tea_perception.training.run import CHECKPOINT_NAME, MODEL_NAME, SIMULATOR

_SHOOTS_PER_CROP = 16


class LifterRun:
    def __init__(self, folder: Path, checkpoint: Checkpoint) -> None:
        if checkpoint.plan.dataset:
            raise InputError("The lifter learns from the simulator alone; leave out the data set.")
        self.folder, self.checkpoint = folder, checkpoint
        checkpoint.training_data = [SIMULATOR]
        torch.manual_seed(checkpoint.plan.seed)
        self.network = Lifter()
        if checkpoint.weights:
            self.network.load_state_dict(checkpoint.weights)

    def steps(self) -> Generator[dict[str, float], None, None]:
        run, plan = self.checkpoint, self.checkpoint.plan
        self.folder.mkdir(parents=True, exist_ok=True)
        shoots = LifterStream(_SHOOTS_PER_CROP * plan.batch_size, (plan.seed, run.step))
        stage = Stage(self.network, shoots, run.weights, frozen_share=plan.frozen_share)
        return train(stage, run, self.folder / CHECKPOINT_NAME)

    def export(self) -> float:
        inputs = next(iter(LifterStream(3, (0,)))).inputs
        graph, difference = checked_graph(
            self.network, ("sightings", "lifts"), inputs[:2], inputs, {0: "count"}
        )
        info = ModelInfo(
            layout="lifts",
            network="lifter",
            input_size=ROWS,
            stride=1,
            classes=["shoot"],
            training_data=self.checkpoint.training_data,
            command=self.checkpoint.plan.command,
        )
        write_model(graph, info.to_metadata(), self.folder / MODEL_NAME)
        return difference
