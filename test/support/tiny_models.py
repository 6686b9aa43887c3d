"""ONNX models small enough to build by hand."""

import numpy as np
import pytest

from tea_perception.detection.model_info import ModelInfo

onnx = pytest.importorskip("onnx")
node = onnx.helper.make_node
FLOAT, UINT8 = onnx.TensorProto.FLOAT, onnx.TensorProto.UINT8
OUR_INPUT = ("image", UINT8, [1, "height", "width", 3])


def save_model(path, nodes, constants, model_input, metadata, outputs=("out",), ir_version=8):
    graph = onnx.helper.make_graph(
        nodes,
        "tiny",
        [onnx.helper.make_tensor_value_info(*model_input)],
        [onnx.helper.make_tensor_value_info(name, FLOAT, None) for name in outputs],
        [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=ir_version)
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, str(path))
    return str(path)


def our_metadata(**changes):
    classes = ["bud_one_leaf", "bud"]
    fields = {"network": "tiny", "input_size": 320, "stride": 32, "classes": classes}
    return ModelInfo(**fields).model_copy(update=changes).to_metadata()


def constant_model(path, *outputs, metadata=None, model_input=OUR_INPUT, **options):
    """Gives these arrays, each with a batch axis, whatever the image."""
    constants = {f"c{i}": np.asarray(x, np.float32)[None] for i, x in enumerate(outputs)}
    names = [f"out{i}" for i in range(len(outputs))]
    nodes = [node("Identity", [a], [b]) for a, b in zip(constants, names, strict=True)]
    metadata = our_metadata() if metadata is None else metadata
    return save_model(path, nodes, constants, model_input, metadata, names, **options)


def shoot_row(box=(10, 20, 50, 80), score=0.9, classes=(1, 0)):
    return [*box, score, 30, 78, 30, 22, 2, *classes]


def red_finder(path):
    """Boxes the red pixels, and puts the cut point in the middle of the box."""
    nodes = [
        node("Cast", ["image"], ["floats"], to=FLOAT),
        node("Gather", ["floats", "red_index"], ["red"], axis=3),
    ]
    for axis, other in (("x", 1), ("y", 2)):
        nodes += [
            node("ReduceMax", ["red"], [f"{axis}_red"], axes=[other], keepdims=0),
            node("Greater", [f"{axis}_red", "half"], [f"{axis}_is"]),
            node("Cast", [f"{axis}_is"], [f"{axis}_on"], to=FLOAT),
            node("ArgMax", [f"{axis}_on"], [f"{axis}_first"], axis=1),
            node("Cast", [f"{axis}_first"], [f"{axis}0"], to=FLOAT),
            node("ReduceSum", [f"{axis}_on"], [f"{axis}_size"]),
            node("Add", [f"{axis}0", f"{axis}_size"], [f"{axis}1"]),
            node("Mean", [f"{axis}0", f"{axis}1"], [f"{axis}_mid"]),
        ]
    fields = ["x0", "y0", "x1", "y1", "one", "x_mid", "y_mid", "x_mid", "y0", "one", "one", "one"]
    nodes += [node("Concat", fields, ["row"], axis=1), node("Unsqueeze", ["row", "first"], ["out"])]
    constants = {
        "red_index": np.array(2),
        "half": np.array(127, np.float32),
        "one": np.ones((1, 1), np.float32),
        "first": np.array([0]),
    }
    return save_model(path, nodes, constants, OUR_INPUT, our_metadata())
