"""Puts the double of pyzed in place. For another process, add `DOUBLE_PATH` to PYTHONPATH."""

import importlib
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

DOUBLE_PATH = Path(__file__).parent / "zed_sdk"


@contextmanager
def pyzed_from(folder):
    with mock.patch.object(sys, "path", [str(folder), *sys.path]):
        try:
            yield
        finally:
            for name in ("pyzed", "pyzed.sl"):
                sys.modules.pop(name, None)


@contextmanager
def zed_double(version="5.2.1"):
    """Gives a fresh `pyzed.sl`; steer it through `sl.rig`."""
    with pyzed_from(DOUBLE_PATH), mock.patch.dict("os.environ", ZED_DOUBLE_VERSION=version):
        yield importlib.import_module("pyzed.sl")
