"""Reading the text files that users write. Every fault is an `InputError` naming the file."""

import re
from pathlib import Path
from typing import Any

import yaml

from tea_perception.errors import InputError

MAX_YAML_BYTES = 2**20


def read_text(path: Path, max_bytes: int = 2**30) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"'{path}' is larger than {max_bytes / 2**20:g} MB; check the path.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read '{path}' ({error.strerror}); check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"'{path}' is not UTF-8 text; save it as UTF-8.") from error


def read_yaml(path: Path, *, scalars_as_text: bool = False) -> Any:
    """`scalars_as_text` leaves types to the caller, so that `no` or `010` can stay a name."""
    return parse_yaml(read_text(path, MAX_YAML_BYTES), f"'{path}'", scalars_as_text=scalars_as_text)


def parse_yaml(text: str, origin: str, *, scalars_as_text: bool = False) -> Any:
    try:
        return yaml.load(text, _TextLoader if scalars_as_text else _Loader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = " ".join(filter(None, (error.context, error.problem)))
        raise InputError(
            f"{origin} is not valid YAML{line} ({cause}); correct that line or the one above, "
            "with plain spaces to indent and after colons."
        ) from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{origin} is not valid YAML ({cause}); save it as UTF-8 YAML.") from error


class _Loader(yaml.SafeLoader):
    """PyYAML on its own keeps the last of two equal keys without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"'{key.value}' is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return node


class _TextLoader(_Loader):
    pass


# YAML 1.1 reads `1e-3` as text; ROS and people mean a number.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)
for _tag in ("bool", "int", "float", "timestamp"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)
