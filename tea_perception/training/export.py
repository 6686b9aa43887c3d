"""Writes a network as a self-describing ONNX file, and proves that it computes the same."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch

from tea_perception.detection.model_info import ModelInfo
from tea_perception.simulation.scenes import training_view
from tea_perception.training.checkpoint import Checkpoint
from tea_perception.training.networks.network import Network


def export(network: Network, run: Checkpoint, path: Path) -> float:
    """Returns the largest difference between PyTorch's and ONNX Runtime's outputs."""
    network = network.cpu().eval()
    scene = torch.from_numpy(training_view(np.random.default_rng(0), 192).color[None])
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (scene[:, :128, :96],),
            graph,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=[network.layout],
            dynamic_axes={"image": {1: "height", 2: "width"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(graph.getvalue())
    info = ModelInfo(
        layout=network.layout,
        network=run.architecture.network,
        input_size=run.architecture.input_size,
        stride=network.stride,
        classes=list(network.classes),
        has_points=network.has_points,
        training_data=run.training_data,
        command=run.plan.command,
    )
    onnx.helper.set_model_props(model, info.to_metadata())
    serialised = model.SerializeToString()

    # Another shape than the traced one, so that a size baked into the graph shows.
    image = scene[:, :160].contiguous()
    session = onnxruntime.InferenceSession(serialised, providers=["CPUExecutionProvider"])
    (exported,) = session.run(None, {"image": image.numpy()})
    with torch.no_grad():
        expected = network(image).numpy()
    np.testing.assert_allclose(exported, expected, rtol=0.005, atol=0.05)
    path.write_bytes(serialised)
    return float(np.abs(exported - expected).max())
