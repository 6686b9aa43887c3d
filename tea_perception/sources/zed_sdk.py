"""Finding Stereolabs' binding, and what its status codes mean for the user."""

from importlib import import_module
from typing import Any

from tea_perception.errors import InputError

_GET_BINDING = "run `python3 /usr/local/zed/get_python_api.py`"
#: The call did its work in spite of these. CAMERA_REBOOTING is a warning too, but brings no frame.
_WARNINGS = (
    "SENSORS_DATA_REQUIRED",
    "CONFIGURATION_FALLBACK",
    "POTENTIAL_CALIBRATION_ISSUE",
    "SENSOR_CONFIGURATION_CHANGED",
)
_REMEDIES = {
    "CAMERA_NOT_DETECTED": "plug the camera into a USB 3 port, and check zed_serial",
    "CAMERA_REBOOTING": "check the USB cable if this lasts",
    "CAMERA_DETECTION_ISSUE": "turn the USB-C plug over",
    "CAMERA_FAILED_TO_SETUP": "close the other program that uses the camera, or plug it in again",
    "CANNOT_START_CAMERA_STREAM": "close the other program that uses the camera",
    "CORRUPTED_FRAME": "check the USB cable and the lenses if this recurs",
    "LOW_USB_BANDWIDTH": "give the camera a USB 3 port of its own, or lower zed_resolution",
    "INVALID_RESOLUTION": "choose another zed_resolution",
    "CONFIGURATION_FALLBACK": "check that the camera supports the zed_ settings",
    "POTENTIAL_CALIBRATION_ISSUE": "clean the lenses, and check depth against a ruler",
    "CALIBRATION_FILE_NOT_AVAILABLE": "open the camera once while online to fetch its calibration",
    "INVALID_CALIBRATION_FILE": "fetch the camera's file in /usr/local/zed/settings again",
    "INVALID_SVO_FILE": "give a whole SVO file, or mend it with `ZED_SVO_Editor -repair`",
    "SVO_RECORDING_ERROR": "check the folder of zed_record and its free space",
    "SVO_UNSUPPORTED_COMPRESSION": "record with zed_record_codec LOSSLESS",
    "NO_GPU_DETECTED": "use a computer with an NVIDIA GPU and its driver",
    "NO_GPU_COMPATIBLE": "use an NVIDIA GPU that the ZED SDK supports",
    "NOT_ENOUGH_GPU_MEMORY": "lower zed_resolution or choose a lighter zed_depth_mode",
    "NVIDIA_DRIVER_OUT_OF_DATE": "update the NVIDIA driver",
    "CORRUPTED_SDK_INSTALLATION": "install the ZED SDK again",
    "INCOMPATIBLE_SDK_VERSION": f"{_GET_BINDING} to match the binding to the SDK",
}


def import_sdk() -> Any:
    """The module `pyzed.sl`, of SDK 4 or later."""
    try:
        sl = import_module("pyzed.sl")
    except (ImportError, ValueError) as error:  # ValueError: built against another NumPy
        raise InputError(_why_absent(error)) from error
    if sdk_version(sl) < (4, 0):
        raise InputError(f"The ZED SDK {sl.Camera.get_sdk_version()} is too old; install 4 or 5.")
    return sl


def sdk_version(sl: Any) -> tuple[int, ...]:
    """Major and minor."""
    return tuple(int(part) for part in sl.Camera.get_sdk_version().split(".")[:2])


def sdk_holds_gil() -> bool:
    """SDK 4 stalls every Python thread while it waits for a frame, so it needs its own process."""
    return sdk_version(import_sdk()) < (5, 0)


def succeeded(code: str) -> bool:
    return code == "SUCCESS" or code in _WARNINGS


def explained(what: str, code: str) -> str:
    return f"{what} ({code}); {_REMEDIES.get(code, 'run ZED_Diagnostic if this lasts')}."


def _why_absent(error: Exception) -> str:
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if missing == "pyzed":
        return (
            f"The ZED SDK's Python binding is not installed; install the SDK and {_GET_BINDING}, "
            "or choose another source, such as sim."
        )
    if missing == "pyzed.sl":
        return (
            "The installed pyzed has no `sl`, so it is not Stereolabs' binding for this Python; "
            f"run `pip uninstall pyzed`, install the ZED SDK and {_GET_BINDING}."
        )
    cause = str(error).strip().partition("\n")[0]
    return (
        f"The ZED SDK's binding does not load ({cause}); {_GET_BINDING} to match it to the SDK "
        "and NumPy, and check that you are in the group zed."
    )
