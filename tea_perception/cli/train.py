"""`tea-perception train`."""

import shlex
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tea_perception.errors import InputError

if TYPE_CHECKING:
    from tea_perception.training.lifter_run import LifterRun
    from tea_perception.training.run import TrainingRun


def _option(text: str, *flags: str) -> Any:
    return typer.Option(*flags, help=text)


def train(
    out: Annotated[Path, _option("The run's folder: model.onnx and model.pt.")],
    dataset: Annotated[
        Path | None, typer.Argument(help="YOLO, COCO or VOC labels; none: the simulator alone.")
    ] = None,
    resume: Annotated[bool, _option("Go on with the run in --out.", "--resume")] = False,
    start: Annotated[Path | None, _option("A model.pt to fine-tune.", "--from")] = None,
    scratch: Annotated[bool, _option("Do not start from shipped weights.", "--scratch")] = False,
    minutes: Annotated[float | None, _option("Train this long. [default: 15]")] = None,
    steps: Annotated[int | None, _option("Train this many steps, not for a time.")] = None,
    network: Annotated[
        str | None,
        _option(
            "narrow (the default), yolov4, yolov4-lighted or mobilenetv4; lifter; for the method "
            "mdy7, deeplab, yolov7 or yolov7-direct."
        ),
    ] = None,
    attention: Annotated[str | None, _option("none, se, eca, cbam or icbam (the default).")] = None,
    width: Annotated[float | None, _option("Scales the channels. [default: 1]")] = None,
    depth: Annotated[float | None, _option("Scales the blocks. [default: 1]")] = None,
    input_size: Annotated[int | None, _option("A frame's long side in the network, px.")] = None,
    crop_px: Annotated[int | None, _option("The side of a training crop. [default: 256]")] = None,
    batch_size: Annotated[int | None, _option("Crops in a step. [default: 16]")] = None,
    learning_rate: Annotated[float | None, _option("The cosine schedule's peak.")] = None,
    frozen_share: Annotated[float | None, _option("How long the backbone stays frozen.")] = None,
    close_up_share: Annotated[
        float | None, _option("The part of the run for the close-up network. [default: 0.5]")
    ] = None,
    simulated_share: Annotated[float | None, _option("Simulated crops. [default: 0.5]")] = None,
    ignore_class: Annotated[list[str] | None, _option("A class that is no shoot to pick.")] = None,
    workers: Annotated[int | None, _option("Processes that make batches, for a GPU.")] = None,
    seed: Annotated[int | None, _option("Seeds the weights and the batches.")] = None,
) -> None:
    """Fine-tune the shipped model on your labels, or train another network."""
    given = {name: value for name, value in locals().items() if value is not None}
    options = {name: given[name] for name in given.keys() - {"out", "resume", "start", "scratch"}}
    if find_spec("torch") is None:
        raise InputError('Training needs PyTorch; install it with `pip install ".[train]"`.')
    from tea_perception.training.checkpoint import Checkpoint
    from tea_perception.training.lifter_run import LifterRun
    from tea_perception.training.run import CHECKPOINT_NAME, MODEL_NAME, TrainingRun, new_checkpoint

    if resume:
        if options or start or scratch:
            raise InputError("A resumed run keeps its own options; give only --out and --resume.")
        checkpoint = Checkpoint.load(out / CHECKPOINT_NAME)
    elif (out / CHECKPOINT_NAME).exists() or (out / MODEL_NAME).exists():
        raise InputError(f"'{out}' already holds a model; add --resume, or choose another --out.")
    elif minutes and steps:
        raise InputError("--minutes and --steps both end a run; give one of them.")
    else:
        options["command"] = _command(given)
        options["dataset"] = dataset and str(dataset.resolve())
        options["ignored_classes"] = options.pop("ignore_class", [])
        checkpoint = new_checkpoint(options, start, scratch)
    run = (LifterRun if checkpoint.architecture.network == "lifter" else TrainingRun)(
        out, checkpoint
    )
    try:
        _train_with_progress(run)
    except KeyboardInterrupt:
        typer.echo(
            f"Stopped; go on with: tea-perception train --resume --out {shlex.quote(str(out))}"
        )
        raise typer.Exit(130) from None
    difference = run.export()
    typer.echo(f"Wrote {out / MODEL_NAME}; it matches PyTorch to {difference:.1g}.")


def _command(given: dict[str, Any]) -> str:
    """For the model's metadata. A model gets shared, so paths are cut to their last part."""
    words = ["tea-perception", "train"]
    for name, values in given.items():
        flag = {"dataset": [], "start": ["--from"]}.get(name, [f"--{name.replace('_', '-')}"])
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, bool):
                words += flag * value
            else:
                words += [*flag, value.resolve().name if isinstance(value, Path) else str(value)]
    return shlex.join(words)


def _train_with_progress(run: "TrainingRun | LifterRun") -> None:
    from contextlib import closing
    from statistics import fmean

    from rich.progress import Progress

    from tea_perception.training.loop import best_device

    checkpoint = run.checkpoint
    recent: dict[str, list[float]] = defaultdict(list)
    with Progress(transient=True) as bar, closing(run.steps()) as steps:
        task = bar.add_task(f"Training on {best_device().type}", total=1)
        reported = int(20 * checkpoint.progress)
        for losses in steps:
            for name, loss in losses.items():
                recent[name].append(loss)
            bar.update(task, completed=checkpoint.progress)
            if int(20 * checkpoint.progress) > reported:
                means = (f"{name} {fmean(recent[name]):.3f}" for name in losses)
                print(
                    f"{checkpoint.progress:4.0%}  step {checkpoint.step}",
                    *means,
                    sep="  ",
                    flush=True,
                )
                reported = int(20 * checkpoint.progress)
                recent.clear()
