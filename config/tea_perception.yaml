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
    # Whether both images still have lens distortion; auto goes by the topic names. (one of auto,
    # rectified, raw)
    image_geometry: "auto"
    # The largest gap between paired colour and depth stamps. (s; from 0 to 1)
    pair_tolerance_s: 0.008
    # How long the camera's stamps trail the exposure. (s; from 0 to 1)
    capture_delay_s: 0.0
    # The longest gap in TF that is interpolated. (s; from 0 to 5)
    max_tf_gap_s: 1.0
    # A mount transform file, as `calibrate` writes it.
    mount: ""

    # ---- Detection
    # An ONNX file; empty means the shipped model of the method.
    model: ""
    # Weaker detections are dropped. (from 0.01 to 1)
    min_score: 0.5
    # Of two boxes that overlap by more, the weaker is dropped. (from 0.01 to 1)
    nms_iou: 0.45
    # Only the strongest are kept. (from 1 to 10000)
    max_detections: 1000
    # The long side of the image that the network sees; 0 means the model's own. (px; from 0 to
    # 4096)
    input_size: 0
    # Look again at each shoot, if the model can. Off is faster and less exact.
    close_up: true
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
    # How the cut point is found. (one of refined, paper, mdy7)
    method: "refined"
    # The ONNX file that takes a shoot to 3D; empty means the shipped one.
    lifter_model: ""
    # Moves the pose down the stem. (m; from -0.02 to 0.05)
    cut_offset_m: 0.0
    # The direction, in the output frame, of the side that the tool comes from; zeros mean the
    # camera's side.
    tool_side: [0.0, 0.0, 0.0]
    # The camera's depth error at 0.6 m; it grows with the square of the distance. (m; from 0.0005
    # to 0.05)
    depth_sigma_m: 0.007
    # A shorter shoot is rejected. (m; from 0 to 0.1)
    min_shoot_length_m: 0.005
    # A longer shoot is rejected. (m; from 0.01 to 1)
    max_shoot_length_m: 0.1
    # A less certain pick is rejected. (m; from 0.001 to 1)
    max_pick_sigma_m: 0.008

    # ---- Targets
    # The frame of all poses; empty means the optical frame.
    target_frame: ""
    # A frame in which shoots stand still; empty: target_frame.
    tracking_frame: ""
    # Frames in a row that must agree on a new target. (from 2 to 100)
    confirm_frames: 4
    # How long a measurement keeps its weight. (s; from 0.1 to 60)
    fusion_s: 3.0
    # A target in clear view that is not found for this long is withheld. (s; from 0.05 to 60)
    lost_after_s: 0.7
    # How long a target lasts while it is hidden or out of view. (s; from 0.5 to 600)
    memory_s: 10.0
    # The error of the hand-eye calibration, added to each covariance. (m; from 0 to 0.05)
    pose_sigma_m: 0.0005
    # The tracking frame's error for each metre that the camera moves. (m/m; from 0 to 0.2)
    odometry_drift: 0.003
    # The lowest mean detection score of a target. (from 0 to 1)
    min_target_score: 0.78
    # The largest standard deviation of a target in any direction, sway included. (m; from 0.0005 to
    # 0.1)
    max_sigma_m: 0.005
    # The largest swing from the centre. (m; from 0.001 to 0.05)
    max_sway_m: 0.009
    # When most shoots shift the same way by more than this, all are withheld. (m; from 0.002 to
    # 0.05)
    max_scene_shift_m: 0.006
    # The largest lean from upright; 180 is off. (deg; from 0 to 180)
    max_tilt_deg: 180.0
    # The grades to pick; empty means all.
    # grades: []
    # Lowest x, y, z, then highest x, y, z, in target_frame: one box, or one for each arm. (m)
    # reach_box_m: []
    # Centre x, y, z, inner and outer radius, in target_frame: one shell, or one for each arm. (m)
    # reach_shell_m: []
    # Boxes to stay out of, six numbers each, as in reach_box_m. (m)
    # keep_out_boxes_m: []
    # Each name gets next_pick, picked and missed topics.
    arms: ["arm"]
    # How long an arm keeps a target. (s; from 0.1 to 100)
    arm_timeout_s: 10.0
    # The least distance between two arms' targets. (m; from 0.01 to 2)
    arm_spacing_m: 0.03
    # A shoot that was missed this often is given up. (from 1 to 100)
    max_attempts: 2

    # ---- ZED Mini
    # The serial number; 0 means the first camera. (from 0 to 4294967295)
    zed_serial: 0
    # Starts the camera's frame names: NAME_link, NAME_color_optical_frame.
    zed_name: "camera"
    # The sensor mode. HD720 sees wider, with twice the depth error. (one of VGA, HD720, HD1080,
    # HD2K)
    zed_resolution: "HD1080"
    # 15; or 30 up to HD1080, 60 up to HD720, 100 at VGA. (Hz; from 15 to 100)
    zed_rate_hz: 15
    # The SDK's stereo method. (one of NEURAL_LIGHT, NEURAL, NEURAL_PLUS, PERFORMANCE, QUALITY,
    # ULTRA)
    zed_depth_mode: "NEURAL"
    # Let the SDK invent depth for holes, whatever its confidence.
    zed_fill: false
    # A lower value drops more doubtful depth, edges first. (from 1 to 100)
    zed_confidence: 95
    # A lower value drops more depth on plain surfaces. (from 1 to 100)
    zed_texture_confidence: 100
    # Nearer pixels get no depth. (m; from 0.1 to 3)
    zed_min_depth_m: 0.15
    # Farther pixels get no depth. (m; from 0.2 to 15)
    zed_max_depth_m: 3.0
    # Smooths depth over frames, which lags on moving leaves. (from 0 to 100)
    zed_stabilization: 0
    # Let the SDK refine its calibration on opening.
    zed_self_calibration: true
    # -1 is automatic. A short one blurs less. (%; from -1 to 100)
    zed_exposure: -1
    # -1 is automatic. Fixing exposure or gain freezes the other too. (%; from -1 to 100)
    zed_gain: -1
    # 2800 to 6500 in steps of 100; -1 is automatic. (K; from -1 to 6500)
    zed_white_balance_k: -1
    # An SVO file or a folder to record to. A name that is taken gets a number.
    zed_record: ""
    # All but LOSSLESS need NVIDIA's video encoder. (one of LOSSLESS, H264_LOSSLESS, H265_LOSSLESS,
    # H264, H265)
    zed_record_codec: "LOSSLESS"

    # ---- ROS graph
    # Nodes configure and activate themselves.
    autostart: true
    # A node that finishes no frame for this long is blind; slower frames give no poses. (s; from
    # 0.1 to 60)
    blind_after_s: 1.0
    # How long a frame waits for the transform at its stamp. (s; from 0 to 5)
    tf_wait_s: 0.3
    # How long a picking node in its own process keeps a frame for its detections. (s; from 0.05 to
    # 10)
    detection_wait_s: 1.0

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
