import itertools
import shutil

import cv2
import numpy as np
import pytest
from support.drawn_shoot import drawn_shoot
from typer.testing import CliRunner

from tea_perception.cli.main import app
from tea_perception.detection.close_up import CLOSE_UP_KEY
from tea_perception.detection.detector import load_detector
from tea_perception.picking.picker import find_picks
from tea_perception.resources import resource_path
from tea_perception.settings import Settings
from tea_perception.simulation.scenes import training_view

torch = pytest.importorskip("torch")

QUICK = ["--batch-size", "2", "--crop-px", "96"]


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments)])


def has_close_up(run):
    return CLOSE_UP_KEY in load_detector(Settings(model=str(run / "model.onnx"))).network.metadata


def stored(path):
    return torch.load(path, weights_only=True)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("茶 field")
    for name in ("images", "labels"):
        (folder / name).mkdir()
    view = training_view(np.random.default_rng(0), 320)
    cv2.imencode(".png", view.color)[1].tofile(folder / "images" / "a.png")
    boxes = view.truth.detections().boxes_xyxy / 320
    rows = np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
    (folder / "labels" / "a.txt").write_text("".join(f"0 {x} {y} {w} {h}\n" for x, y, w, h in rows))
    (folder / "data.yaml").write_text("train: images\nnames: [bud]\n")
    return folder


@pytest.fixture(scope="module")
def run(dataset, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    result = train(dataset, "--out", out, "--steps", 3, "--frozen-share", 1, *QUICK)
    assert result.exit_code == 0, result.output
    return out


def test_the_default_fine_tunes_the_shipped_model(run):
    shipped, tuned = (
        stored(path)["weights"]
        for path in (resource_path("models/tea_shoots.pt"), run / "model.pt")
    )
    changed = {
        name.split(".")[0] for name in shipped if not torch.equal(shipped[name], tuned[name])
    }
    assert "head" in changed
    assert "backbone" not in changed


def test_the_default_fine_tunes_the_close_up_too(run):
    shipped, tuned = (
        stored(path)["close_up_weights"]["output.weight"]
        for path in (resource_path("models/tea_shoots.pt"), run / "model.pt")
    )
    assert 0 < (tuned - shipped).norm() < 0.2 * shipped.norm()
    assert has_close_up(run)


def test_a_run_that_skips_the_close_up_leaves_no_stale_one(tmp_path):
    assert train("--out", tmp_path, "--steps", 1, "--close-up-share", 0, *QUICK).exit_code == 0
    assert not has_close_up(tmp_path)


@pytest.mark.parametrize(("options", "gains_one"), [([], False), (["--close-up-share", 1], True)])
def test_a_version_1_checkpoint_fine_tunes(options, gains_one, tmp_path):
    old = stored(resource_path("models/tea_shoots.pt")) | {"format_version": 1}
    del old["close_up_weights"], old["plan"]["close_up_share"]
    torch.save(old, tmp_path / "old.pt")
    out = tmp_path / "run"
    assert (
        train("--out", out, "--from", tmp_path / "old.pt", "--steps", 1, *options, *QUICK).exit_code
        == 0
    )
    new = stored(out / "model.pt")
    assert has_close_up(out) == gains_one
    assert new["format_version"] == 2
    bias = "head.output.bias"
    assert torch.equal(new["weights"][bias], old["weights"][bias]) == gains_one


@pytest.mark.parametrize("steps_done", [2, 3], ids=["between the stages", "in the second"])
def test_a_run_resumes_in_its_close_up_stage(steps_done, tmp_path, monkeypatch):
    from tea_perception.training.optimiser import Optimiser

    step, calls = Optimiser.step, itertools.count()

    def interrupted(self, progress):
        if next(calls) == steps_done:
            raise KeyboardInterrupt
        step(self, progress)

    with monkeypatch.context() as patch:
        patch.setattr(Optimiser, "step", interrupted)
        assert train("--out", tmp_path, "--steps", 4, *QUICK).exit_code == 130
    before = stored(tmp_path / "model.pt")
    assert train("--out", tmp_path, "--resume").exit_code == 0
    after = stored(tmp_path / "model.pt")
    assert (before["step"], after["step"]) == (steps_done, 4)
    for part, name, moves in (
        ("weights", "head.output.bias", False),
        ("close_up_weights", "output.bias", True),
    ):
        assert torch.equal(before[part][name], after[part][name]) != moves


def test_the_lifter_fine_tunes_and_its_checkpoint_is_its_shipped_model(tmp_path):
    rate = ["--learning-rate", 1e-9, "--frozen-share", 1]
    result = train("--out", tmp_path, "--network", "lifter", "--steps", 1, "--batch-size", 1, *rate)
    assert result.exit_code == 0, result.output
    shipped, tuned = (
        find_picks(*drawn_shoot(), Settings(lifter_model=path))[0].positions_m
        for path in ("", str(tmp_path / "model.onnx"))
    )
    assert tuned == pytest.approx(shipped, abs=0.0005)


def test_the_export_runs_and_describes_itself_without_private_paths(run, dataset):
    info = load_detector(Settings(model=str(run / "model.onnx"))).info
    assert info.classes == ["bud", "bud_one_leaf", "bud_two_leaves"]
    assert f"{dataset.name} (1 images)" in info.training_data
    assert "--steps 3" in info.command
    assert str(dataset.parent).encode() not in (run / "model.onnx").read_bytes()


@pytest.mark.parametrize(
    ("name", "method"),
    [("tea_shoots", "refined"), ("mdy7_segmenter", "mdy7"), ("mdy7_zones", "mdy7")],
)
def test_a_shipped_checkpoint_is_its_shipped_model(name, method, tmp_path):
    from tea_perception.training.checkpoint import Checkpoint
    from tea_perception.training.run import TrainingRun

    checkpoint = Checkpoint.load(resource_path(f"models/{name}.pt"))
    checkpoint.plan = checkpoint.plan.model_copy(update={"dataset": None})
    TrainingRun(tmp_path, checkpoint).export()
    image = training_view(np.random.default_rng(1), 480).color
    shipped, again = (
        load_detector(Settings(method=method, model=model, input_size=480))(image)
        for model in ("", str(tmp_path / "model.onnx"))
    )
    assert len(shipped) > 0
    assert np.allclose(shipped.boxes_xyxy, again.boxes_xyxy, atol=0.05)
    assert np.allclose(shipped.cut_uv, again.cut_uv, atol=0.05)


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    from tea_perception.training.optimiser import Optimiser

    step = Optimiser.step

    def interrupted(self, progress):
        if progress >= 0.5:
            raise KeyboardInterrupt
        step(self, progress)

    with monkeypatch.context() as patch:
        patch.setattr(Optimiser, "step", interrupted)
        tiny = ["--network", "yolov4-lighted", "--width", 0.1, "--depth", 0.1]
        assert train("--out", tmp_path, "--steps", 4, *tiny, *QUICK).exit_code == 130
    assert stored(tmp_path / "model.pt")["step"] == 2
    assert stored(tmp_path / "model.pt")["optimiser"]
    assert train("--out", tmp_path, "--resume").exit_code == 0
    assert stored(tmp_path / "model.pt")["step"] == 4
    assert not load_detector(Settings(model=str(tmp_path / "model.onnx"))).info.has_points


def test_an_earlier_run_is_never_overwritten(run):
    before = (run / "model.pt").read_bytes()
    result = train("--out", run, "--steps", 1)
    assert (result.exit_code, (run / "model.pt").read_bytes()) == (2, before)
    assert "--resume" in result.output


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--network", "yolov9"], "--network"),
        (["--crop-px", "100"], "--crop-px"),
        (["--minutes", "nan"], "--minutes"),
        (["--network", "yolov4", "--close-up-share", "0.5"], "--close-up-share"),
        (["--scratch", "--close-up-share", "1"], "untrained"),
        (["--network", "lifter", "."], "simulator alone"),
        (["--resume"], "no checkpoint"),
        (
            ["--from", resource_path("models/tea_shoots.onnx")],
            "not a whole tea_perception checkpoint",
        ),
    ],
)
def test_bad_options_get_one_sentence(arguments, named, tmp_path):
    result = train("--out", tmp_path / "run", *arguments)
    assert (result.exit_code, result.output.count("\n")) == (2, 1)
    assert named in result.output
    assert not (tmp_path / "run").exists()


def test_a_newer_checkpoint_is_refused(tmp_path):
    torch.save({"format_version": 3}, tmp_path / "model.pt")
    assert "format version 3" in train("--out", tmp_path, "--resume").output


def test_a_bad_label_is_named_by_file_and_line(dataset, tmp_path):
    broken = shutil.copytree(dataset, tmp_path / "broken")
    (broken / "labels" / "a.txt").write_text("0 0.5 0.5 0.1 0.1\n0 0.5 oops 0.1 0.1\n")
    result = train(broken, "--out", tmp_path / "run")
    assert result.exit_code == 2
    assert "a.txt" in result.output
    assert "line 2" in result.output
