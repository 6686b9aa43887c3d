"""What NVIDIA software this machine has, found without starting ONNX Runtime's GPU providers.

Those fill the terminal with errors when their libraries are absent.
"""

import ctypes
from contextlib import suppress
from importlib import import_module


def gpu_name() -> str | None:
    """The first CUDA device, or None without a driver or a device."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    failed = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
    )
    return None if failed else name.value.decode()


def tensorrt_version() -> str | None:
    # Importing it also loads the libraries of a TensorRT that pip installed.
    with suppress(ImportError, OSError):
        return str(import_module("tensorrt").__version__)
    for library in ("libnvinfer.so.10", "libnvinfer.so.8"):
        with suppress(OSError):
            return str(ctypes.CDLL(library).getInferLibVersion())
    return None
