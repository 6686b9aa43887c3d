"""One opening of a ZED camera or an SVO file. Every call into the SDK is made here."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import Frame, Intrinsics
from tea_perception.settings import Settings
from tea_perception.settings.zed import AUTOMATIC
from tea_perception.sources.zed_frames import optical_frame
from tea_perception.sources.zed_sdk import explained, sdk_version, succeeded

# The camera keeps what an earlier program set, so these are put back.
_NEUTRAL_PICTURE = {
    "BRIGHTNESS": 4,
    "CONTRAST": 4,
    "HUE": 0,
    "SATURATION": 4,
    "SHARPNESS": 4,
    "GAMMA": 8,
}


class ZedCamera:
    """Statuses are the names of `sl.ERROR_CODE`, whose numbers differ between versions."""

    def __init__(
        self, sl: Any, settings: Settings, svo: Path | None, serial: int, wait_s: float
    ) -> None:
        self._sl, self._settings = sl, settings
        self._camera = sl.Camera()
        self._color, self._depth = sl.Mat(), sl.Mat()
        self._runtime = sl.RuntimeParameters()
        self._recording = False
        self.opening_status: str = self._camera.open(self._parameters(svo, serial, wait_s)).name
        if not succeeded(self.opening_status):
            self.close()
            what = f"Cannot open '{svo}'" if svo else "Cannot open the ZED camera"
            raise InputError(explained(what, self.opening_status))
        information = self._camera.get_camera_information()
        self.serial: int = information.serial_number
        self.model: str = information.camera_model.name
        self.rate_hz: float = information.camera_configuration.fps
        self._intrinsics: Intrinsics | None = None

    def filter_depth(self, settings: Settings) -> None:
        self._runtime.enable_fill_mode = settings.zed_fill
        self._runtime.confidence_threshold = settings.zed_confidence
        self._runtime.texture_confidence_threshold = settings.zed_texture_confidence

    def set_picture(self, settings: Settings) -> list[str]:
        """Returns the names of the controls that the camera refused."""
        controls = dict(_NEUTRAL_PICTURE)
        # Putting exposure or gain on automatic puts both, so an automatic one is left unsent.
        fixed = {"EXPOSURE": settings.zed_exposure, "GAIN": settings.zed_gain}
        controls |= {name: x for name, x in fixed.items() if x != AUTOMATIC} or {"AEC_AGC": 1}
        if settings.zed_white_balance_k == AUTOMATIC:
            controls["WHITEBALANCE_AUTO"] = 1
        else:
            controls["WHITEBALANCE_TEMPERATURE"] = settings.zed_white_balance_k
        send, names = self._camera.set_camera_settings, self._sl.VIDEO_SETTINGS
        return [x for x in controls if not succeeded(send(getattr(names, x), controls[x]).name)]

    def grab(self) -> str:
        try:
            status: str = self._camera.grab(self._runtime).name
        except ValueError:  # SDK 4's binding raises on a code that it does not know
            status = "FAILURE"
        if status != "SUCCESS":
            self._intrinsics = None  # recovery reopens the camera, which calibrates itself anew
        return status

    def frame(self) -> Frame:
        """The pair of the last grab; raises `BadFrame`."""
        sl, camera = self._sl, self._camera
        for status in (
            camera.retrieve_image(self._color, sl.VIEW.LEFT).name,
            camera.retrieve_measure(self._depth, sl.MEASURE.DEPTH).name,
        ):
            if not succeeded(status):
                raise BadFrame("corrupt_frame", explained("The ZED SDK gave no image", status))
        arrival_ns = camera.get_timestamp(sl.TIME_REFERENCE.IMAGE).get_nanoseconds()
        stamp_ns = arrival_ns - round(self._settings.capture_delay_s * 1e9)
        if stamp_ns <= 0:
            raise BadFrame("no_stamp", "The ZED SDK gave a frame with no time; check the clock.")
        self._intrinsics = self._intrinsics or self._read_intrinsics()
        # These are views of buffers that the next retrieve overwrites.
        color, depth_m = self._color.get_data().copy(), self._depth.get_data().copy()
        return Frame(color, depth_m, self._intrinsics, stamp_ns, optical_frame(self._settings))

    def svo_length(self) -> int:
        return int(self._camera.get_svo_number_of_frames())

    def rewind(self) -> None:
        self._camera.set_svo_position(0)

    def record(self, wanted: Path, codec: str) -> Path:
        sl = self._sl
        path = _new_file(wanted, ".svo" if sdk_version(sl) == (4, 0) else ".svo2")
        parameters = sl.RecordingParameters(str(path), getattr(sl.SVO_COMPRESSION_MODE, codec))
        status = self._camera.enable_recording(parameters).name
        if not succeeded(status):
            path.unlink(missing_ok=True)
            raise InputError(explained(f"Cannot record to '{path}'", status))
        self._recording = True
        return path

    def recording_failed(self) -> bool:
        return self._recording and not self._camera.get_recording_status().status

    def close(self) -> None:
        if self._recording:
            self._recording = False
            self._camera.disable_recording()
        self._camera.close()

    def _read_intrinsics(self) -> Intrinsics:
        configuration = self._camera.get_camera_information().camera_configuration
        size, eye = configuration.resolution, configuration.calibration_parameters.left_cam
        return Intrinsics(size.width, size.height, eye.fx, eye.fy, eye.cx, eye.cy)

    def _parameters(self, svo: Path | None, serial: int, wait_s: float) -> Any:
        sl, settings = self._sl, self._settings
        if not hasattr(sl.DEPTH_MODE, settings.zed_depth_mode):
            raise InputError(
                f"The ZED SDK {sl.Camera.get_sdk_version()} lacks the depth mode "
                f"{settings.zed_depth_mode}; set zed_depth_mode to NEURAL, or upgrade the SDK."
            )
        init = sl.InitParameters()
        init.coordinate_units = sl.UNIT.METER
        init.depth_mode = getattr(sl.DEPTH_MODE, settings.zed_depth_mode)
        init.depth_minimum_distance = settings.zed_min_depth_m
        init.depth_maximum_distance = settings.zed_max_depth_m
        init.depth_stabilization = settings.zed_stabilization
        init.camera_disable_self_calib = not settings.zed_self_calibration
        init.camera_image_flip = sl.FLIP_MODE.OFF  # AUTO follows gravity, behind TF's back
        init.sdk_verbose = 0
        if hasattr(init, "enable_image_validity_check"):
            init.enable_image_validity_check = True
        if svo:
            init.set_from_svo_file(str(svo))
            init.svo_real_time_mode = False
            return init
        init.camera_resolution = getattr(sl.RESOLUTION, settings.zed_resolution)
        init.camera_fps = settings.zed_rate_hz
        init.async_grab_camera_recovery = True  # or `grab` blocks for as long as the cable is out
        init.open_timeout_sec = wait_s
        if serial:
            init.set_from_serial_number(serial)
        return init


def _new_file(wanted: Path, suffix: str) -> Path:
    """Claims a name that no file has, because the SDK erases what it records over."""
    try:
        if wanted.is_dir():
            wanted /= "zed"
        stem = wanted.stem if wanted.suffix.lower() in (".svo", ".svo2") else wanted.name
        wanted.parent.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = wanted.with_name(f"{stem}_{number}{suffix}" if number > 1 else stem + suffix)
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
    except OSError as error:
        raise InputError(
            f"Cannot record to '{wanted}' ({error.strerror}); choose another zed_record."
        ) from error
    return path
