"""What a model file says about itself, as JSON in its ONNX metadata. See docs/models.md."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tea_perception.errors import InputError

METADATA_KEY = "tea_perception"
FORMAT_VERSION = 1
MAX_INPUT_SIZE = 4096
LayoutName = Literal["shoots", "mask", "zones", "lifts"]


class ModelInfo(BaseModel):
    """`input_size` is the long side of the image that the network expects, in pixels."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format_version: int = FORMAT_VERSION
    layout: LayoutName = "shoots"
    network: str
    input_size: int = Field(ge=8, le=MAX_INPUT_SIZE)
    stride: int = Field(ge=1, le=256)
    classes: list[str] = Field(min_length=1)
    has_points: bool = True
    training_data: list[str] = []
    command: str = ""

    def to_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: self.model_dump_json()}

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], path: Path) -> "ModelInfo":
        try:
            fields = json.loads(metadata[METADATA_KEY])
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"The model '{path}' has format version {fields['format_version']}, but this "
                    f"tea_perception reads {FORMAT_VERSION}; upgrade tea_perception."
                )
            return cls.model_validate(fields)
        except (KeyError, TypeError, ValueError) as error:
            field = (
                f" ({error.errors()[0]['loc'][0]})" if isinstance(error, ValidationError) else ""
            )
            raise InputError(
                f"The model '{path}' has no usable tea_perception description{field}; export it "
                "again with `tea-perception train`."
            ) from error
