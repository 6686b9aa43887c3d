"""The simulated row as a bag, with its truth beside it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception import geometry
from tea_perception.batch import Array
from tea_perception.frame import Frame
from tea_perception.grades import GRADES
from tea_perception.images.photos import write_image
from tea_perception.simulation.row import BASE_FRAME, WORLD_FRAME, SimulatedRow
from tea_perception.simulation.truth import Truth
from tea_perception.simulation.view import View
from tea_perception.sources.bag_writing import BagWriter, tf_message

TRUTH_VERSION = 1
BAG_FILE, TRUTH_FILE, MASK_FOLDER = "row_0.mcap", "truth.jsonl", "masks"
WRITTEN_NAMES = (BAG_FILE, "metadata.yaml", TRUTH_FILE, MASK_FOLDER)


def write_row(
    row: SimulatedRow,
    folder: Path,
    frame_count: int,
    compressed: bool = False,
    go_on: Callable[[int, int], bool] = lambda done, total: True,
) -> int:
    """Into an empty folder. Returns the frames written, which are fewer if `go_on` says no."""
    (folder / MASK_FOLDER).mkdir()
    with (
        BagWriter(folder / BAG_FILE, compressed, with_metadata=True) as bag,
        (folder / TRUTH_FILE).open("w", encoding="utf-8", newline="\n") as truth_file,
    ):
        for index in range(frame_count):
            view = row.view(index)
            frame = row.frame_of(view, index)
            stamp_ns = frame.stamp_ns
            if index == 0:
                mount = (BASE_FRAME, frame.frame_id, row.base_from_camera)
                bag.write("/tf_static", tf_message(stamp_ns, mount), stamp_ns)
            odom_from_base = row.odom_from_base(index / row.settings.sim_rate_hz)
            bag.write(
                "/tf", tf_message(stamp_ns, (WORLD_FRAME, BASE_FRAME, odom_from_base)), stamp_ns
            )
            bag.write_frame(frame)
            mask = f"{MASK_FOLDER}/{index:06d}.png"
            write_image(folder / mask, _mask_of(view))
            line = _truth_line(frame, view.truth, mask, odom_from_base @ row.base_from_camera)
            truth_file.write(json.dumps(line) + "\n")
            if not go_on(index + 1, frame_count):
                return index + 1
    return frame_count


def _mask_of(view: View) -> Array:
    """Ids outgrow 16 bits, so a pixel holds its shoot's place in the line, counted from 1."""
    ids, mask = view.truth.ids, np.zeros(view.shoot_ids.shape, np.uint16)
    listed = np.isin(view.shoot_ids, ids)
    order = np.argsort(ids)
    mask[listed] = order[np.searchsorted(ids, view.shoot_ids[listed], sorter=order)] + 1
    return mask


def _truth_line(frame: Frame, truth: Truth, mask: str, odom_from_camera: Array) -> dict[str, Any]:
    columns = {
        "id": truth.ids,
        "grade": np.array(GRADES)[truth.grades],
        "box": truth.boxes_xyxy.astype(float).round(2),
        "pixel": truth.cut_uv.round(2),
        "tip_pixel": truth.tip_uv.round(2),
        "position": truth.cut_m.round(6),
        "axis": truth.axes.round(6),
        "odom_position": geometry.move_points(odom_from_camera, truth.cut_m).round(6),
        "visible_share": truth.visible_share.round(3),
        "inside": truth.inside,
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {
        "format_version": TRUTH_VERSION,
        "stamp_ns": frame.stamp_ns,
        "frame_id": frame.frame_id,
        "mask": mask,
        "shoots": [dict(zip(columns, row, strict=True)) for row in rows],
    }
