import pytest

torch = pytest.importorskip("torch")

import numpy as np  # noqa: E402

from tea_perception.training.batches import BatchStream  # noqa: E402
from tea_perception.training.examples import SimulatedExamples  # noqa: E402
from tea_perception.training.networks.catalogue import build_network  # noqa: E402
from tea_perception.training.optimiser import Optimiser  # noqa: E402
from tea_perception.training.plan import Architecture  # noqa: E402


def parameter_count(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.fixture(scope="module")
def batch():
    return next(iter(BatchStream(None, SimulatedExamples(), 1, 96, 4, seed=(0,))))


def test_the_papers_sizes():
    with torch.device("meta"):
        full = build_network(Architecture(network="yolov4"))
        lighted = build_network(Architecture(network="yolov4-lighted")).eval()
        outputs = lighted.head.raw(lighted.maps(torch.zeros(1, 416, 416, 3)))
    assert parameter_count(full) == pytest.approx(64_429_405, rel=0.02)
    assert parameter_count(lighted) == pytest.approx(14_820_358, rel=0.02)
    assert [tuple(output.shape[1:]) for output in outputs] == [(18, n, n) for n in (104, 52, 26)]


@pytest.mark.parametrize(
    "options",
    [
        {"network": "narrow", "width": 0.5},
        {"network": "mobilenetv4", "width": 0.5},
        {"network": "yolov4", "width": 0.06, "depth": 0.1},
        *(
            {"network": "yolov4-lighted", "attention": attention, "width": 0.1, "depth": 0.1}
            for attention in ("none", "se", "eca", "cbam", "icbam")
        ),
    ],
    ids=lambda options: f"{options['network']}-{options.get('attention', '')}",
)
def test_every_network_learns_a_batch(options, batch):
    torch.manual_seed(0)
    network = build_network(Architecture(**options)).to(memory_format=torch.channels_last)
    before = [parameter.detach().clone() for parameter in network.parameters()]
    optimiser, totals = Optimiser(network, 0.005), []
    for _ in range(30):
        total = sum(network.losses(batch).values())
        total.backward()
        optimiser.step(0.1)
        totals.append(total.item())
    assert min(totals[-5:]) < 0.85 * totals[0]
    moved = [
        not torch.equal(old, new) for old, new in zip(before, network.parameters(), strict=True)
    ]
    assert np.mean(moved) > 0.9
