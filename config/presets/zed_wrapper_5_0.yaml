# zed-ros2-wrapper up to 5.0, with its default camera_name.
/**:
  ros__parameters:
    settings_version: 1
    source: topics
    color_topic: /zed/zed_node/rgb/image_rect_color
    depth_topic: /zed/zed_node/depth/depth_registered
    info_topic: /zed/zed_node/rgb/camera_info
