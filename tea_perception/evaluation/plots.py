"""The precision-recall curve and the error histograms, as PNG files."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tea_perception.evaluation.scores import Scores
from tea_perception.evaluation.table import column_names

CURVE_FILE, ERRORS_FILE = "pr_curve.png", "errors.png"


def write_plots(scores: Sequence[Scores], title: str, folder: Path) -> None:
    """A plot with nothing to show is not written."""
    # Folder names are text: a `$` starts no formula, and the font may lack their letters.
    title, *names = (text.replace("$", r"\$") for text in (title, *column_names(scores)))
    named = dict(zip(names, scores, strict=True))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, figure in ((CURVE_FILE, _curves(named)), (ERRORS_FILE, _histograms(named))):
            if figure is not None:
                figure.suptitle(title)
                figure.savefig(folder / name, dpi=110)


def _curves(named: dict[str, Scores]) -> Figure | None:
    # Methods that share a model share a curve.
    curves: dict[bytes, tuple[list[str], Scores]] = {}
    for name, one in named.items():
        if one.curve is not None and one.figures["ap50"] is not None:
            curves.setdefault(np.array(one.curve).tobytes(), ([], one))[0].append(name)
    if not curves:
        return None
    figure = Figure((6, 5), constrained_layout=True)
    axes = figure.subplots()
    for names, one in curves.values():
        precision, recall = one.curve or ((), ())
        label = f"{', '.join(names)}: AP50 {one.figures['ap50']:.3f}"
        (line,) = axes.plot(recall, precision, label=label)
        axes.plot(one.figures["recall"], one.figures["precision"] or 0, "o", color=line.get_color())
    axes.set(xlabel="Recall (the dot is at min_score)", ylabel="Precision")
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _histograms(named: dict[str, Scores]) -> Figure | None:
    labels = list({key: 0 for one in named.values() for key, e in one.errors.items() if len(e)})
    if not labels:
        return None
    figure = Figure((6 * len(labels), 4.5), constrained_layout=True)
    for axes, label in zip(figure.subplots(1, len(labels), squeeze=False)[0], labels, strict=True):
        samples = {name: one.errors[label] for name, one in named.items()}
        limit = max(np.ceil(np.percentile(np.concatenate(list(samples.values())), 95)), 1)
        for name, errors in samples.items():
            axes.hist(
                errors.clip(0, limit),
                np.linspace(0, limit, 26).tolist(),
                histtype="step",
                lw=1.5,
                label=name,
            )
        axes.set(xlabel=f"{label}; the last bar holds all beyond", ylabel="Count")
        axes.legend()
    return figure
