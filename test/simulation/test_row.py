import numpy as np
import pytest

from tea_perception.errors import InputError
from tea_perception.geometry import move_points
from tea_perception.settings import Settings
from tea_perception.simulation.row import SimulatedRow


def test_shoots_stand_still_in_odom_while_the_base_drives():
    row = SimulatedRow(
        Settings(sim_resolution="VGA", target_frame="base_link", tracking_frame="odom")
    )
    (first, early), (second, late) = row.capture(0), row.capture(15)
    _, before, after = np.intersect1d(early.ids, late.ids, return_indices=True)
    assert len(before) > 20
    assert second.stamp_ns - first.stamp_ns == 10**9
    for transform, moved_m in (("tracking_from_camera", 0), ("target_from_camera", -0.1)):
        start_m = move_points(getattr(first.pose, transform), early.cut_m[before])
        end_m = move_points(getattr(second.pose, transform), late.cut_m[after])
        assert np.allclose(end_m - start_m, (moved_m, 0, 0))


def test_an_unknown_frame_is_refused_by_name():
    with pytest.raises(InputError, match="'map'"):
        SimulatedRow(Settings(target_frame="map"))
