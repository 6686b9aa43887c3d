"""Settings of the detector."""

from typing import Literal

from tea_perception.settings.declaration import SettingsGroup, setting


class DetectionSettings(SettingsGroup):
    """Detection"""

    model: str = setting("", "An ONNX file; empty means the shipped model of the method.")
    min_score: float = setting(0.5, "Weaker detections are dropped.", low=0.01, high=1, live=True)
    nms_iou: float = setting(
        0.45, "Of two boxes that overlap by more, the weaker is dropped.", low=0.01, high=1
    )
    max_detections: int = setting(1000, "Only the strongest are kept.", low=1, high=10_000)
    input_size: int = setting(
        0,
        "The long side of the image that the network sees; 0 means the model's own.",
        unit="px",
        low=0,
        high=4096,
    )
    close_up: bool = setting(
        True, "Look again at each shoot, if the model can. Off is faster and less exact."
    )
    provider: Literal["auto", "tensorrt", "cuda", "cpu"] = setting(
        "auto", "Where the network runs. auto takes the first that works; the others insist."
    )
    fp16: bool = setting(True, "Let TensorRT compute in half precision.")
    engine_cache: str = setting(
        "", "The folder of TensorRT engines; empty means ~/.cache/tea_perception/engines."
    )
    threads: int = setting(
        0, "CPU threads of the network; 0 means one a core, four at most.", low=0, high=64
    )
