"""Checks of the ZED SDK and camera, of a recording, and of the mount file."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tea_perception.doctor.check import Check
from tea_perception.errors import InputError
from tea_perception.frame import Frame
from tea_perception.inputs import open_source
from tea_perception.settings import Settings
from tea_perception.sources.mount import read_mount
from tea_perception.sources.zed_sdk import import_sdk

_TRIES = 15
_MIN_DEPTH_SHARE = 0.2


def check_source(settings: Settings) -> Iterator[Check]:
    if settings.mount:
        yield _check_mount(Path(settings.mount).expanduser())
    live = settings.source == "zed"
    try:
        sl = import_sdk()
        yield Check("sdk", "ok", f"ZED SDK {sl.Camera.get_sdk_version()}")
    except InputError as error:
        if live:
            yield Check("sdk", "fail", str(error))
            yield Check("camera", "skip", "It needs the SDK.")
            return
        yield Check("sdk", "skip", "There is no usable ZED SDK; only a ZED or an SVO needs it.")
    if settings.source in ("topics", "sim"):
        yield Check("camera", "skip", f"The source is {settings.source}.")
    elif live and _in_use(sl, settings.zed_serial):
        sentence = "Another program has the camera; stop it, or check it with --source topics."
        yield Check("camera", "warn", sentence)
    else:
        yield from _check_frames("camera" if live else "recording", settings)
    if live and settings.tracking_frame and not settings.capture_delay_s:
        sentence = (
            "A ZED's stamps trail the exposure, which shifts poses on a moving machine; set "
            "capture_delay_s (docs/zed.md)."
        )
        yield Check("delay", "warn", sentence)


def check_depth(frame: Frame) -> Check:
    rows, columns = np.mgrid[: frame.intrinsics.height : 8, : frame.intrinsics.width : 8]
    depth_m = frame.depth_m_at(columns, rows)
    share = np.isfinite(depth_m).mean()
    if share < _MIN_DEPTH_SHARE:
        sentence = (
            f"Only {share:.0%} of the image has depth; aim the camera at the canopy from 0.3 to "
            "1 m, and check the lenses and the depth range."
        )
        return Check("depth", "warn", sentence)
    median_m = np.nanmedian(depth_m)
    return Check("depth", "ok", f"{share:.0%} of the image, at a median of {median_m:.2f} m")


def _check_frames(name: str, settings: Settings) -> Iterator[Check]:
    faults: list[InputError] = [InputError("It holds no frame; choose another source.")]
    try:
        with closing(open_source(settings.model_copy(update={"zed_record": ""}))) as source:
            for item in islice(source, _TRIES):
                if isinstance(item, Frame):
                    camera = item.intrinsics
                    size = f"{camera.width} x {camera.height}, focal length {camera.fx:.0f} px"
                    status: Any = "warn" if source.notices else "ok"
                    yield Check(name, status, " ".join([f"{size}.", *source.notices]))
                    yield check_depth(item)
                    return
                faults.append(item)
    except InputError as error:
        faults.append(error)
    yield Check(name, "fail", str(faults[-1]))


def _check_mount(path: Path) -> Check:
    try:
        mount = read_mount(path)
    except InputError as error:
        return Check("mount", "fail", str(error))
    return Check("mount", "ok", f"{mount.child_frame} on {mount.parent_frame}")


def _in_use(sl: Any, serial: int) -> bool:
    wanted = [each for each in sl.Camera.get_device_list() if serial in (0, each.serial_number)]
    return bool(wanted) and all(each.camera_state.name == "NOT_AVAILABLE" for each in wanted)
