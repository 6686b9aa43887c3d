import csv

import cv2
import pytest
from mcap.reader import make_reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import field
from support.field import lines_of, run


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_table_has_each_frames_targets_in_order(full_run):
    lines = lines_of(full_run / "picks.jsonl")
    expected = [(x["stamp_ns"], t["id"], t["position"][1]) for x in lines for t in x["targets"]]
    rows = rows_of(full_run / "targets.csv")
    assert [(int(x["stamp_ns"]), int(x["id"]), float(x["y_m"])) for x in rows] == expected
    assert rows[0]["order"] == "1"


def test_a_frame_name_is_never_a_formula(tmp_path):
    name = '=SUM(1,"茶")'
    bag = field.write_bag(tmp_path / "a.mcap", field.frames()[:5], world=name)
    run("replay", bag, "--out", tmp_path / "out", "--csv", "--target-frame", name)
    assert {row["frame_id"] for row in rows_of(tmp_path / "out" / "targets.csv")} == {"'" + name}


def test_the_video_has_every_frame_at_the_recordings_pace(full_run):
    video = cv2.VideoCapture(str(full_run / "overlay.mp4"))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == field.FRAME_COUNT
    assert video.get(cv2.CAP_PROP_FPS) == pytest.approx(15)
    assert video.read()[1].shape[:2] == field.frames()[0].color.shape[:2]


def test_the_topics_decode_from_the_files_own_schemas(full_run):
    store, by_topic = get_typestore(Stores.EMPTY), {}
    with (full_run / "topics.mcap").open("rb") as file:
        for schema, channel, message in make_reader(file).iter_messages():
            if channel.topic not in by_topic:
                store.register(get_types_from_msg(schema.data.decode(), schema.name))
            decoded = store.deserialize_cdr(message.data, schema.name)
            by_topic.setdefault(channel.topic, []).append(decoded)
    topics = "/debug_image/compressed /detections /markers /picking_poses /picking_targets /tf"
    assert {t: len(m) for t, m in by_topic.items()} == dict.fromkeys(
        topics.split(), field.FRAME_COUNT
    )
    line, last = lines_of(full_run / "picks.jsonl")[-1], {t: m[-1] for t, m in by_topic.items()}
    assert last["/picking_poses"].header.frame_id == "odom"
    assert [pose.position.x for pose in last["/picking_poses"].poses] == pytest.approx(
        [target["position"][0] for target in line["targets"]], abs=1e-6
    )
    assert [x.id for x in last["/picking_targets"].detections] == [
        str(t["id"]) for t in line["targets"]
    ]
    assert len(last["/detections"].detections) == len(line["picks"]) + len(line["rejected"])
    assert cv2.imdecode(last["/debug_image/compressed"].data, cv2.IMREAD_COLOR) is not None
