"""The CUDA path, as far as it can go without a GPU, and one comparison that needs one."""

import ctypes
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from running import NOTICE as TEXT

from kse_edge import Extractor
from kse_edge.runtime.engine import cuda, packed, sessions
from kse_edge.runtime.engine.ort import onnxruntime

needs_the_cpu_build = pytest.mark.skipif(
    cuda.CUDA_PROVIDER in onnxruntime.get_available_providers(),
    reason="needs the CPU build of onnxruntime",
)
WRAPPED_ERROR = (
    "/src/cuda_call.cc:129 std::conditional_t<THRW, void, onnxruntime::common::Status> "
    "onnxruntime::CudaCall(ERRTYPE, const char*) [with ERRTYPE = cudaError; bool THRW = true] "
    * 4
    + "CUDA failure 2: out of memory ; GPU=0 ; hostname=box ; file=/src/provider.cc ; line=282"
)


@pytest.fixture
def machine(monkeypatch):
    """Stand in for an NVIDIA driver, and for a build of onnxruntime for some version of CUDA."""

    def set_up(driver, build):
        def write_version(reference):
            reference._obj.value = driver
            return 0

        library = SimpleNamespace(
            cuInit=lambda _: 0 if driver else 100, cuDriverGetVersion=write_version
        )
        monkeypatch.setattr(ctypes, "CDLL", lambda name: library)
        providers = [cuda.CUDA_PROVIDER] if build else []
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
        monkeypatch.setattr(onnxruntime, "cuda_version", build, raising=False)
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None, raising=False)
        monkeypatch.setattr(cuda, "_installed_version", lambda name: None)

    return set_up


def test_the_cuda_graphs_agree_with_the_cpu_graphs(monkeypatch):
    """On the CPU provider, so that it holds on any machine."""
    candidates = ["社区食堂开业", "老人用餐打八折", "Lunch is served at eleven."]
    expected = Extractor.load(threads=1).score(TEXT, candidates)
    files = packed.graph_files("int8", "cuda")
    monkeypatch.setattr(packed, "graph_files", lambda precision, device: files)
    actual = Extractor.load(threads=1).score(TEXT, candidates)
    assert 0 < np.abs(actual - expected).max() < 0.1


def test_on_a_gpu_cuda_agrees_with_the_cpu():
    extractor = Extractor.load(provider="auto", novelty_weight=0)
    if extractor.provider != "cuda":
        pytest.skip("needs a GPU")
    texts = [TEXT, TEXT * 40, TEXT[:10]]
    for ours, theirs in zip(
        extractor.extract_many(texts, None, order="document"),
        Extractor.load(novelty_weight=0).extract_many(texts, None, order="document"),
        strict=True,
    ):
        np.testing.assert_allclose([s.score for s in ours], [s.score for s in theirs], atol=0.2)


@pytest.mark.parametrize(
    ("driver", "build", "message"),
    [
        (12040, "", r"not installed.*'\.\[cuda12\]'$"),
        (13000, "", r"not installed.*\[cuda\]" if sys.version_info >= (3, 11) else "cuda12"),
        (0, "13.0", "no NVIDIA GPU or driver"),
        (12040, "13.0", r"driver supports CUDA 12\.4.* needs CUDA 13.* 580 or later.*cuda12"),
        (11080, "12.8", r"driver supports CUDA 11\.8.* needs CUDA 12.* 525 or later\.$"),
    ],
)
def test_explicit_cuda_names_what_is_missing(machine, driver, build, message):
    machine(driver, build)
    with pytest.raises(OSError, match=message) as refusal:
        Extractor.load(provider="cuda", threads=1)
    assert len(str(refusal.value)) < 250


@pytest.mark.parametrize(("driver", "build"), [(12000, "12.8"), (13000, "12.2"), (13010, "13.0")])
def test_a_driver_of_the_same_major_version_or_a_later_one_will_do(machine, driver, build):
    machine(driver, build)
    assert cuda.prepare_cuda() is None


def test_mending_a_hidden_gpu_build_keeps_its_version(machine, monkeypatch):
    machine(13000, "")
    monkeypatch.setattr(cuda, "_installed_version", lambda name: "1.22.0")
    with pytest.raises(OSError, match=r"hides onnxruntime-gpu.*onnxruntime-gpu==1\.22\.0$"):
        Extractor.load(provider="cuda", threads=1)


@needs_the_cpu_build
def test_auto_takes_the_cpu_without_the_gpu_build():
    assert Extractor.load(provider="auto", threads=1).provider == "cpu"


@needs_the_cpu_build
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_that_lands_on_the_cpu_is_refused(monkeypatch):
    monkeypatch.setattr(cuda, "prepare_cuda", lambda: None)
    with pytest.raises(OSError, match="could not start on the GPU"):
        Extractor.load(provider="cuda", threads=1)


@pytest.fixture
def opens_on_the_cpu(monkeypatch):
    def open_session(path, options):
        return sessions._create_session(path, options, "CPUExecutionProvider")

    monkeypatch.setattr(sessions, "_open_on_cuda", open_session)


def test_a_failed_first_run_is_met_while_loading(opens_on_the_cpu, monkeypatch):
    def run_on_device(graph, inputs, run=sessions.Graph.run_on_device):
        if graph._device == "cuda":
            raise RuntimeError(WRAPPED_ERROR)
        return run(graph, inputs)

    monkeypatch.setattr(sessions.Graph, "run_on_device", run_on_device)
    with pytest.raises(OSError, match=r"could not start on the GPU.*out of memory"):
        Extractor.load(provider="cuda", threads=1)
    extractor = Extractor.load(provider="auto", threads=1)
    assert extractor.provider == "cpu"
    assert len(extractor.extract(TEXT)) == 3


def test_only_cuda_has_a_first_run_while_loading(opens_on_the_cpu, monkeypatch):
    runs = []

    def run_on_device(graph, inputs):
        runs.append(inputs["input_ids"].size)
        return dict(zip(graph.output_names, graph._session.run(None, inputs), strict=True))

    monkeypatch.setattr(sessions.Graph, "run_on_device", run_on_device)
    Extractor.load(threads=1)
    assert not runs
    assert Extractor.load(provider="auto", threads=1).provider == "cuda"
    assert len(runs) == 1
    assert runs[0] < 32


@pytest.mark.parametrize(
    ("error", "build", "said"),
    [
        (WRAPPED_ERROR, "12.8", "(CUDA failure 2: out of memory)"),
        ("Non-zero status code. Status Message: cuDNN is absent", "13.0", "(cuDNN is absent)"),
        ("CUDA error 209:no kernel image is available for execution", "13.0", "'.[cuda12]'"),
        ("CUDA error 209:no kernel image is available for execution", "12.8", "which GPUs"),
        ("unheard of " * 100, "13.0", "(unheard of"),
    ],
    ids=["wrapped", "status", "old GPU", "new GPU", "unknown"],
)
def test_a_failure_is_told_briefly(machine, error, build, said):
    machine(13000, build)
    message = str(cuda.load_failure(error))
    assert said in message
    assert len(message) < 400


def test_a_build_that_does_not_name_its_cuda_gets_the_drivers_remedy(machine):
    machine(12040, "")
    assert str(cuda.load_failure("libcudnn is absent")).endswith("'.[cuda12]'")
