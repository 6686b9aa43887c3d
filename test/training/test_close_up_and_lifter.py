from dataclasses import replace

import pytest

torch = pytest.importorskip("torch")

import numpy as np  # noqa: E402
from support.drawn_shoot import drawn_shoot  # noqa: E402

from tea_perception.grades import UNKNOWN  # noqa: E402
from tea_perception.picking import refined  # noqa: E402
from tea_perception.training.close_up_stream import collate, matched  # noqa: E402
from tea_perception.training.examples import Example, Objects  # noqa: E402
from tea_perception.training.lifter_stream import LifterStream, mirrored  # noqa: E402
from tea_perception.training.networks.close_up import CloseUpNetwork  # noqa: E402
from tea_perception.training.networks.lifter import Lifter  # noqa: E402
from tea_perception.training.optimiser import Optimiser  # noqa: E402


@pytest.fixture(scope="module")
def scene():
    """A white shoot whose cut point is red, and a crowd that has no points."""
    image = np.zeros((200, 200, 3), np.uint8)
    image[40:100, 50:80], image[88:96, 54:62] = 255, (0, 0, 255)
    outlines_uv = np.array([[(50, 40), (80, 100)], [(120, 120), (180, 180)]], float)
    points_uv = np.array([[(58, 92), (70, 42)], np.full((2, 2), np.nan)])
    objects = Objects(outlines_uv, np.array([1, 2]), points_uv, np.array([False, True]))
    return Example(image, objects, None, simulated=True)


def close_ups(scene):
    boxes = np.array([(48, 38, 84, 104), (120, 120, 180, 180), (120, 10, 150, 50)], float)
    return collate([(scene, matched(boxes, scene))] * 8, np.random.default_rng(0))


def test_a_proposal_is_a_shoot_or_ignored_or_background(scene):
    batch = close_ups(scene)
    assert batch.boxes_xyxy[:3, 0].isfinite().tolist() == [True, False, False]
    assert batch.ignored[:3].tolist() == [False, True, False]
    assert batch.grades[:3].tolist() == [1, UNKNOWN, UNKNOWN]


def test_labels_follow_each_shifted_and_mirrored_close_up(scene):
    batch = close_ups(scene)
    assert len(set(batch.points[::3, 0, 0].sign().tolist())) == 2
    shown = zip(batch.images[::3], batch.boxes_xyxy[::3], batch.points[::3, 0], strict=True)
    for image, box, cut in shown:
        lit_uv = (image[..., 2] > 127).nonzero().flip(1)
        assert torch.allclose(
            (box + 1) * 24, torch.cat([lit_uv.amin(0), lit_uv.amax(0) + 1.0]), atol=1
        )
        u, v = ((cut + 1) * 24).long()
        assert image[v, u].tolist() == [0, 0, 255]


def test_a_mirrored_example_is_what_a_mirrored_frame_gives():
    frame, found = drawn_shoot((140, 150), (170, 95))
    frame.depth[100:150, 160:175] = 0.43
    other = replace(frame, color=frame.color[:, ::-1].copy(), depth=frame.depth[:, ::-1].copy())
    there = replace(
        found,
        boxes_xyxy=found.boxes_xyxy[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (320, 0, 320, 0),
        cut_uv=found.cut_uv * (-1, 1) + (319, 0),
        tip_uv=found.tip_uv * (-1, 1) + (319, 0),
    )
    rows = []
    for seen, x in ((refined.sight(frame, found)[1], 1), (refined.sight(other, there)[1], -1)):
        vector = seen.bases[0] @ (x, 2, 3)
        rows.append(torch.tensor([[*seen.inputs[0], *vector, *vector]]).float())
    differences = (mirrored(rows[0]) - rows[1]).abs()[0]
    assert (differences > 1e-3).float().mean() < 0.01
    assert differences[-14:].max() < 1e-3


@pytest.mark.parametrize("kind", [CloseUpNetwork, Lifter])
def test_it_learns_a_batch(kind, scene):
    torch.manual_seed(0)
    batch = next(iter(LifterStream(16, (0,)))) if kind is Lifter else close_ups(scene)
    network = kind().to(memory_format=torch.channels_last)
    optimiser, totals = Optimiser(network, 0.005), []
    for _ in range(20):
        total = sum(network.losses(batch).values())
        total.backward()
        optimiser.step(0.1)
        totals.append(total.item())
    assert totals[-1] < 0.6 * totals[0]
