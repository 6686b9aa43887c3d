import pytest
from support.sources import read

from tea_perception.errors import InputError
from tea_perception.simulation.row import START_NS


def test_a_window_also_ends_the_endless_simulator():
    frames, _ = read("sim", 0.1, 0.35, 2, sim_resolution="VGA", sim_rate_hz=10)
    assert [frame.stamp_ns - START_NS for frame in frames] == [10**8, 3 * 10**8]


@pytest.mark.parametrize(("source", "sentence"), [("topics", "needs ROS"), ("", "does not exist")])
def test_sources_that_cannot_be_opened(source, sentence):
    with pytest.raises(InputError, match=sentence):
        read(source)
