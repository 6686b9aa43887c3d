# The ZED Mini as the YOLOv4-lighted + ICBAM paper set it up. Fill invents depth where stereo has
# none, so use this for comparisons, not for picking.
/**:
  ros__parameters:
    settings_version: 1
    zed_resolution: "HD1080"
    zed_rate_hz: 15
    zed_depth_mode: "ULTRA"
    zed_fill: true
    zed_min_depth_m: 0.1
    zed_max_depth_m: 15.0
