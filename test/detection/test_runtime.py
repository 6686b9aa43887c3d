import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest
from support.tiny_models import red_finder

from tea_perception.detection import gpu
from tea_perception.detection.detector import load_detector
from tea_perception.detection.runtime import PROVIDERS
from tea_perception.errors import InputError
from tea_perception.settings import Settings


@pytest.fixture
def load(tmp_path):
    model, cache = red_finder(tmp_path / "m.onnx"), str(tmp_path / "engines")
    return lambda **given: load_detector(Settings(model=model, engine_cache=cache, **given))


@pytest.fixture
def pretend_gpu(monkeypatch):
    """Real CPU sessions and bindings that claim whichever providers are in `working`."""
    machine = SimpleNamespace(working=set(PROVIDERS.values()), asked=[], name="Orin", bound_runs=0)

    class Binding(onnxruntime.IOBinding):
        def bind_output(self, name, device):
            super().bind_output(name, "cpu")

    class Session(onnxruntime.InferenceSession):
        def __init__(self, path, options, providers, **more):
            machine.asked.append(providers)
            names = [each if isinstance(each, str) else each[0] for each in providers]
            self.claimed = [name for name in names if name in machine.working]
            super().__init__(path, options, providers=[PROVIDERS["cpu"]], **more)

        def get_providers(self):
            return self.claimed

        def io_binding(self):
            return Binding(self)

        def run_with_iobinding(self, binding):
            machine.bound_runs += 1
            super().run_with_iobinding(binding)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", PROVIDERS.values)
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None, raising=False)
    monkeypatch.setattr(gpu, "gpu_name", lambda: machine.name)
    monkeypatch.setattr(gpu, "tensorrt_version", lambda: "10.3")
    return machine


@pytest.mark.skipif(gpu.gpu_name() is not None, reason="this machine has a GPU")
class TestWithoutGpu:
    def test_auto_reports_the_cpu_and_prints_nothing(self, load, capfd):
        assert load().provider == "cpu"
        assert capfd.readouterr() == ("", "")

    @pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
    def test_a_named_gpu_provider_refuses_to_start(self, load, provider):
        with pytest.raises(InputError, match=f"provider {provider} cannot start because"):
            load(provider=provider)

    def test_the_runtimes_own_fall_back_to_the_cpu_is_caught(self, load, monkeypatch, capfd):
        monkeypatch.setattr(gpu, "gpu_name", lambda: "a driver with no working device")
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None, raising=False)
        assert load().provider == "cpu"
        with pytest.raises(InputError, match="provider cuda cannot start because"):
            load(provider="cuda")
        assert capfd.readouterr() == ("", "")


def test_auto_takes_the_fastest_provider_that_really_loads(load, pretend_gpu):
    for name, provider in PROVIDERS.items():
        detector = load()
        assert detector.provider == name
        pretend_gpu.working.remove(provider)
    assert list(detector.network.passed_over) == ["tensorrt", "cuda"]


@pytest.mark.parametrize(("method", "refused"), [("refined", "close_ups"), ("mdy7", "mask")])
def test_one_network_left_on_the_cpu_is_reported(
    pretend_gpu, monkeypatch, tmp_path, method, refused
):
    run = onnxruntime.InferenceSession.run_with_iobinding

    def out_of_memory(session, binding):
        if refused in (session.get_inputs()[0].name, session.get_outputs()[0].name):
            raise RuntimeError("out of memory")
        run(session, binding)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run_with_iobinding", out_of_memory)
    detector = load_detector(Settings(method=method, engine_cache=str(tmp_path)))
    assert (detector.network.provider, detector.provider) == ("tensorrt", "cpu")
    assert "out of memory" in detector.worst_placed.passed_over["cuda"]


def test_bound_runs_are_warmed_up_and_follow_each_image(load, pretend_gpu):
    detect = load(provider="cuda")
    assert pretend_gpu.bound_runs > 0
    for rows, left in [(180, 10), (320, 200)]:
        image = np.zeros((rows, 320, 3), np.uint8)
        image[20:60, left : left + 30, 2] = 255
        assert detect(image).boxes_xyxy.tolist() == [[left, 20, left + 30, 60]]


def test_engines_are_kept_apart_by_all_that_makes_them_stale(load, pretend_gpu, monkeypatch):
    def options(**given):
        load(**given)
        return pretend_gpu.asked[-1][0][1]

    first = options()
    assert first["trt_fp16_enable"]
    assert first["trt_profile_min_shapes"] == "image:1x32x32x3"
    assert first["trt_profile_opt_shapes"] == "image:1x192x320x3"
    assert first["trt_profile_max_shapes"] == "image:1x320x320x3"
    assert options() == first
    options(fp16=False)
    options(input_size=640)
    pretend_gpu.name = "RTX"
    options()
    monkeypatch.setattr(gpu, "tensorrt_version", lambda: "10.4")
    options()
    monkeypatch.setattr(onnxruntime, "__version__", "9.9")
    options()
    folder = Path(first["trt_engine_cache_path"])
    assert len(list(folder.parent.iterdir())) == 6
    assert load().sha256[:16] in folder.name


def test_no_runtime_says_which_to_install(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"ONNX Runtime is missing.*Jetson"):
        load()
