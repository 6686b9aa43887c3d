"""A picking order that keeps travel short and does not change under the arm."""

import numpy as np
from scipy.spatial.distance import cdist

from tea_perception.batch import Array


def picking_order(ids: Array, positions_m: Array, earlier_ids: list[int]) -> list[int]:
    """Rows in order. Earlier targets keep theirs; each new one goes where it adds least travel.

    Nothing is put before the first, on which an arm may be about to start.
    """
    row_of = {target_id: row for row, target_id in enumerate(ids.tolist())}
    path = [row_of.pop(target_id) for target_id in earlier_ids if target_id in row_of]
    newcomers = list(row_of.values())
    if not newcomers:
        return path
    if not path:
        # A path that starts at the rim need not cross itself to finish.
        from_centre_m = cdist(positions_m.mean(0, keepdims=True), positions_m)[0]
        path = [newcomers.pop(from_centre_m.argmax())]
    count = len(path)
    rows = np.array(path + newcomers)
    legs_m = np.zeros(len(rows))
    legs_m[: count - 1] = np.linalg.norm(np.diff(positions_m[path], axis=0), axis=1)
    for row, distances_m in zip(newcomers, cdist(positions_m[newcomers], positions_m), strict=True):
        to_stops_m = distances_m[rows[:count]]
        detours_m = to_stops_m - legs_m[:count]
        detours_m[:-1] += to_stops_m[1:]
        after = int(detours_m.argmin())
        rows[after + 2 : count + 1] = rows[after + 1 : count]
        legs_m[after + 2 : count + 1] = legs_m[after + 1 : count]
        rows[after + 1] = row
        legs_m[after] = to_stops_m[after]
        legs_m[after + 1] = to_stops_m[after + 1] if after + 1 < count else 0
        count += 1
    return rows.tolist()
