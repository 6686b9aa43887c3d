"""The options that every command which runs the pipeline shares."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, kind: Any, flag: str, metavar: str, text: str) -> inspect.Parameter:
    annotation = Annotated[kind | None, typer.Option(flag, metavar=metavar, help=text)]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


# Values arrive as text, so that a wrong one gets the same sentence as in a parameter file.
_SHORTCUTS = [
    _option("model", str, "--model", "FILE", "An ONNX model in place of the shipped one."),
    _option("method", str, "--method", "NAME", "How the cut point is found."),
    _option("min_score", str, "--min-score", "SCORE", "Drop weaker detections (0.01 to 1)."),
    _option("target_frame", str, "--target-frame", "FRAME", "The TF frame of all poses."),
]
_OPTIONS = [
    _option("params", Path, "--params", "FILE", "A ROS parameter file or a plain YAML mapping."),
    _option("assignments", list[str], "--set", "NAME=VALUE", "Change a setting; may be repeated."),
    *_SHORTCUTS,
]


def with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Replaces a command's `settings` argument with the common options."""

    @functools.wraps(command)
    def run(*args: Any, **given: Any) -> Any:
        from tea_perception.settings.loading import load_settings

        shortcuts = {option.name: given.pop(option.name, None) for option in _SHORTCUTS}
        params, assignments = given.pop("params", None), given.pop("assignments", None)
        return command(*args, settings=load_settings(params, assignments, **shortcuts), **given)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [*(parameter for parameter in own if parameter.name != "settings"), *_OPTIONS]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
