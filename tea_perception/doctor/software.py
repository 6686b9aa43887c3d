"""Checks of the installed libraries, the model and where it runs."""

import sys
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path

from tea_perception.doctor.check import Check
from tea_perception.errors import InputError
from tea_perception.settings import Settings

# Each family's packages write into one folder, and pip does not object.
_RUNTIMES = ("onnxruntime", "onnxruntime-gpu", "onnxruntime-openvino", "onnxruntime-rocm")
_OPENCVS = tuple(f"opencv-{a}python{b}" for a in ("", "contrib-") for b in ("", "-headless"))


def check_libraries() -> Iterator[Check]:
    python = ".".join(map(str, sys.version_info[:3]))
    yield Check("python", "ok", f"{python} at {sys.executable}, NumPy {metadata.version('numpy')}")
    yield _check_library("onnxruntime", "onnxruntime", _RUNTIMES)
    yield _check_library("opencv", "cv2", _OPENCVS)


def check_model(settings: Settings) -> Iterator[Check]:
    from tea_perception.detection import gpu
    from tea_perception.detection.detector import load_detector
    from tea_perception.picking.lifter import reload_lifter

    try:
        detector = load_detector(settings.model_copy(update={"provider": "cpu"}))
        reload_lifter(settings)
    except InputError as error:
        yield Check("model", "fail", str(error))
        yield Check("provider", "skip", "There is no model to run.")
        return
    info = detector.info
    described = f"{info.network}, {info.input_size} px, sha256 {detector.sha256[:12]}"
    yield Check("model", "ok", f"{detector.model_path} ({described})")
    try:
        detector = load_detector(settings)
    except InputError as error:
        yield Check("provider", "fail", str(error))
        return
    obstacles = detector.worst_placed.passed_over
    if detector.provider == "cpu" and obstacles and (idle_gpu := gpu.gpu_name()):
        sentence = (
            f"The model runs on the CPU, not on the {idle_gpu}, because {obstacles['cuda']}; "
            "install onnxruntime-gpu with its CUDA libraries (docs/install.md)."
        )
        yield Check("provider", "warn", sentence)
    else:
        why = "".join(f" (not {name}: {obstacle})" for name, obstacle in obstacles.items())
        yield Check("provider", "ok", detector.provider + why)


def installed_among(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if any(True for _ in metadata.distributions(name=name))]


def _check_library(name: str, module_name: str, family: tuple[str, ...]) -> Check:
    if len(packages := installed_among(family)) > 1:
        sentence = (
            f"{' and '.join(packages)} overwrite each other; run `pip uninstall "
            f"{' '.join(packages)}`, then install one."
        )
        return Check(name, "fail", sentence)
    try:
        module = import_module(module_name)
        return Check(name, "ok", f"{module.__version__} in {Path(str(module.__file__)).parent}")
    except (ImportError, AttributeError) as error:
        cause = str(error).strip().partition("\n")[0]
        sentence = f"It does not load ({cause}); install a build for this NumPy (docs/install.md)."
        return Check(name, "fail", sentence)
