import cv2
import numpy as np
import pytest
from support.data import text
from typer.testing import CliRunner

from tea_perception.cli.main import app
from tea_perception.detection.detector import load_detector
from tea_perception.settings import Settings
from tea_perception.simulation.scenes import training_view

torch = pytest.importorskip("torch")

from tea_perception.training.examples import Example, Objects, SimulatedExamples  # noqa: E402
from tea_perception.training.networks.catalogue import build_network  # noqa: E402
from tea_perception.training.networks.deeplab import Aspp  # noqa: E402
from tea_perception.training.optimiser import Optimiser  # noqa: E402
from tea_perception.training.plan import Architecture  # noqa: E402
from tea_perception.training.segmentation_loss import focal_loss  # noqa: E402
from tea_perception.training.streams import stream_for  # noqa: E402

SCENES = SimulatedExamples()


def stream(network):
    return stream_for(network)(None, SCENES, 1, 96, 4, seed=(0,))


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)])


def test_yolov7_has_its_published_size():
    with torch.device("meta"):
        network = build_network(Architecture(network="yolov7"))
    count = sum(parameter.numel() for parameter in network.parameters())
    assert count == pytest.approx(36.5e6, rel=0.01)


def test_the_papers_segmenter_has_the_whole_backbone_and_its_rates():
    with torch.device("meta"):
        network = build_network(Architecture(network="deeplab", attention="cbam"))
    branches = [branch[0] for branch in network.context[1].branches]
    assert [branch.dilation[0] for branch in branches] == [1, 6, 12, 18]
    assert {(branch.in_channels, branch.out_channels) for branch in branches} == {(320, 256)}


def test_taps_that_small_crops_never_train_stay_silent():
    aspp = Aspp(4, 4, "none")
    kernel = aspp.branches[3][0].weight
    assert kernel.count_nonzero() == kernel[..., 1, 1].count_nonzero() == 16


def test_the_focal_loss_is_the_papers():
    logits = torch.logit(torch.tensor([0.9, 0.9]))
    expected = [-0.5 * (1 - right) ** 2 * np.log(right) for right in (0.9, 0.1)]
    assert focal_loss(logits, torch.tensor([1.0, 0.0])).tolist() == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("name", ["deeplab", "yolov7"])
def test_each_network_learns_a_batch(name):
    torch.manual_seed(0)
    architecture = Architecture(network=name, attention="cbam", width=0.1, depth=0.5)
    network = build_network(architecture).to(memory_format=torch.channels_last).train()
    batch, optimiser, totals = next(iter(stream(name))), Optimiser(network, 0.005), []
    for _ in range(12):
        total = sum(network.losses(batch).values())
        total.backward()
        optimiser.step(0.1)
        totals.append(total.item())
    assert totals[-1] < 0.9 * totals[0]


@pytest.mark.parametrize(("name", "is_black"), [("yolov7", True), ("yolov7-direct", False)])
def test_zones_lie_round_the_cut_points(name, is_black):
    batch = next(iter(stream(name)))
    zones, cuts_uv = batch.boxes_xyxy[batch.findable], batch.points_uv[batch.findable][:, :2]
    assert len(zones) > 0
    assert torch.allclose((zones[:, :2] + zones[:, 2:]) / 2, cuts_uv, atol=0.001)
    assert ((batch.images[batch.masks == 0] == 0).float().mean() > 0.8) == is_black


def test_real_shoots_that_show_through_an_overlay_stay_in_the_mask():
    none = Objects(np.empty((0, 16, 2)), np.empty(0), np.empty((0, 2, 2)), np.empty(0, bool))
    image = np.zeros((1, 4, 3), np.uint8)
    own, cover, real = np.uint8([[[1, 0, 0, 0]], [[1, 1, 0, 0]], [[0, 1, 1, 0]]]) * np.uint8(255)
    laid = stream("deeplab").overlay(
        Example(image, none, own, True, foreground=cover), Example(image, none, real, False)
    )
    assert laid.mask.tolist() == [[255, 0, 255, 0]]


def test_a_fine_tuned_pair_runs_from_its_folder(tmp_path):
    for name in ("deeplab", "yolov7"):
        quick = ["--steps", 1, "--batch-size", 2, "--crop-px", 96]
        result = train("--network", name, "--out", tmp_path / name, *quick)
        assert result.exit_code == 0, result.output
    detector = load_detector(Settings(method="mdy7", model=str(tmp_path), input_size=480))
    assert all("--steps 1 " in stage.info.command for stage in (detector, detector.segmenter))
    assert len(detector(training_view(np.random.default_rng(1), 480).color)) > 0


@pytest.mark.parametrize(("name", "need"), [("deeplab", "polygons"), ("yolov7", "cut point")])
def test_plain_boxes_are_refused_by_what_they_lack(name, need, tmp_path):
    (tmp_path / "data/train").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "data/train/a.png"), np.zeros((64, 64, 3), np.uint8))
    text(tmp_path / "data/train/a.txt", "0 0.5 0.5 0.2 0.2")
    text(tmp_path / "data/classes.txt", "bud")
    result = train(tmp_path / "data", "--network", name, "--out", tmp_path / "run")
    assert result.exit_code == 2
    assert need in result.output
    assert not (tmp_path / "run").exists()
