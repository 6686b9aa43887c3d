import numpy as np
import pytest
from support.data import photo

from tea_perception.datasets.reading import read_dataset
from tea_perception.errors import InputError

BOX = '<box label="{}" source="manual" occluded="0" xtl="{}" ytl="10" xbr="{}" ybr="60" {}/>'
LINE = '<polyline label="cut_to_tip" source="file" occluded="0" points="{}" {}/>'


def export(folder, *shapes, meta="<project/>", subset="Validation", encoding="utf-8"):
    photo(folder / "images" / subset / "茶 1.JPG")
    image = f'<image id="0" name="茶 1.JPG" subset="{subset}" task_id="4" width="200" height="100">'
    lines = [f"<annotations><version>1.1</version><meta>{meta}</meta>", image, *shapes]
    text = "\r\n".join([*lines, "</image></annotations>"])
    (folder / "annotations.xml").write_bytes(text.encode(encoding))
    return folder


def test_lines_find_their_boxes_by_group_or_by_fit(tmp_path):
    export(
        tmp_path,
        LINE.format("40.5,58.5;30,30;22.5,12.5", ""),
        BOX.format("bud", 10, 90, ""),
        BOX.format("Bud one leaf", 20, 42, ""),
        BOX.format("bud_two_leaves", 15, 50, 'group_id="7"'),
        LINE.format("21.5,59.5;41.5,11.5", 'group_id="7"'),
        '<polygon label="unknown" points="100,10;150,10;120,70"/>',
        '<tag label="rain"/>',
        encoding="utf-8-sig",
    )
    (image,) = read_dataset(tmp_path)["valid"]
    nowhere = [np.nan, np.nan]
    assert image.labels.grades.tolist() == [0, 1, 2, 3]
    np.testing.assert_equal(image.labels.cut_uv, [nowhere, [40, 58], [21, 59], nowhere])
    np.testing.assert_equal(image.labels.tip_uv, [nowhere, [22, 12], [41, 11], nowhere])
    assert image.labels.boxes_xyxy[3].tolist() == [100, 10, 150, 70]
    assert [len(outlines) for outlines in image.outlines] == [0, 0, 0, 1]


def test_a_tasks_export_with_a_turned_box(tmp_path):
    box = BOX.format("bud", 90, 110, 'rotation="90.00"')
    export(tmp_path, box, meta="<task><subset>Test</subset></task>", subset="")
    (image,) = read_dataset(tmp_path)["test"]
    np.testing.assert_allclose(image.labels.boxes_xyxy, [[75, 25, 125, 45]])


def test_an_image_with_no_shapes_is_a_negative_example(tmp_path):
    assert len(read_dataset(export(tmp_path))["valid"][0].labels) == 0


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (LINE.format("150,50;160,20", ""), "no box of its own"),
        (LINE.format("15,50", ""), "two or more points"),
        (BOX.format("bud", "ten", 20, ""), "not a number"),
        ('<ellipse label="bud" cx="5" cy="5" rx="2" ry="2"/>', "box or a polygon"),
    ],
)
def test_a_bad_label_is_named_with_its_line(tmp_path, shape, cause):
    with pytest.raises(InputError, match=f"annotations.xml, line 4: .*{cause}"):
        read_dataset(export(tmp_path, BOX.format("bud", 10, 40, ""), shape))


def test_an_export_without_images_says_how_to_get_them(tmp_path):
    next(export(tmp_path).glob("images/*/*")).unlink()
    with pytest.raises(InputError, match="Save images"):
        read_dataset(tmp_path)
