"""Finding, checking and opening bundles, and choosing where they run."""

import json
import os
import shutil

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from kse_edge import Extractor
from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE, names_hub_repository
from kse_edge.runtime.engine import cuda, packed
from kse_edge.runtime.engine.cpus import usable_cores
from kse_edge.runtime.engine.ort import onnxruntime

TEXT = "社区食堂下周一开业。六十岁以上的老人用餐打八折。午餐从十一点供应到一点。"
HAS_CUDA_BUILD = cuda.CUDA_PROVIDER in onnxruntime.get_available_providers()


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")


def edit_manifest(bundle, **changes):
    path = bundle / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_the_default_bundle_is_small_and_holds_its_weights_once():
    sizes = sorted(path.stat().st_size for path in DEFAULT_BUNDLE.iterdir())
    assert sum(sizes) < 32_000_000
    assert sum(sizes[:-1]) < 1_500_000


def test_no_pair_of_int8_weights_can_saturate_without_vnni():
    checked = 0
    for file in packed.graph_files("int8", "cpu"):
        for tensor in onnx.load(DEFAULT_BUNDLE / file).graph.initializer:
            if tensor.data_type == onnx.TensorProto.INT8:
                values = numpy_helper.to_array(tensor).astype(int)
                by_input = values.T if tensor.name.startswith("shared") else values
                assert 255 * np.abs(by_input[::2] + by_input[1::2]).max() < 2**15
                checked += 1
    assert checked > 50


def test_a_flipped_byte_in_the_weights_is_noticed(bundle):
    weights = bytearray((bundle / "weights.bin").read_bytes())
    weights[len(weights) // 2] ^= 1
    (bundle / "weights.bin").write_bytes(weights)
    with pytest.raises(ValueError, match=r"damaged: weights\.bin does not match"):
        Extractor.load(bundle)


@pytest.mark.parametrize("name", ["decoder.onnx", "tokenizer.json"])
def test_a_missing_file_is_named(bundle, name):
    (bundle / name).unlink()
    with pytest.raises(ValueError, match=f"damaged: {name} is missing"):
        Extractor.load(bundle)


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\xff\x00", b'{"format_version": 1}'])
def test_a_broken_manifest_is_damage(bundle, content):
    (bundle / "manifest.json").write_bytes(content)
    with pytest.raises(ValueError, match="damaged"):
        Extractor.load(bundle)


def test_a_newer_bundle_asks_for_an_upgrade(bundle):
    edit_manifest(bundle, format_version=3, novelty=True)
    with pytest.raises(ValueError, match=r"version 3.*Upgrade"):
        Extractor.load(bundle)


def test_a_folder_that_is_no_bundle(tmp_path):
    with pytest.raises(ValueError, match="kse-edge export"):
        Extractor.load(tmp_path)
    with pytest.raises(FileNotFoundError, match="no bundle folder"):
        Extractor.load(tmp_path / "absent")


def test_a_mistyped_path_is_not_a_hub_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bundles").mkdir()
    assert names_hub_repository("owner/model")
    assert not any(map(names_hub_repository, ["bundles/typo", "./a/b", "/a/b", "a/b/c", "a"]))


def test_a_bundle_of_symbolic_links_opens_as_in_the_hub_cache(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots" / "main"
    blobs.mkdir()
    snapshot.mkdir(parents=True)
    for number, path in enumerate(DEFAULT_BUNDLE.iterdir()):
        shutil.copy(path, blobs / str(number))
        (snapshot / path.name).symlink_to(f"../../blobs/{number}")
    expected = Extractor.load(threads=1).extract(TEXT)
    assert Extractor.load(snapshot, threads=1).extract(TEXT) == expected
    assert load_checkpoint(snapshot).model.shared.weight.equal(
        load_checkpoint(None).model.shared.weight
    )


def test_a_loaded_extractor_outlives_its_bundle(bundle):
    extractor = Extractor.load(bundle, threads=2)
    shutil.rmtree(bundle)
    assert list(extractor.extract_many([TEXT] * 100)) == [extractor.extract(TEXT)] * 100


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


@pytest.mark.skipif(HAS_CUDA_BUILD, reason="needs the CPU build of onnxruntime")
def test_explicit_cuda_never_falls_back(monkeypatch):
    assert Extractor.load(provider="auto").provider == "cpu"
    monkeypatch.setattr(cuda, "_is_installed", lambda name: False)
    with pytest.raises(OSError, match="onnxruntime-gpu is not installed"):
        Extractor.load(provider="cuda")
    monkeypatch.setattr(cuda, "_is_installed", lambda name: True)
    with pytest.raises(OSError, match=r"hides onnxruntime-gpu.*--force-reinstall"):
        Extractor.load(provider="cuda")


@pytest.mark.skipif(HAS_CUDA_BUILD, reason="needs the CPU build of onnxruntime")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_that_lands_on_the_cpu_is_refused(monkeypatch):
    monkeypatch.setattr(cuda, "prepare_cuda", lambda: None)
    with pytest.raises(OSError, match="could not start on the GPU"):
        Extractor.load(provider="cuda")


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        ("3:cpu:/docker/a", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 16),
    ],
)
def test_default_threads_respect_a_quota(groups, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == expected
