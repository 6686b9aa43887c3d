# zed-ros2-wrapper 5.1 and later, with its default camera_name.
/**:
  ros__parameters:
    settings_version: 1
    source: topics
    color_topic: /zed/zed_node/rgb/color/rect/image
    depth_topic: /zed/zed_node/depth/depth_registered
    info_topic: /zed/zed_node/rgb/color/rect/camera_info
