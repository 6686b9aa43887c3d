import json

import numpy as np
import pytest
from PIL import Image
from support.data import photo, text

from tea_perception.datasets.masks import run_length_outlines
from tea_perception.datasets.reading import read_dataset
from tea_perception.errors import InputError
from tea_perception.images.photos import read_photo


def coco(path, *annotations, size=(200, 100), keypoints=(), file_name="芽 a.jpg"):
    common = {"image_id": 1, "category_id": 1.0, "bbox": [80, 30, 40, 20]}
    document = {
        "images": [{"id": 1, "file_name": file_name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 0, "name": "tea"}, {"id": 1, "name": "bud", "keypoints": keypoints}],
        "annotations": [{"id": 40 + n, **common, **one} for n, one in enumerate(annotations)],
    }
    return text(path, "\ufeff" + json.dumps(document, ensure_ascii=False))


def read(root, *annotations, **options):
    photo(root / "芽 a.jpg")
    return read_dataset(coco(root / "labels.JSON", *annotations, **options))["train"][0]


@pytest.mark.parametrize(
    "layout",
    [
        {"train/_annotations.coco.json": "train", "valid/_annotations.coco.json": "valid"},
        {
            "annotations/instances_default.json": "images/default",
            "annotations/person_keypoints_Validation.json": "images/Validation",
        },
        {
            "annotations/instances_train2017.json": "train2017",
            "annotations/instances_val2017.json": "val2017",
        },
    ],
    ids=["roboflow", "cvat", "coco"],
)
def test_layouts(tmp_path, layout):
    text(tmp_path / "summary.json", '{"images": 2}')
    for file, folder in layout.items():
        coco(tmp_path / file, {})
        photo(tmp_path / folder / "芽 a.jpg")
    splits = read_dataset(tmp_path)
    assert list(splits) == ["train", "valid"]
    for (image,), (file, folder) in zip(splits.values(), layout.items(), strict=True):
        assert image.path.parent == tmp_path / folder
        assert image.labels.boxes_xyxy.tolist() == [[80, 30, 120, 50]]
        assert read_dataset(tmp_path / file)["train"][0].path == image.path


def test_an_image_without_objects_is_kept(tmp_path):
    assert len(read(tmp_path).labels) == 0


def test_polygons_give_outlines_and_a_missing_box(tmp_path):
    image = read(
        tmp_path, {"bbox": [], "segmentation": [[0, 0, 9, 0, 9, 9], [20, 5, 30, 5, 30, 8]]}
    )
    assert image.labels.boxes_xyxy.tolist() == [[0, 0, 30, 9]]
    assert len(image.outlines[0]) == 2


def test_crowds_are_ignored_but_cvat_brush_masks_are_shoots(tmp_path):
    mask = {"iscrowd": 1, "segmentation": {"size": [100, 200], "counts": [210, 5, 95, 5, 19685]}}
    image = read(tmp_path, mask, {**mask, "attributes": {"occluded": False}})
    assert image.labels.ignored.tolist() == [True, False]
    (outline,) = image.outlines[1]
    assert [*outline.min(0), *outline.max(0)] == [2.5, 10.5, 3.5, 14.5]


def test_packed_run_lengths_match_the_reference_encoder():
    reference = pytest.importorskip("faster_coco_eval.core.mask")
    mask = np.zeros((90, 70), np.uint8, order="F")
    mask[5:80, 10:20] = mask[30:33, 20:40] = mask[50:60, 55:70] = 1
    encoded = reference.encode(mask)
    outlines = run_length_outlines({**encoded, "counts": encoded["counts"].decode()})
    extents = sorted([*outline.min(0), *outline.max(0)] for outline in outlines)
    assert extents == [[10.5, 5.5, 39.5, 79.5], [55.5, 50.5, 69.5, 59.5]]


@pytest.mark.parametrize(
    ("names", "cut_uv", "tip_uv"),
    [
        (["1", "2", "3"], [1, 2], [3, 4]),
        (["tip", "leaf", "Picking point"], [5, 6], [1, 2]),
        (["leaf", "cut_point", "other"], [3, 4], [np.nan] * 2),
    ],
)
def test_keypoints_by_name_or_order(tmp_path, names, cut_uv, tip_uv):
    labels = read(tmp_path, {"keypoints": [1, 2, 2, 3, 4, 1, 5, 6, 2]}, keypoints=names).labels
    np.testing.assert_array_equal(
        [labels.cut_uv[0], labels.tip_uv[0]], np.add([cut_uv, tip_uv], -0.5)
    )


def test_labels_follow_a_resized_photo_but_not_another_one(tmp_path):
    assert read(tmp_path, {}, size=(400, 200)).labels.boxes_xyxy.tolist() == [[40, 15, 60, 25]]
    with pytest.raises(InputError, match=r"image 1: the labels are for a 100 x 200 image"):
        read(tmp_path, {}, size=(100, 200))


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_made_without_exif_rotation_turn_with_the_photo(tmp_path, orientation):
    stored, exif = Image.new("RGB", (200, 100)), Image.Exif()
    stored.paste("white", (16, 8, 48, 24))
    exif[0x0112] = orientation
    stored.save(tmp_path / "芽 a.jpg", exif=exif)
    (image,) = read_dataset(coco(tmp_path / "a.json", {"bbox": [16, 8, 32, 16]}))["train"]
    rows, columns = np.nonzero(read_photo(image.path)[..., 0] > 128)
    white_xyxy = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    np.testing.assert_allclose(image.labels.boxes_xyxy, [white_xyxy])


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"image_id": 9}, "image_id 9 is not in the file"),
        ({"category_id": None}, "category_id None is not in the file"),
        ({"bbox": [1, 2, 3]}, "malformed"),
        ({"bbox": [1, 2, "wide", 4]}, "'wide' is not a number"),
        ({"bbox": [300, 2, 3, 4]}, "no area inside its 200 x 100 image"),
        ({"bbox": [30, 20, -3, 4]}, "no area"),
        ({"segmentation": {"size": [100, 200], "counts": [5]}}, "malformed"),
        ({"keypoints": [1, 2]}, "malformed"),
    ],
)
@pytest.mark.parametrize("size", [(200, 100), (202, 101)])
def test_a_bad_annotation_is_named_by_id(tmp_path, annotation, cause, size):
    with pytest.raises(InputError, match=rf"labels\.JSON, annotation 41: .*{cause}"):
        read(tmp_path, {}, annotation, size=size)


def test_a_missing_image_and_a_file_cut_short(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jpg is neither beside.*with its images"):
        read(tmp_path, file_name="gone.jpg")
    text(tmp_path / "labels.JSON", '{"images": [\n{"id"')
    with pytest.raises(InputError, match="line 2: this is not valid JSON"):
        read_dataset(tmp_path)


def test_two_files_for_one_image_are_refused(tmp_path):
    read(tmp_path, {})
    coco(tmp_path / "older.json")
    with pytest.raises(InputError, match="both label"):
        read_dataset(tmp_path)
