import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from support.targets import Rig, grid

from tea_perception.targets.ordering import picking_order


def test_travel_is_near_its_lower_bound():
    points_m = np.random.default_rng(0).uniform(0, 1, (100, 3)) * (1, 0.4, 0.05)
    order = picking_order(np.arange(100), points_m, [])
    assert sorted(order) == list(range(100))
    travel_m = np.linalg.norm(np.diff(points_m[order], axis=0), axis=1).sum()
    assert travel_m < 1.35 * minimum_spanning_tree(cdist(points_m, points_m)).sum()


def test_a_newcomer_goes_between_its_neighbours_but_never_first():
    points_m = np.outer([0, 1, 2, 1.5, -1], [1.0, 0, 0])
    assert picking_order(np.arange(10, 15), points_m, [10, 99, 11, 12]) == [0, 4, 1, 3, 2]


def test_targets_never_change_places_while_others_come_and_go():
    rig, earlier = Rig(grid(30, 4), noisy=True, reach_box_m=[-0.2, -1, -1, 0.2, 1, 1]), []
    rig.speed_m_s = 0.2
    for _ in range(40):
        ids = rig.step().ids.tolist()
        assert [i for i in ids if i in earlier] == [i for i in earlier if i in ids]
        earlier = ids
    assert len(ids) > 20
