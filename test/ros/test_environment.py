from pathlib import Path

import pytest

from tea_perception.errors import InputError
from tea_perception.resources import resource_path
from tea_perception.ros.environment import require, transport_environment
from tea_perception.settings.loading import load_settings
from tea_perception.sources.topic_choice import choose_topics


def profile_for(environ):
    return Path(transport_environment(environ)["FASTRTPS_DEFAULT_PROFILES_FILE"]).read_text()


def test_the_profile_holds_several_images_and_reaches_other_computers():
    assert "<segment_size>67108864<" in profile_for({})
    assert "UDPv4" in profile_for({})


@pytest.mark.parametrize(
    "environ", [{"ROS_LOCALHOST_ONLY": "1"}, {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}]
)
def test_the_profile_opens_no_network_transport_under_localhost_only(environ):
    assert "UDPv4" not in profile_for(environ)


def test_the_users_own_settings_are_left_alone():
    own = {"FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml", "MALLOC_TRIM_THRESHOLD_": "1"}
    assert transport_environment(own) == {"MALLOC_MMAP_THRESHOLD_": "33554432"}


def test_a_missing_package_is_named():
    with pytest.raises(InputError, match="Splitting needs the ROS 2 package absent_msgs"):
        require("absent_msgs", "Splitting")


@pytest.mark.parametrize("preset", ["realsense", "zed_wrapper", "zed_wrapper_5_0"])
def test_each_preset_names_the_topics_that_would_be_chosen_by_name(preset):
    settings = load_settings(resource_path(f"config/presets/{preset}.yaml"))
    images = [
        (name, "sensor_msgs/msg/Image") for name in (settings.depth_topic, settings.color_topic)
    ]
    chosen = choose_topics([*images, (settings.info_topic, "sensor_msgs/msg/CameraInfo")])
    assert (settings.source, chosen.color) == ("topics", settings.color_topic)
    assert chosen.depth == settings.depth_topic
