import numpy as np
import pytest
from support.data import text

from tea_perception.errors import InputError
from tea_perception.evaluation.marked_shoots import read_marked_shoots

HEADER = "tip_u,tip_v,pick_u,pick_v\n"


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "10,20,12.5,60\n",
        "\ufeffRow 3\r\n\r\nPick U;Pick V;备注;Tip U;Tip V\r\n12,5;60;好;10;20\r\n;;;;\r\n",
        HEADER.replace(",", "\t") + '"10"\t20.0\t 12.5\t60\t\n',
    ],
)
def test_files_as_spreadsheets_save_them(tmp_path, content):
    shoots = read_marked_shoots(text(tmp_path / "shoots.csv", content), 100, 100)
    assert (shoots.tip_uv.tolist(), shoots.cut_uv.tolist()) == ([[10, 20]], [[12.5, 60]])
    assert shoots.covered_by(shoots.detections().boxes_xyxy).tolist() == [True]
    assert shoots.covered_by(np.array([[0, 50, 30, 70]])).tolist() == [False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("10,20,12,60", "no header row"),
        (HEADER, "lists no shoots"),
        (HEADER + "10,20,12", "line 2, pick_v: '' is not a number"),
        (HEADER.replace(",", ";") + "1.100;20;12,5;60", "line 2, tip_u: 1.100 is ambiguous"),
        (HEADER + "10,20,12,5,60", "line 2: there are more values than columns"),
        (HEADER + "\n10,20,12,600", "line 3: a point lies outside the 100 x 100 image"),
    ],
)
def test_bad_files(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_marked_shoots(text(tmp_path / "shoots.csv", content), 100, 100)
