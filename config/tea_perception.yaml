# Every setting at its default; copy it and keep what you change.
/**:
  ros__parameters:

    # ---- Input
    # zed, sim, topics, or the path of a bag, SVO or stills folder.
    source: "zed"
    # Start a recording again at its end.
    loop: false
    # The colour topic; empty means find it.
    color_topic: ""
    # The depth topic, aligned to colour; empty means find it.
    depth_topic: ""
    # The camera info of the colour topic; empty means find it.
    info_topic: ""
    # The largest gap between paired colour and depth stamps. (s; from 0 to 1)
    pair_tolerance_s: 0.008
    # How long the camera's stamps trail the exposure. (s; from 0 to 1)
    capture_delay_s: 0.0
    # A mount transform file, as `calibrate` writes it.
    mount: ""

    # ---- Detection
    # An ONNX file; empty means the shipped model of the method.
    model: ""
    # Weaker detections are dropped. (from 0.01 to 1)
    min_score: 0.35
    # Of two boxes that overlap by more, the weaker is dropped. (from 0.01 to 1)
    nms_iou: 0.45
    # Only the strongest are kept. (from 1 to 10000)
    max_detections: 1000
    # The long side of the image that the network sees; 0 means the model's own. (px; from 0 to
    # 4096)
    input_size: 0
    # Where the network runs. auto takes the first that works; the others insist. (one of auto,
    # tensorrt, cuda, cpu)
    provider: "auto"
    # Let TensorRT compute in half precision.
    fp16: true
    # The folder of TensorRT engines; empty means ~/.cache/tea_perception/engines.
    engine_cache: ""
    # CPU threads of the network; 0 means one a core, four at most. (from 0 to 64)
    threads: 0

    # ---- Picking
    # How the cut point is found. (one of refined, paper)
    method: "refined"
    # Moves the pose down the stem. (m; from -0.02 to 0.05)
    cut_offset_m: 0.0

    # ---- Targets
    # The frame of all poses; empty means the optical frame.
    target_frame: ""
    # A frame in which shoots stand still; empty: target_frame.
    tracking_frame: ""

    # ---- ZED Mini
    # The serial number; 0 means the first camera. (at least 0)
    zed_serial: 0

    # ---- ROS graph
    # Nodes configure and activate themselves.
    autostart: true

    # ---- Simulator
    # Chooses the row and its light. (from 0 to 2147483647)
    sim_seed: 0
    # The ZED Mini mode to imitate. (one of VGA, HD720, HD1080, HD2K)
    sim_resolution: "HD720"
    # Frames a second. (Hz; from 1 to 100)
    sim_rate_hz: 15.0
    # Speed along the row. (m/s; from 0 to 2)
    sim_speed_m_s: 0.1
    # From camera to canopy. (m; from 0.2 to 1.5)
    sim_distance_m: 0.45
    # How far wind moves a shoot. (m; from 0 to 0.05)
    sim_sway_m: 0.0
    # Give depth the faults of a stereo camera.
    sim_depth_noise: true

    # ---- File format
    # The format of the parameter file; a newer one is refused. (at least 1)
    settings_version: 1
