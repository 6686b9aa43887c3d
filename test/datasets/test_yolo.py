import numpy as np
import pytest
from support.data import photo, text

from tea_perception.datasets.reading import read_dataset
from tea_perception.errors import InputError
from tea_perception.grades import UNKNOWN

BOX = "0 0.5 0.5 0.2 0.4\n"
BOX_XYXY = [[80, 30, 120, 70]]


def dataset(root, lines, description="names: [bud, \uff22ud One-Leaf., mature_shoot, 杂草]"):
    photo(root / "images/a.jpg")
    text(root / "labels/a.txt", lines)
    return text(root / "data.yaml", f"train: images\n{description}\n")


def only_image(path, **options):
    splits = read_dataset(path, **options)
    assert list(splits) == ["train"]
    (image,) = splits["train"]
    return image


def test_boxes_and_polygons_become_pixels(tmp_path):
    image = only_image(dataset(tmp_path, BOX + "1 0.1 0.1 0.3 0.1 0.2 0.5\n"))
    np.testing.assert_allclose(image.labels.boxes_xyxy, [*BOX_XYXY, [20, 10, 60, 50]])
    assert image.outlines[0] == []
    np.testing.assert_allclose(image.outlines[1], [[[20, 10], [60, 10], [40, 50]]])
    assert np.isnan(image.labels.cut_uv).all()


def test_classes_become_grades_or_are_ignored(tmp_path):
    path = dataset(tmp_path, "".join(f"{index}{BOX[1:]}" for index in range(4)))
    labels = only_image(path).labels
    assert labels.grades.tolist() == [0, 1, UNKNOWN, UNKNOWN]
    assert labels.ignored.tolist() == [False, False, True, False]
    assert only_image(path, ignored_classes=["杂草"]).labels.ignored.tolist()[2:] == [True, True]
    with pytest.raises(InputError, match=r"no object of the class 'weed'.*杂草"):
        read_dataset(path, ["weed"])


@pytest.mark.parametrize(
    ("description", "points", "cut_uv", "tip_uv"),
    [
        ("kpt_shape: [2, 3]", "0.5 0.7 2 0.4 0.3 1", [100, 70], [80, 30]),
        ("kpt_shape: [2, 2]", "0.5 0.7 0 0", [100, 70], [np.nan] * 2),
        ("kpt_shape: [2, 3]", "0.5 0.7 0 0.4 0.3 2", [np.nan] * 2, [80, 30]),
        ("kpt_shape: [1, 3]", "0.5 0.7 2", [100, 70], [np.nan] * 2),
        ("kpt_shape: [2, 2]\nkpt_names: {0: [Tip, base]}", "0.4 0.3 0.5 0.7", [100, 70], [80, 30]),
    ],
)
def test_keypoints(tmp_path, description, points, cut_uv, tip_uv):
    path = dataset(tmp_path, f"{BOX.strip()} {points}", f"names: [bud]\n{description}")
    labels = only_image(path).labels
    np.testing.assert_allclose([labels.cut_uv[0], labels.tip_uv[0]], np.add([cut_uv, tip_uv], -0.5))
    np.testing.assert_allclose(labels.boxes_xyxy, BOX_XYXY)


def test_labelimg_folder_as_windows_saves_it(tmp_path):
    root = tmp_path / "茶园 test [1]"
    photo(root / "嫩芽 1.JPG", (100, 200), orientation=6)
    photo(root / "没有.PNG")
    text(root / "嫩芽 1.TXT", "\ufeff1.0\t0.5 0.5 0.2 0.4\r\n\r\n")
    text(root / "classes.txt", "\ufeff叶\r\nbud\r\n")
    labelled, empty = read_dataset(root)["train"]
    np.testing.assert_allclose(labelled.labels.boxes_xyxy, BOX_XYXY)
    assert labelled.labels.grades.tolist() == [0]
    assert empty.labels.boxes_xyxy.shape == (0, 4)


def test_labelimg_with_a_save_folder_of_its_own(tmp_path):
    photo(tmp_path / "照片/a.jpg")
    text(tmp_path / "标注/a.txt", BOX)
    text(tmp_path / "标注/classes.txt", "bud")
    np.testing.assert_allclose(only_image(tmp_path).labels.boxes_xyxy, BOX_XYXY)


ROBOFLOW = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
CVAT_LISTS = {"Train.txt": "data/images/Train/a.jpg", "Validation.txt": "data/images/Val/a.jpg"}


@pytest.mark.parametrize(
    ("folders", "files"),
    [
        (["train/images", "valid/images"], {"data.yaml": ROBOFLOW}),
        (
            ["images/Train", "images/Val"],
            {"data.yaml": "path: .\nTrain: Train.txt\nValidation: Validation.txt\n", **CVAT_LISTS},
        ),
        (
            ["images/one", "images/two"],
            {"tea.YML": "path: D:\\tea\ntrain: images\\one\nval: [/gone/tea/images/two]\n"},
        ),
        (["obj_train_data", "obj_valid_data"], {"obj.names": "bud\n"}),
        (["train", "valid"], {"train/_darknet.labels": "bud", "valid/_darknet.labels": "bud"}),
    ],
    ids=["roboflow", "cvat", "moved", "cvat 1.1", "roboflow darknet"],
)
def test_layouts(tmp_path, folders, files):
    root = tmp_path / "unpacked"
    for folder in folders:
        photo(root / folder / "a.jpg")
        text(root / folder.replace("images", "labels") / "a.txt", BOX)
        text(root / folder / "._a.jpg", "an archive's resource fork")
    for name, content in files.items():
        text(root / name, content + ("names: {0: bud}" if name.lower().endswith("ml") else ""))
    splits = read_dataset(tmp_path)
    assert list(splits) == ["train", "valid"]
    for (image,), folder in zip(splits.values(), folders, strict=True):
        assert image.path == root / folder / "a.jpg"
        np.testing.assert_allclose(image.labels.boxes_xyxy, BOX_XYXY)


def test_training_images_never_serve_as_validation(tmp_path):
    assert list(read_dataset(dataset(tmp_path, BOX, "val: images\nnames: [bud]"))) == ["train"]


def test_a_copy_reads_its_own_files(tmp_path):
    dataset(tmp_path / "original", BOX)
    copy = dataset(tmp_path / "copy", BOX, f"path: {tmp_path / 'original'}\nnames: [bud]")
    assert only_image(copy).path.is_relative_to(tmp_path / "copy")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("7 0.5 0.5 0.1 0.1", "class 7 is not among"),
        ("0.5 0.5 0.5 0.1 0.1", "class 0.5 is not among"),
        ("0 0,5 0.5 0.1 0.1", "'0,5' is not a number"),
        ("0 nan 0.5 0.1 0.1", "'nan' is not a number"),
        ("0 0.5 0.5 0.1", "a box takes 5 numbers"),
        ("0 100 50 20 20", "100 is not a coordinate from 0 to 1"),
        ("0 0.5 0.5 0 0.1", "no area"),
        ("0 0.1 0.1 0.2 0.2 0.3 0.1 0.4", "three or more x y pairs"),
        ("0 0.5 0.5 0.2 0.4 0.5 0.7 2 0.4 0.3 2", "give kpt_shape"),
    ],
)
def test_a_bad_label_is_named_by_file_and_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"a\.txt, line 3: .*{cause}"):
        read_dataset(dataset(tmp_path, f"{BOX}\n{line}"))


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("names: {0: }", "empty entry in 'names'"),
        ("nc: 1", "no list of class 'names'"),
        ("names: [bud]\nval: gone", "'val' names gone, which does not exist"),
        ("names: [bud]\nkpt_shape: 2", "malformed"),
    ],
)
def test_a_bad_description(tmp_path, description, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(dataset(tmp_path, BOX, description))


def test_images_without_any_labels_are_refused(tmp_path):
    dataset(tmp_path, BOX)
    (tmp_path / "labels").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match=r"No image of .* has a label file"):
        read_dataset(tmp_path)


def test_what_is_no_dataset(tmp_path):
    archive = text(tmp_path / "export.zip", "")
    for path, cause in ((tmp_path, "no data.yaml"), (archive, "unpack"), ("gone", "not exist")):
        with pytest.raises(InputError, match=cause):
            read_dataset(path)


def test_tea_shoots(shared_data):
    splits = read_dataset(shared_data / "tea-shoots")
    assert {name: len(images) for name, images in splits.items()} == {"train": 161, "valid": 21}
    ignored = [np.concatenate([one.labels.ignored for one in split]) for split in splits.values()]
    assert [(len(flags), flags.sum()) for flags in ignored] == [(4060, 154), (310, 1)]
