"""A source in a process of its own, for ZED SDK 4, whose `grab` stalls every Python thread."""

import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import fields
from typing import Any

import numpy as np

from tea_perception.batch import Array
from tea_perception.errors import BadFrame, InputError
from tea_perception.frame import Frame
from tea_perception.inputs import open_source
from tea_perception.settings import Settings
from tea_perception.sources.source import Source

_LARGEST_IMAGE_BYTES = 2208 * 1242 * 4
_EXIT_WAIT_S = 3.0


class SourceProcess(Source):
    """Images cross in shared memory. The child writes only when asked, so none is torn."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        # A forked copy of a process that runs DDS and CUDA is unusable.
        context = multiprocessing.get_context("spawn")
        self._buffers = [context.RawArray("B", _LARGEST_IMAGE_BYTES) for _ in range(2)]
        self._pipe, far_end = context.Pipe()
        self._settings: Settings | None = None
        self._child = context.Process(target=_serve, args=(settings, far_end, self._buffers))
        self._child.start()
        far_end.close()
        try:
            self.is_live = self._receive()
        except InputError:
            self.close()
            raise

    def apply(self, settings: Settings) -> None:
        self._settings = settings

    def __iter__(self) -> Iterator[Frame | BadFrame]:
        from_start = True
        while True:
            settings, self._settings = self._settings, None
            with suppress(OSError):  # `_receive` reports a child that is gone
                self._pipe.send((from_start, settings))
            from_start, reply = False, self._receive()
            if reply is None:
                return
            if isinstance(reply, tuple):
                yield BadFrame(*reply)
                continue
            for name, buffer in zip(("color", "depth"), self._buffers, strict=True):
                reply[name] = _view(buffer, *reply[name]).copy()
            yield Frame(**reply)

    def close(self) -> None:
        self._pipe.close()
        self._child.join(_EXIT_WAIT_S)
        self._child.kill()

    def _receive(self) -> Any:
        try:
            reply, self.notices[:] = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise InputError(
                "The ZED SDK's process has crashed; run ZED_Diagnostic, and start again."
            ) from error
        if isinstance(reply, InputError):
            raise reply
        return reply


def _view(buffer: Any, shape: tuple[int, ...], dtype: Any) -> Array:
    return np.ndarray(shape, dtype, buffer)


def _serve(settings: Settings, pipe: Any, buffers: list[Any]) -> None:
    # The parent ends this process by closing the pipe, which lets the camera close in order.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):
        try:
            with closing(open_source(settings)) as source:
                pipe.send((source.is_live, source.notices))
                _answer(source, pipe, buffers)
        except InputError as error:
            pipe.send((InputError(str(error)), []))


def _answer(source: Any, pipe: Any, buffers: list[Any]) -> None:
    while True:
        from_start, settings = pipe.recv()
        if settings:
            source.apply(settings)
        if from_start:
            items = iter(source)
        reply = item = next(items, None)
        if isinstance(item, BadFrame):
            reply = item.reason, str(item)
        elif isinstance(item, Frame):
            reply = {field.name: getattr(item, field.name) for field in fields(item)}
            for name, buffer in zip(("color", "depth"), buffers, strict=True):
                image, reply[name] = reply[name], (reply[name].shape, reply[name].dtype)
                _view(buffer, *reply[name])[:] = image
        pipe.send((reply, source.notices))
