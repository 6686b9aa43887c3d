import pytest
from support.data import photo, text

from tea_perception.datasets.reading import read_dataset
from tea_perception.errors import InputError

BOX = "<bndbox><xmin>80</xmin><ymin>30.0</ymin><xmax> 120 </xmax><ymax>70</ymax></bndbox>"
BUD = f"<name>bud</name>{BOX}"


def voc(path, *objects, size=(200, 100)):
    lines = [
        '\ufeff<?xml version="1.0" encoding="utf-8"?>',
        "<annotation><filename>C:\\照片\\old name.jpg</filename>",
        f"<size><width>{size[0]}</width><height>{size[1]}</height></size>",
        *(f"<object>{one}</object>" for one in objects),
        "</annotation>",
    ]
    text(path, "\r\n".join(lines))


@pytest.mark.parametrize("size", [(200, 100), (0, 0)])
def test_labelimg_folder(tmp_path, size):
    photo(tmp_path / "嫩芽 1.JPG", (100, 200), orientation=8)
    photo(tmp_path / "not labelled yet.jpg")
    text(tmp_path / "classes.txt", "bud")
    voc(tmp_path / "嫩芽 1.XML", BUD, BUD + "<difficult>1</difficult>", size=size)
    splits = read_dataset(tmp_path)
    assert list(splits) == ["train"]
    (image,) = splits["train"]
    assert image.labels.boxes_xyxy.tolist() == [[80, 30, 120, 70]] * 2
    assert image.labels.ignored.tolist() == [False, True]


def test_roboflow_splits_and_polygons(tmp_path):
    polygon = (
        "<polygon><x1>80</x1><y1>30</y1><x2>120</x2><y2>30</y2><x3>99</x3><y3>70</y3></polygon>"
    )
    for split, objects in (("train", [BUD + polygon]), ("valid", []), ("test", [BUD])):
        photo(tmp_path / split / "a.jpg")
        voc(tmp_path / split / "a.xml", *objects)
    splits = read_dataset(tmp_path)
    assert all(image.path.parent.name == split for split, (image,) in splits.items())
    assert [len(image.labels) for (image,) in splits.values()] == [1, 0, 1]
    assert splits["train"][0].outlines[0][0].tolist() == [[80, 30], [120, 30], [99, 70]]


def test_cvat_image_sets(tmp_path):
    for name, subset in (("row 1/a", "default"), ("row 2/a", "Validation")):
        photo(tmp_path / f"JPEGImages/{name}.jpg")
        photo(tmp_path / f"SegmentationClass/{name}.png")
        voc(tmp_path / f"Annotations/{name}.xml", BUD)
        text(tmp_path / f"ImageSets/Main/{subset}.txt", name + "\r\n")
    paths = {split: image.path for split, (image,) in read_dataset(tmp_path).items()}
    folder = tmp_path / "JPEGImages"
    assert paths == {"train": folder / "row 1/a.jpg", "valid": folder / "row 2/a.jpg"}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("<name>bud</name>", "needs a name and a bndbox"),
        (BUD.replace("120", "12O"), "is not a number"),
        (BUD.replace("120", "20"), "no area"),
        (BUD.replace("</name>", ""), "not valid XML"),
    ],
)
def test_a_bad_object_is_named_by_file_and_line(tmp_path, bad, cause):
    photo(tmp_path / "a.jpg")
    voc(tmp_path / "a.xml", BUD, bad)
    with pytest.raises(InputError, match=rf"a\.xml, line 5: .*{cause}"):
        read_dataset(tmp_path)


def test_labels_without_their_image(tmp_path):
    voc(tmp_path / "a.xml", BUD)
    with pytest.raises(InputError, match="has no image named a"):
        read_dataset(tmp_path)
