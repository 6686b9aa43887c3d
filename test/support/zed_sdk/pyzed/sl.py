"""A double of Stereolabs' `pyzed.sl`, with the habits that trip drivers up.

It reuses buffers, defaults to millimetres, erases what it records over and refuses unknown fields.
Steer it through `rig`, or from another process with these variables:

    ZED_DOUBLE_VERSION    such as 4.2.2, whose `grab` holds the GIL; 5.2.1 by default
    ZED_DOUBLE_UNPLUGGED  a path; the cable is out while it exists
    ZED_DOUBLE_SCENE      an .npz of color (BGR), depth_m and intrinsics (fx, fy, cx, cy)
    ZED_DOUBLE_STATUSES   names of error codes, with commas, for the first grabs
    ZED_DOUBLE_LOG        a file that gets a line for each `open` and `close`

With no scene, every pixel of grab n has the colour n % 256 and the depth 300 + n % 256 mm.
An "SVO" is a text file with one stamp, or one error code, a line.
"""

import ctypes
import os
import time
from enum import Enum
from pathlib import Path
from types import SimpleNamespace

import numpy as np

_VERSION_TEXT = os.environ.get("ZED_DOUBLE_VERSION", "5.2.1")
_VERSION = tuple(map(int, _VERSION_TEXT.split(".")[:2]))

ERROR_CODE = Enum(
    "ERROR_CODE",
    """SENSOR_CONFIGURATION_CHANGED POTENTIAL_CALIBRATION_ISSUE CONFIGURATION_FALLBACK
    SENSORS_DATA_REQUIRED CORRUPTED_FRAME CAMERA_REBOOTING SUCCESS FAILURE NO_GPU_COMPATIBLE
    NOT_ENOUGH_GPU_MEMORY CAMERA_NOT_DETECTED SENSORS_NOT_INITIALIZED SENSORS_NOT_AVAILABLE
    INVALID_RESOLUTION LOW_USB_BANDWIDTH CALIBRATION_FILE_NOT_AVAILABLE INVALID_CALIBRATION_FILE
    INVALID_SVO_FILE SVO_RECORDING_ERROR SVO_UNSUPPORTED_COMPRESSION END_OF_SVOFILE_REACHED
    INVALID_COORDINATE_SYSTEM INVALID_FIRMWARE INVALID_FUNCTION_PARAMETERS CUDA_ERROR
    CAMERA_NOT_INITIALIZED NVIDIA_DRIVER_OUT_OF_DATE INVALID_FUNCTION_CALL
    CORRUPTED_SDK_INSTALLATION INCOMPATIBLE_SDK_VERSION INVALID_AREA_FILE INCOMPATIBLE_AREA_FILE
    CAMERA_FAILED_TO_SETUP CAMERA_DETECTION_ISSUE CANNOT_START_CAMERA_STREAM NO_GPU_DETECTED""",
    start=-6,
)
RESOLUTION = Enum("RESOLUTION", "HD2K HD1080 HD720 VGA AUTO")
DEPTH_MODE = Enum(
    "DEPTH_MODE",
    "NONE PERFORMANCE QUALITY ULTRA NEURAL"
    + " NEURAL_PLUS" * (_VERSION >= (4, 1))
    + " NEURAL_LIGHT" * (_VERSION >= (5, 0)),
)
UNIT = Enum("UNIT", "MILLIMETER METER")
FLIP_MODE = Enum("FLIP_MODE", "OFF ON AUTO")
VIEW = Enum("VIEW", "LEFT")
MEASURE = Enum("MEASURE", "DEPTH")
MODEL = Enum("MODEL", "ZED_M ZED2i")
CAMERA_STATE = Enum("CAMERA_STATE", "AVAILABLE NOT_AVAILABLE")
TIME_REFERENCE = Enum("TIME_REFERENCE", "IMAGE")
SVO_COMPRESSION_MODE = Enum(
    "SVO_COMPRESSION_MODE", "LOSSLESS H264 H265 H264_LOSSLESS H265_LOSSLESS"
)
VIDEO_SETTINGS = Enum(
    "VIDEO_SETTINGS",
    "BRIGHTNESS CONTRAST HUE SATURATION SHARPNESS GAMMA GAIN EXPOSURE AEC_AGC "
    "WHITEBALANCE_TEMPERATURE WHITEBALANCE_AUTO",
)
_MODES = {
    "HD2K": (2208, 1242, 1400),
    "HD1080": (1920, 1080, 1400),
    "HD720": (1280, 720, 700),
    "AUTO": (1280, 720, 700),
    "VGA": (672, 376, 350),
}

rig = SimpleNamespace(
    serial=10012345,
    model=MODEL.ZED_M,
    unplugged=False,
    paced=True,
    grab_statuses=[x for x in os.environ.get("ZED_DOUBLE_STATUSES", "").split(",") if x],
    open_statuses=[],
    recording_status="SUCCESS",
    disk_full=False,
    frozen_clock=False,
    calibrations=0,  # each one moves fx by a pixel, as self-calibration does
    grabs=0,
    controls={},
    cameras=[],
    open_cameras=set(),
)


def _unplugged():
    flag = os.environ.get("ZED_DOUBLE_UNPLUGGED")
    return rig.unplugged or bool(flag and Path(flag).exists())


def _log(event):
    if "ZED_DOUBLE_LOG" in os.environ:
        with Path(os.environ["ZED_DOUBLE_LOG"]).open("a") as log:
            print(event, file=log)


class _Fields:
    def __setattr__(self, name, value):
        before = getattr(self, name)
        if isinstance(before, Enum) and not isinstance(value, type(before)):
            raise TypeError(f"Argument must be of {type(before).__name__} type.")
        super().__setattr__(name, value)


class InitParameters(_Fields):
    camera_resolution = RESOLUTION.AUTO
    camera_fps = 0
    depth_mode = DEPTH_MODE.NEURAL if _VERSION >= (5, 0) else DEPTH_MODE.PERFORMANCE
    coordinate_units = UNIT.MILLIMETER
    depth_minimum_distance = depth_maximum_distance = -1
    depth_stabilization = 30 if _VERSION >= (5, 0) else 1
    camera_image_flip = FLIP_MODE.OFF if _VERSION >= (4, 1) else FLIP_MODE.AUTO
    camera_disable_self_calib = async_grab_camera_recovery = svo_real_time_mode = False
    open_timeout_sec = 5.0
    sdk_verbose = 1
    svo = serial = None
    if _VERSION >= (4, 1):
        enable_image_validity_check = _VERSION >= (5, 2)

    def set_from_svo_file(self, path, /):
        self.svo = Path(path.encode().decode())  # the real one takes only str

    def set_from_serial_number(self, serial, /):
        self.serial = serial


class RuntimeParameters(_Fields):
    enable_fill_mode = False
    confidence_threshold = 95 if _VERSION >= (4, 1) else 100
    texture_confidence_threshold = 100


class RecordingParameters:
    def __init__(self, video_filename, compression_mode):
        self.path, self.codec = Path(video_filename.encode().decode()), compression_mode


class Mat:
    _buffer = np.empty(0)

    def _fill(self, shape, dtype, values):
        if self._buffer.shape != shape:
            self._buffer = np.empty(shape, dtype)
        self._buffer[...] = values
        return ERROR_CODE.SUCCESS

    def get_data(self):
        return self._buffer[...]


class Camera:
    _recording = _scene = None
    _lost = False
    _stamp_ns = _position = 0

    @staticmethod
    def get_sdk_version():
        return _VERSION_TEXT

    @staticmethod
    def get_device_list():
        state = CAMERA_STATE.NOT_AVAILABLE if rig.open_cameras else CAMERA_STATE.AVAILABLE
        found = SimpleNamespace(
            serial_number=rig.serial, camera_model=rig.model, camera_state=state
        )
        return [] if _unplugged() else [found]

    def open(self, init):
        self.init = init
        rig.cameras.append(self)
        status = ERROR_CODE[rig.open_statuses.pop(0) if rig.open_statuses else "SUCCESS"]
        if status.value > 0:
            return status
        if init.svo:
            if not init.svo.is_file() or not init.svo.read_bytes()[:1].isdigit():
                return ERROR_CODE.INVALID_SVO_FILE
            self._svo_lines = init.svo.read_text().split()
        elif _unplugged() or init.serial not in (None, rig.serial):
            return ERROR_CODE.CAMERA_NOT_DETECTED
        elif rig.open_cameras:
            return ERROR_CODE.CANNOT_START_CAMERA_STREAM
        self._width, self._height, fx = _MODES["VGA" if init.svo else init.camera_resolution.name]
        self._pinhole = fx, fx, self._width / 2, self._height / 2
        if "ZED_DOUBLE_SCENE" in os.environ:
            self._scene = dict(np.load(os.environ["ZED_DOUBLE_SCENE"]))
            self._height, self._width = self._scene["color"].shape[:2]
            self._pinhole = self._scene["intrinsics"].tolist()
        rig.calibrations += 1
        rig.open_cameras.add(self)
        _log("open")
        return status

    def close(self):
        if self in rig.open_cameras:
            rig.open_cameras.remove(self)
            _log("close")

    def grab(self, runtime):
        self.runtime = runtime
        if self not in rig.open_cameras:
            return ERROR_CODE.CAMERA_NOT_INITIALIZED
        if self.init.svo:
            return self._grab_recorded()
        if rig.paced:
            period_s = 1 / (self.init.camera_fps or 60)
            library = ctypes.CDLL if _VERSION >= (5, 0) else ctypes.PyDLL  # PyDLL keeps the GIL
            library(None).usleep(int((period_s - time.monotonic() % period_s) * 1e6))
        name = rig.grab_statuses.pop(0) if rig.grab_statuses else "SUCCESS"
        if _unplugged():
            assert self.init.async_grab_camera_recovery, "the real grab would block here"
            name = "CAMERA_REBOOTING"
        if name not in ERROR_CODE.__members__:
            if _VERSION < (5, 0):
                raise ValueError(f"{name} is not a valid ERROR_CODE")
            name = "FAILURE"
        if name == "CAMERA_REBOOTING" or ERROR_CODE[name].value > 0:
            self._lost = True
            return ERROR_CODE[name]  # the last frame can still be retrieved
        if self._lost:
            self._lost = False
            rig.calibrations += 1
            rig.controls.clear()
        rig.grabs += 1
        if not rig.frozen_clock:
            self._stamp_ns = time.time_ns()
        if self._recording and not rig.disk_full:
            with self._recording.open("a") as file:
                print(self._stamp_ns, file=file)
        return ERROR_CODE[name]

    def _grab_recorded(self):
        if self._position >= len(self._svo_lines):
            return ERROR_CODE.END_OF_SVOFILE_REACHED
        line = self._svo_lines[self._position]
        if line == "FAILURE":  # a damaged end: the position sticks
            return ERROR_CODE.FAILURE
        self._position += 1
        if not line.isdigit():
            return ERROR_CODE[line]
        rig.grabs, self._stamp_ns = self._position, int(line)
        return ERROR_CODE.SUCCESS

    def retrieve_image(self, mat, view, /):
        values = rig.grabs % 256
        if self._scene:
            values = np.pad(self._scene["color"], ((0, 0), (0, 0), (0, 1)), constant_values=255)
        return mat._fill((self._height, self._width, 4), np.uint8, values)

    def retrieve_measure(self, mat, measure, /):
        depth_m = self._scene["depth_m"] if self._scene else 0.3 + rig.grabs % 256 / 1000
        depth = np.asarray(depth_m) * (1 if self.init.coordinate_units is UNIT.METER else 1000)
        nearest, farthest = self.init.depth_minimum_distance, self.init.depth_maximum_distance
        depth = np.where(depth < nearest, -np.inf, depth)
        depth = np.where((depth > farthest) & (farthest > 0), np.inf, depth)
        return mat._fill((self._height, self._width), np.float32, depth)

    def get_timestamp(self, reference):
        return SimpleNamespace(get_nanoseconds=lambda: self._stamp_ns)

    def get_camera_information(self):
        fx, fy, cx, cy = self._pinhole
        eye = SimpleNamespace(fx=fx + rig.calibrations - 1.0, fy=float(fy), cx=cx, cy=cy)
        configuration = SimpleNamespace(
            resolution=SimpleNamespace(width=self._width, height=self._height),
            fps=float(self.init.camera_fps or 60),
            calibration_parameters=SimpleNamespace(left_cam=eye),
        )
        return SimpleNamespace(
            serial_number=rig.serial, camera_model=rig.model, camera_configuration=configuration
        )

    def set_camera_settings(self, control, value):
        assert not self.init.svo, "an SVO has no camera to control"
        rig.controls[control.name] = value
        if control.name in ("EXPOSURE", "GAIN"):
            rig.controls["AEC_AGC"] = int(value == -1)
        if control.name == "WHITEBALANCE_TEMPERATURE":
            rig.controls["WHITEBALANCE_AUTO"] = int(value == -1)
        return ERROR_CODE.SUCCESS

    def get_svo_number_of_frames(self):
        return len(self._svo_lines) if self.init.svo else -1

    def set_svo_position(self, position):
        self._position = position
        return ERROR_CODE.SUCCESS if _VERSION >= (5, 2) else None

    def enable_recording(self, parameters):
        if rig.recording_status == "SUCCESS":
            self._recording = parameters.path
            self._recording.write_text("")
        return ERROR_CODE[rig.recording_status]

    def disable_recording(self):
        self._recording = None

    def get_recording_status(self):
        return SimpleNamespace(status=bool(self._recording) and not rig.disk_full)
