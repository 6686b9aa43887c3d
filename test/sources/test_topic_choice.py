import pytest
from support.sources import numbered, numbers, read, write_mcap

from tea_perception.errors import InputError
from tea_perception.sources.bag_writing import COLOR_TOPIC, DEPTH_TOPIC, INFO_TOPIC
from tea_perception.sources.topic_choice import choose_topics

# The first three of each are the right colour, depth and camera info.
DRIVERS = {
    "/camera/": "color/image_rect depth/image_rect color/camera_info",
    "/zed/zed_node/": """rgb/image_rect_color depth/depth_registered rgb/camera_info
        left/image_rect_color left/camera_info right/image_rect_color right/camera_info
        rgb_raw/image_raw_color rgb_raw/camera_info rgb/image_rect_gray depth/camera_info
        confidence/confidence_map stereo/image_rect_color rgb/image_rect_color/compressed""",
    "/new/zed_node/": """rgb/color/rect/image depth/depth_registered
        rgb/color/rect/image/camera_info rgb/color/rect/camera_info rgb/color/raw/image
        rgb/color/raw/camera_info left/color/rect/image depth/camera_info
        depth/depth_registered/camera_info depth/depth_registered/compressedDepth""",
    "/left_only/": "left/image_rect_color depth/depth_registered depth/camera_info",
    "/camera/camera/": """color/image_raw aligned_depth_to_color/image_raw color/camera_info
        depth/image_rect_raw depth/camera_info aligned_depth_to_color/camera_info
        infra1/image_rect_raw infra1/camera_info""",
    "/small/": """color/image_raw/compressed aligned_depth_to_color/image_raw/compressedDepth
        color/camera_info aligned_depth_to_color/image_raw/compressed""",
    "/depth_camera/": "image_raw depth/image_raw camera_info depth/camera_info",
    "/k4a/": """rgb/image_raw depth_to_rgb/image_raw rgb/camera_info depth/image_raw
        rgb_to_depth/image_raw depth/camera_info""",
    "/": "rgb depth rgb_info depth_info",
}


def topics_of(*prefixes):
    names = [prefix + name for prefix in prefixes for name in DRIVERS[prefix].split()]
    return [
        (n, f"sensor_msgs/msg/{'CameraInfo' if n.endswith('info') else 'Image'}") for n in names
    ]


@pytest.mark.parametrize("prefix", DRIVERS)
def test_each_driver_is_understood(prefix):
    chosen = choose_topics(topics_of(prefix))
    assert [chosen.color, chosen.depth, chosen.info] == [name for name, _ in topics_of(prefix)[:3]]


def test_images_without_depth_are_no_second_camera():
    extras = [
        (name, "sensor_msgs/msg/Image") for name in ("/webcam/rgb/image_rect", "/debug_image")
    ]
    assert choose_topics(topics_of("/small/") + extras).color.startswith("/small/")


def test_two_cameras_are_listed_and_one_name_settles_it():
    topics = topics_of("/zed/zed_node/", "/camera/camera/")
    with pytest.raises(InputError, match=r"color/image_raw, /zed.*--set color_topic=NAME"):
        choose_topics(topics)
    chosen = choose_topics(topics, "camera/camera/color/image_raw")
    assert chosen.depth == "/camera/camera/aligned_depth_to_color/image_raw"
    assert chosen.depth_info == "/camera/camera/aligned_depth_to_color/camera_info"
    assert choose_topics(topics, depth=chosen.depth) == chosen


def test_another_cameras_info_is_never_borrowed():
    topics = topics_of("/zed/zed_node/") + topics_of("/camera/")[:2]
    with pytest.raises(InputError, match="--set info_topic=NAME"):
        choose_topics(topics, "/camera/color/image_rect")


def test_a_misspelt_topic_gets_near_matches():
    with pytest.raises(InputError, match="did you mean /camera/color/image_rect"):
        choose_topics(topics_of("/camera/"), "/camera/colour/image_rect")


def test_odd_names_are_told_apart_by_their_encodings(tmp_path):
    names = {COLOR_TOPIC: "/eye/b", DEPTH_TOPIC: "/eye/a", INFO_TOPIC: "/eye/c"}
    entries = [(names[topic], at, message) for topic, at, message in numbered(2)]
    assert numbers(read(write_mcap(tmp_path / "a.mcap", entries))[0]) == [0, 1]
