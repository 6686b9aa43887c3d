import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import field
from support.field import run, summary_of

from tea_perception.datasets.reading import read_dataset
from tea_perception.images.photos import read_photo
from tea_perception.settings import Settings


@pytest.fixture
def bag(tmp_path, monkeypatch):
    field.use_truth_detector(monkeypatch)
    slow = [replace(x, stamp_ns=x.stamp_ns + n * 6 * 10**9) for n, x in enumerate(field.frames())]
    return field.write_bag(tmp_path / "茶园 <1>.mcap", slow)


def test_train_reads_back_what_the_model_found(bag, tmp_path):
    out = tmp_path / "set"
    run("label", bag, "--out", out, "--count", 4, "--valid-share", 0.25, "--target-frame", "none")
    summary = summary_of(out)
    assert (summary["labels"], summary["splits"]) == ("model-labelled", {"train": 3, "valid": 1})
    *train, valid = summary["frames"]
    assert valid["stamp_ns"] - train[-1]["stamp_ns"] >= 10 * 10**9

    shutil.unpack_archive(out / "cvat.zip", tmp_path / "unpacked")
    for folder in (out, tmp_path / "unpacked"):
        (image,) = read_dataset(folder)["valid"]
        frame = field.frames()[(valid["stamp_ns"] - field.frames()[0].stamp_ns) // (6 * 10**9)]
        assert np.array_equal(read_photo(image.path), frame.color[..., :3])
        found, size = field.TruthDetector(Settings())(frame.color), frame.color.shape[1::-1]
        np.testing.assert_allclose(
            image.labels.boxes_xyxy, found.boxes_xyxy.clip(0, size * 2), atol=0.01
        )
        assert image.labels.grades.tolist() == found.grades.tolist()
        for read_uv, found_uv in (
            (image.labels.cut_uv, found.cut_uv),
            (image.labels.tip_uv, found.tip_uv),
        ):
            inside = ((found_uv >= 0) & (found_uv < np.subtract(size, 1))).all(1)
            np.testing.assert_allclose(read_uv[inside], found_uv[inside], atol=0.01)


def test_a_short_recording_says_why_it_has_no_validation(bag, tmp_path):
    said = run("label", bag, "--out", tmp_path / "set", "--gap", 60)
    assert "lower --gap" in said and "of the 60 frames wanted" in said
    assert list(read_dataset(tmp_path / "set")) == ["train"]


@pytest.mark.parametrize("option", ["--count=0", "--valid-share=nan", "--gap=-1"])
def test_a_wrong_option_is_named(tmp_path, option):
    said = run("label", tmp_path / "a.mcap", "--out", tmp_path / "set", option, status=2)
    assert option.split("=")[0] in said
