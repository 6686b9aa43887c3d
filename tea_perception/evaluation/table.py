"""Scores side by side, as plain text."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.table import Table
from rich.text import Text

from tea_perception.evaluation.scores import Scores

# A figure's key, its title and its format. A mapping of counts takes one row for each key.
_ROWS = (
    ("images", "Images", "d"),
    ("shoots", "Shoots", "d"),
    ("precision", "Precision", ".1%"),
    ("recall", "Recall", ".1%"),
    ("f1", "F1", ".1%"),
    ("ap50", "AP50", ".3f"),
    ("ap50_95", "AP50-95", ".3f"),
    ("shoot_ap50", "Shoot AP50", ".3f"),
    ("grade_accuracy", "Grade right", ".1%"),
    ("miou", "mIoU", ".1%"),
    ("mpa", "mPA", ".1%"),
    ("mrecall", "mRecall", ".1%"),
    ("shoot_iou", "IoU of the shoot class", ".1%"),
    ("model_cuts_within_tolerance", "Model's cut points within {tolerance_px:g} px", ".1%"),
    ("model_cut_median_px", "Model's cut point error, median (px)", ".1f"),
    ("model_tip_median_px", "Model's tip error, median (px)", ".1f"),
    ("shoots_detected", "Shoots in any box", "d"),
    ("shoots_covered", "Shoots in a pick's box", "d"),
    ("points_within_tolerance", "Points within {tolerance_px:g} px", "d"),
    ("point_success", "Point success", ".1%"),
    ("point_median_px", "Point error, median (px)", ".1f"),
    ("shoots_within_5_mm", "Shoots within 5 mm", ".1%"),
    ("shoots_within_10_mm", "Shoots within 10 mm", ".1%"),
    ("shoots_with_point_in_zone", "Shoots with a point in their zone", ".1%"),
    ("misses", "Misses at 5 mm", "d"),
    ("misses_by_cause", "  missed", "d"),
    ("picks", "Picks", "d"),
    ("picks_within_10_mm", "Picks within 10 mm", ".1%"),
    ("points_in_zone", "Points inside a picking zone", ".1%"),
    ("picks_in_range", "Picks at 0.4-0.6 m", "d"),
    ("picks_in_range_within_10_mm", "  of those, within 10 mm", ".1%"),
    ("error_median_mm", "Error, median (mm)", ".1f"),
    ("error_p90_mm", "Error, 90th percentile (mm)", ".1f"),
    ("axis_mean_deg", "Axis error, mean (degrees)", ".1f"),
    ("axis_median_deg", "Axis error, median (degrees)", ".1f"),
    ("sigma_median_mm", "Sigma, median (mm)", ".1f"),
    ("sigma_coverage_95", "Errors inside the 95% ellipsoid", ".1%"),
    ("error_to_sigma", "Error over sigma (1 is honest)", ".2f"),
    ("rejections", "Rejected", "d"),
    ("detection_ms", "Detection, median (ms)", ".1f"),
    ("picking_ms", "Picking, median (ms)", ".1f"),
)


def column_names(scores: Sequence[Scores]) -> list[str]:
    several = len({one.frames for one in scores}) > 1
    return [f"{one.frames} {one.method}" if several else one.method for one in scores]


def score_table(scores: Sequence[Scores], tolerance_px: float) -> Table:
    """Rows that no column could measure are left out."""
    table = Table("", box=None, pad_edge=False)
    for name in column_names(scores):
        table.add_column(Text(name), justify="right", overflow="fold")
    for key, title, spec in _ROWS:
        values = [one.figures.get(key) for one in scores]
        for row_title, row in _rows(title.format(tolerance_px=tolerance_px), values):
            table.add_row(row_title, *("-" if v is None else format(v, spec) for v in row))
    return table


def _rows(title: str, values: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    if all(isinstance(value, dict) for value in values):
        for name in sorted(set().union(*values)):
            yield f"{title}: {name}", [counts.get(name, 0) for counts in values]
    elif any(value is not None for value in values):
        yield title, values
