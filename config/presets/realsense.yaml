# realsense-ros, started with align_depth.enable:=true enable_sync:=true.
/**:
  ros__parameters:
    settings_version: 1
    source: topics
    color_topic: /camera/camera/color/image_raw
    depth_topic: /camera/camera/aligned_depth_to_color/image_raw
    info_topic: /camera/camera/color/camera_info
