import numpy as np
import pytest
from support.tiny_models import FLOAT, constant_model, node, save_model

from tea_perception.detection.detector import load_detector
from tea_perception.errors import InputError
from tea_perception.grades import GRADES
from tea_perception.settings import Settings

IMAGE = np.zeros((360, 640, 3), np.uint8)  # halved, with 70 rows of padding above in 320 x 320
FIXED = ("images", FLOAT, [1, 3, 320, 320])
METADATA = {
    "task": "detect",
    "names": "{0: 'shoot', 1: 'Bud one-leaf', 2: 'mature_shoot'}",
    "imgsz": "[320, 320]",
    "stride": "32",
}
CLASSIC = [30, 120, 40, 60, 0.1, 0.9, 0]
DECODED = [10, 90, 50, 150, 0.9, 1]
POINTS = [30, 148, 0.9, 32, 92, 0.8, 0, 0, 1]
POSE = {"task": "pose", "kpt_shape": "[3, 3]"}
PROTOTYPES = np.zeros((32, 4, 4))


def column(*values):
    return np.array(values)[:, None]


def detector_of(tmp_path, *outputs, model_input=FIXED, input_size=0, **metadata):
    path = tmp_path / "yolo.onnx"
    model = constant_model(path, *outputs, metadata=METADATA | metadata, model_input=model_input)
    return load_detector(Settings(model=model, input_size=input_size))


@pytest.mark.parametrize(
    ("outputs", "metadata"),
    [
        ([column(*CLASSIC)], {}),
        ([[DECODED, [0] * 6]], {"end2end": "True"}),
        ([[DECODED]], {"args": "{'nms': True}", "end2end": "False"}),
        ([column(*CLASSIC, *[5] * 32), PROTOTYPES], {"task": "segment"}),
        ([[DECODED + [5] * 32], PROTOTYPES], {"task": "segment", "end2end": "True"}),
        ([column(*CLASSIC, *POINTS)], POSE),
        ([[DECODED + POINTS]], POSE | {"end2end": "True"}),
    ],
)
def test_every_layout_gives_the_same_shoot(tmp_path, outputs, metadata):
    found = detector_of(tmp_path, *outputs, **metadata)(IMAGE)
    assert found.boxes_xyxy.tolist() == [[20, 40, 100, 160]]
    assert found.scores == pytest.approx([0.9])
    assert GRADES[found.grades[0]] == "bud_one_leaf"
    points = [59.5, 155.5, 63.5, 43.5] if "kpt_shape" in metadata else [np.nan] * 4
    assert [*found.cut_uv[0], *found.tip_uv[0]] == pytest.approx(points, nan_ok=True)


def test_a_dynamic_export_is_padded_only_to_its_stride(tmp_path):
    dynamic = ("images", FLOAT, ["batch", 3, "height", "width"])
    found = detector_of(tmp_path, column(*CLASSIC), model_input=dynamic)(IMAGE)
    assert found.boxes_xyxy.tolist() == [[20, 168, 100, 288]]


def test_a_keypoint_that_the_model_doubts_is_left_out(tmp_path):
    output = column(*CLASSIC, 30, 148, 0.2, 32, 92, 0.8)
    found = detector_of(tmp_path, output, task="pose", kpt_shape="[2, 3]")(IMAGE)
    assert np.isnan(found.cut_uv).all()
    assert found.tip_uv.tolist() == [[63.5, 43.5]]


def test_a_mature_shoot_is_not_for_picking(tmp_path):
    assert len(detector_of(tmp_path, column(30, 120, 40, 60, 0.5, 0, 0.9))(IMAGE)) == 0


def test_the_input_is_rgb_from_0_to_1(tmp_path):
    # The score is the middle pixel of the first channel.
    nodes = [
        node("GatherND", ["images", "middle"], ["red"]),
        node("Concat", ["box", "red", "class"], ["out"], axis=2),
    ]
    constants = {
        "middle": np.array([[[[0, 0, 160, 160]]]]),
        "box": np.array([[DECODED[:4]]], np.float32),
        "class": np.zeros((1, 1, 1), np.float32),
    }
    model = save_model(tmp_path / "m.onnx", nodes, constants, FIXED, METADATA | {"end2end": "True"})
    found = load_detector(Settings(model=model))(IMAGE + np.uint8([0, 0, 204]))
    assert found.scores == pytest.approx([0.8])


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({"task": "obb"}, "Ultralytics obb export"),
        ({"head": "RTDETRDecoder"}, "RT-DETR"),
        ({"names": "[oops"}, "damaged Ultralytics metadata"),
        ({"names": "{0: 'person', 1: 'bicycle', 2: 'car'}"}, "not tea shoots"),
        ({"names": "{0: 'bud'}"}, "does not match its metadata"),
        ({"input_size": 640}, "fixed at 320 x 320"),
        ({"model_input": ("images", FLOAT, [4, 3, 320, 320])}, "batch=1"),
    ],
)
def test_an_export_that_cannot_serve_is_named(tmp_path, changes, sentence):
    with pytest.raises(InputError, match=sentence):
        detector_of(tmp_path, column(*CLASSIC), **changes)
