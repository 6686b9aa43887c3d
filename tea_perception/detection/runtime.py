"""The one wrapper of ONNX Runtime: it loads a model, chooses the provider and runs it."""

import hashlib
import io
import os
import re
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from tea_perception.batch import Array
from tea_perception.detection import gpu
from tea_perception.errors import InputError
from tea_perception.settings.detection import DetectionSettings

PROVIDERS = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
_MAX_MODEL_BYTES = 2**31  # the most that one ONNX file can hold
_ONLY_FATAL_LOGS = 4
Shape = tuple[int, ...]


def import_runtime() -> Any:
    try:
        runtime = import_module("onnxruntime")
        runtime.get_available_providers()  # uninstalling one of two builds leaves an empty folder
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"ONNX Runtime is missing or broken ({_first_line(error)}); install NVIDIA's "
            "onnxruntime-gpu on a Jetson (docs/install.md), or else `pip install onnxruntime`."
        ) from error
    return runtime


class Network:
    """A model with one input. It opens on the CPU to be inspected; `start` then places it.

    `provider` is where it really runs, and `passed_over` says why not on a faster one.
    `graph` is a network that the file at `path` carries beside its own.
    """

    def __init__(self, path: Path, settings: DetectionSettings, graph: bytes | None = None) -> None:
        self.path = path
        self._source = str(path) if graph is None else graph
        self.passed_over: dict[str, str] = {}
        self._settings = settings
        self._runtime = import_runtime()
        self.sha256 = _digest(path) if graph is None else hashlib.sha256(graph).hexdigest()
        try:
            self._session = self._open([PROVIDERS["cpu"]])
        except Exception as error:  # ONNX Runtime's own exceptions share no narrower base
            raise _unloadable(path, error, self._runtime.__version__) from error
        self._binding: Any = None
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.inputs = self._session.get_inputs()
        self.outputs = self._session.get_outputs()

    @property
    def provider(self) -> str:
        in_use = self._session.get_providers()[0]
        return next(name for name in PROVIDERS if PROVIDERS[name] == in_use)

    def start(self, example: Array, smallest: Shape, largest: Shape) -> list[Array]:
        """Moves to the wanted provider and warms up on `example`, whose outputs it returns.

        Later inputs must lie between the two shapes, or TensorRT stops to build a new engine.
        """
        wanted = self._settings.provider
        for name in ("tensorrt", "cuda"):
            if wanted not in ("auto", name):
                continue
            obstacle = self._missing_for(name) or self._move_to(name, example, smallest, largest)
            if not obstacle:
                break
            if wanted == name:
                raise InputError(
                    f"The provider {name} cannot start because {obstacle}; mend that "
                    "(docs/install.md), or set provider to auto or cpu."
                )
            self.passed_over[name] = obstacle
        try:
            return self.run(example)
        except Exception as error:
            raise InputError(
                f"The model '{self.path}' fails on an input of shape {example.shape} "
                f"({_first_line(error)}); export it again."
            ) from error

    def run(self, tensor: Array) -> list[Array]:
        """Not for two threads at once. Every output is the caller's own array."""
        if self._binding is None:
            return list(self._session.run(None, {self.inputs[0].name: tensor}))
        return self._run_bound(self._session, self._binding, tensor)

    def _run_bound(self, session: Any, binding: Any, tensor: Array) -> list[Array]:
        binding.bind_cpu_input(self.inputs[0].name, tensor)
        # A bound output keeps its last shape, which the next image may not share.
        binding.clear_binding_outputs()
        for output in self.outputs:
            binding.bind_output(output.name, "cuda")
        session.run_with_iobinding(binding)
        return list(binding.copy_outputs_to_cpu())

    def _missing_for(self, name: str) -> str | None:
        if PROVIDERS[name] not in self._runtime.get_available_providers():
            return "this build of ONNX Runtime lacks it"
        if gpu.gpu_name() is None:
            return "there is no NVIDIA GPU with a working driver"
        if name == "tensorrt" and gpu.tensorrt_version() is None:
            return "TensorRT is not installed"
        return None

    def _move_to(self, name: str, example: Array, smallest: Shape, largest: Shape) -> str | None:
        """Returns what stood in the way, if anything did."""
        providers: list[Any] = [PROVIDERS["cuda"], PROVIDERS["cpu"]]
        try:
            if name == "tensorrt":
                options = self._tensorrt_options(smallest, example.shape, largest)
                providers.insert(0, (PROVIDERS[name], options))
            with redirect_stdout(io.StringIO()):  # it prints its failures, and we report them
                if hasattr(self._runtime, "preload_dlls"):
                    self._runtime.preload_dlls()
                session = self._open(providers)
            if session.get_providers()[0] != PROVIDERS[name]:
                return "ONNX Runtime could not load its CUDA, cuDNN or TensorRT libraries"
            binding = session.io_binding()
            self._run_bound(session, binding, example)
        except Exception as error:
            return f"it failed ({_first_line(error)})"
        self._session, self._binding = session, binding
        return None

    def _tensorrt_options(self, smallest: Shape, usual: Shape, largest: Shape) -> dict[str, Any]:
        shapes = {"min": smallest, "opt": usual, "max": largest}
        sizes = {bound: "x".join(map(str, shape)) for bound, shape in shapes.items()}
        # ONNX Runtime would load an engine that was built for another GPU or version.
        key = (
            f"{self.sha256[:16]}-{'fp16' if self._settings.fp16 else 'fp32'}-{sizes['max']}-"
            f"ort{self._runtime.__version__}-trt{gpu.tensorrt_version()}-{gpu.gpu_name()}"
        )
        folder = _engine_cache(self._settings) / re.sub(r"[^\w.-]", "_", key)
        folder.mkdir(parents=True, exist_ok=True)
        options = {
            "trt_fp16_enable": self._settings.fp16,
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(folder),
            "trt_timing_cache_enable": True,
            "trt_timing_cache_path": str(folder),
        }
        if not all(isinstance(size, int) for size in self.inputs[0].shape):
            for bound, size in sizes.items():
                options[f"trt_profile_{bound}_shapes"] = f"{self.inputs[0].name}:{size}"
        return options

    def _open(self, providers: list[Any]) -> Any:
        self._runtime.set_default_logger_severity(_ONLY_FATAL_LOGS)
        options = self._runtime.SessionOptions()
        options.log_severity_level = _ONLY_FATAL_LOGS
        options.intra_op_num_threads = self._settings.threads or min(_usable_cores(), 4)
        # Idle threads that spin would starve picking and the camera driver.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = self._runtime.InferenceSession(
            self._source, options, providers=providers, enable_fallback=0
        )
        session.disable_fallback()
        return session


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _engine_cache(settings: DetectionSettings) -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(settings.engine_cache or f"{caches}/tea_perception/engines").expanduser()


def _digest(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_MODEL_BYTES:
            raise InputError(f"'{path}' is over 2 GB, so it is no ONNX model; check the path.")
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError as error:
        raise InputError(
            f"Cannot read the model '{path}' ({error.strerror}); give the path of an ONNX file."
        ) from error


def _unloadable(path: Path, error: Exception, runtime_version: str) -> InputError:
    if path.suffix in (".pt", ".pth"):
        return InputError(f"'{path}' is a PyTorch checkpoint; give its ONNX export instead.")
    if re.search(r"IR version|[Oo]pset \d+|NOT_IMPLEMENTED", str(error)):
        return InputError(
            f"The model '{path}' is too new for ONNX Runtime {runtime_version}; upgrade that, or "
            "export the model with a lower opset."
        )
    return InputError(f"'{path}' is not a whole ONNX model; copy or export it again.")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".")
