"""Frames from a ZED camera, through outages, or from its SVO recordings."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import Frame
from tea_perception.settings import Settings
from tea_perception.sources.source import Source
from tea_perception.sources.zed_camera import ZedCamera
from tea_perception.sources.zed_frames import camera_transforms, mounted_pose
from tea_perception.sources.zed_sdk import explained, import_sdk, succeeded

_FIRST_OPEN_WAIT_S = 5.0
_RETRY_PAUSE_S = 0.2
# After this many grabs in a row with no frame, we stop waiting for the SDK to recover by itself.
_PATIENCE = 50
_SELF_HEALING = ("CAMERA_REBOOTING", "CORRUPTED_FRAME")


class ZedSource(Source):
    """A camera's iteration never ends: while it is lost, a `BadFrame` comes five times a second.

    Frames carry a pose where the mount file alone leads to the frames that the settings name.
    """

    def __init__(self, settings: Settings, svo: Path | None = None) -> None:
        super().__init__()
        if svo and not svo.is_file():
            raise InputError(f"There is no SVO file '{svo}'; check the path.")
        self.is_live = svo is None
        self.static_transforms = camera_transforms(settings)
        self._sl, self._svo = import_sdk(), svo
        self._settings = self._applied = settings
        self._pose = mounted_pose(settings)
        self._serial = settings.zed_serial
        self._camera: ZedCamera | None = None
        self._closed = self._rebooted = False
        self._last_stamp_ns = self._misses = 0
        camera = self._open(_FIRST_OPEN_WAIT_S)
        self.expected_count = camera.svo_length() if svo else None
        try:
            self._record(camera)
        except InputError:
            self.close()
            raise

    def apply(self, settings: Settings) -> None:
        """Takes the live zed_ settings up before the next grab. Any thread may call this."""
        self._settings = settings

    def __iter__(self) -> Iterator[Frame | BadFrame]:
        return self._live_frames() if self.is_live else self._recorded_frames()

    def close(self) -> None:
        self._closed = True
        self._release()

    def _live_frames(self) -> Iterator[Frame | BadFrame]:
        while not self._closed:
            item = self._next_live()
            self._misses = self._misses + 1 if isinstance(item, BadFrame) else 0
            if self._misses >= _PATIENCE:
                self._release()
            yield item
            if isinstance(item, BadFrame) and item.reason != "corrupt_frame":
                time.sleep(_RETRY_PAUSE_S)

    def _next_live(self) -> Frame | BadFrame:
        try:
            camera = self._camera or self._reopen()
        except InputError as error:
            return BadFrame("camera_lost", str(error))
        status = self._grab(camera)
        if not succeeded(status):
            self._rebooted |= status == "CAMERA_REBOOTING"
            if status not in _SELF_HEALING:
                self._release()
            reason = "corrupt_frame" if status == "CORRUPTED_FRAME" else "camera_lost"
            return BadFrame(reason, explained("The ZED camera gives no frame", status))
        if self._rebooted:  # it has forgotten its exposure
            self._rebooted = False
            self._configure(camera)
        if camera.recording_failed():
            self._notice("Frames are not being recorded; check the free space for zed_record.")
        item = self._retrieve(camera)
        if isinstance(item, Frame):
            if item.stamp_ns == self._last_stamp_ns:
                return BadFrame("stale_frame", "The ZED SDK repeats a frame; check the USB cable.")
            self._last_stamp_ns = item.stamp_ns
        return item

    def _recorded_frames(self) -> Iterator[Frame | BadFrame]:
        if self._camera:
            self._camera.rewind()
        misses = 0
        while camera := self._camera:
            status = self._grab(camera)
            if status == "END_OF_SVOFILE_REACHED":
                return
            misses = 0 if succeeded(status) or status == "CORRUPTED_FRAME" else misses + 1
            if misses >= _PATIENCE:
                self._notice(f"'{self._svo}' is damaged ({status}); its end could not be read.")
                return
            if succeeded(status):
                yield self._retrieve(camera)
            elif misses <= 1:  # further tries may be at the same frame
                yield BadFrame("corrupt_frame", f"A frame of '{self._svo}' is damaged ({status}).")

    def _grab(self, camera: ZedCamera) -> str:
        if self._applied is not self._settings:
            self._configure(camera)
        status = camera.grab()
        self._notice_warning(status)
        return status

    def _retrieve(self, camera: ZedCamera) -> Frame | BadFrame:
        try:
            return replace(camera.frame(), pose=self._pose)
        except BadFrame as fault:
            return fault

    def _open(self, wait_s: float) -> ZedCamera:
        camera = ZedCamera(self._sl, self._settings, self._svo, self._serial, wait_s)
        # After an outage, "the first camera" could be another one, on another mount.
        self._camera, self._serial, self._misses = camera, camera.serial, 0
        self._notice_warning(camera.opening_status)
        if camera.model != "ZED_M":
            self._notice(
                f"The camera is a {camera.model}, and {self._settings.zed_name}_link is placed as "
                "on a ZED Mini; mount it by its optical frame."
            )
        if self.is_live and round(camera.rate_hz) != self._settings.zed_rate_hz:
            self._notice(f"The camera runs at {camera.rate_hz:g} Hz, not at zed_rate_hz.")
        self._configure(camera)
        return camera

    def _reopen(self) -> ZedCamera:
        camera = self._open(wait_s=0)
        try:
            self._record(camera)
        except InputError as error:  # a full disk must not end the shift
            self._notice(str(error))
        return camera

    def _configure(self, camera: ZedCamera) -> None:
        self._applied = settings = self._settings
        camera.filter_depth(settings)
        if self.is_live and (refused := camera.set_picture(settings)):
            self._notice(f"The camera refused to set {', '.join(refused)}.")

    def _record(self, camera: ZedCamera) -> None:
        if self.is_live and self._settings.zed_record:
            wanted = Path(self._settings.zed_record).expanduser()
            path = camera.record(wanted, self._settings.zed_record_codec)
            self._notice(f"Recording to '{path}'.")

    def _release(self) -> None:
        camera, self._camera = self._camera, None
        if camera:
            camera.close()

    def _notice_warning(self, status: str) -> None:
        if succeeded(status) and status != "SUCCESS":
            self._notice(explained("The ZED SDK warns", status))

    def _notice(self, sentence: str) -> None:
        if sentence not in self.notices:
            self.notices.append(sentence)
