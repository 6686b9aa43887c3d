"""Writes a network as a self-describing ONNX file, and proves that it computes the same."""

import base64
import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from tea_perception.detection.close_up import CLOSE_UP_KEY
from tea_perception.detection.model_info import ModelInfo
from tea_perception.detection.windows import CLOSE_UP_PX
from tea_perception.simulation.scenes import training_view
from tea_perception.training.checkpoint import Checkpoint
from tea_perception.training.networks.network import Network


def checked_graph(
    network: nn.Module, names: tuple[str, str], traced: Tensor, tried: Tensor, free: dict[int, str]
) -> tuple[bytes, float]:
    """The graph, and the largest difference between PyTorch's and ONNX Runtime's outputs.

    `tried` differs from `traced` on the `free` axes, so that a size baked into the graph shows.
    """
    network, graph = network.cpu().eval(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (traced,),
            graph,  # type: ignore[arg-type]
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={names[0]: free},
            opset_version=17,
            dynamo=False,
        )
    session = onnxruntime.InferenceSession(graph.getvalue(), providers=["CPUExecutionProvider"])
    (exported,) = session.run(None, {names[0]: tried.contiguous().numpy()})
    with torch.no_grad():
        expected = network(tried).numpy()
    np.testing.assert_allclose(exported, expected, rtol=0.005, atol=0.05)
    return graph.getvalue(), float(np.abs(exported - expected).max())


def write_model(graph: bytes, metadata: dict[str, str], path: Path) -> None:
    model = onnx.load_from_string(graph)
    onnx.helper.set_model_props(model, metadata)
    path.write_bytes(model.SerializeToString())


def export(
    network: Network, run: Checkpoint, path: Path, close_up: nn.Module | None = None
) -> float:
    """Returns the largest difference between PyTorch's and ONNX Runtime's outputs."""
    scene = torch.from_numpy(training_view(np.random.default_rng(0), 192).color[None])
    graph, difference = checked_graph(
        network,
        ("image", network.layout),
        scene[:, :128, :96],
        scene[:, :160],
        {1: "height", 2: "width"},
    )
    metadata = ModelInfo(
        layout=network.layout,
        network=run.architecture.network,
        input_size=run.architecture.input_size,
        stride=network.stride,
        classes=list(network.classes),
        has_points=network.has_points,
        training_data=run.training_data,
        command=run.plan.command,
    ).to_metadata()
    if close_up is not None:
        squares = scene[0, :, :CLOSE_UP_PX].unflatten(0, (-1, CLOSE_UP_PX))
        second_graph, second_difference = checked_graph(
            close_up, ("close_ups", "findings"), squares[:2], squares, {0: "count"}
        )
        metadata[CLOSE_UP_KEY] = base64.b64encode(second_graph).decode()
        difference = max(difference, second_difference)
    write_model(graph, metadata, path)
    return difference
