"""What a training run is asked to do. It is stored with the run, so that the run can resume."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

NetworkName = Literal[
    "narrow",
    "yolov4",
    "yolov4-lighted",
    "mobilenetv4",
    "deeplab",
    "yolov7",
    "yolov7-direct",
    "lifter",
]
AttentionName = Literal["none", "se", "eca", "cbam", "icbam"]


class Architecture(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    network: NetworkName = "narrow"
    attention: AttentionName = "icbam"
    width: float = Field(1.0, ge=0.05, le=4)
    depth: float = Field(1.0, ge=0.05, le=4)
    input_size: int = Field(960, ge=64, le=4096)


class Plan(BaseModel):
    """The run ends after `steps`, or after `minutes` where `steps` is None."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    dataset: str | None = None
    ignored_classes: list[str] = []
    steps: int | None = Field(None, ge=1)
    minutes: float = Field(15.0, gt=0)
    batch_size: int = Field(16, ge=1, le=1024)
    crop_px: int = Field(256, ge=64, le=2048, multiple_of=32)
    learning_rate: float = Field(0.008, gt=0, le=1)
    frozen_share: float = Field(0.0, ge=0, le=1)
    #: The last part of the run trains the close-up network. With 0 the model has none.
    close_up_share: float = Field(0.0, ge=0, le=1)
    simulated_share: float = Field(0.5, ge=0, le=1)
    workers: int = Field(0, ge=0, le=64)
    seed: int = Field(0, ge=0)
    command: str = ""
