"""Finding, checking and opening bundles."""

import json
import shutil

import numpy as np
import pytest

from kse_edge import Extractor
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE, names_hub_repository
from kse_edge.runtime.engine import packed

TEXT = "社区食堂下周一开业。六十岁以上的老人用餐打八折。午餐从十一点供应到一点。"


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")


def edit_manifest(bundle, **changes):
    path = bundle / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_the_default_bundle_is_small_and_holds_its_weights_once():
    sizes = sorted(path.stat().st_size for path in DEFAULT_BUNDLE.iterdir())
    assert sum(sizes) < 22_000_000
    assert sum(sizes[:-1]) < 1_500_000


@pytest.mark.full
def test_no_pair_of_int8_weights_can_saturate_without_vnni():
    import onnx

    checked = 0
    for file in packed.graph_files("int8", "cpu"):
        for tensor in onnx.load(DEFAULT_BUNDLE / file).graph.initializer:
            if tensor.data_type == onnx.TensorProto.INT8:
                values = onnx.numpy_helper.to_array(tensor).astype(int)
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


@pytest.fixture
def snapshot(tmp_path):
    """A bundle of symbolic links, as in the hub's cache."""
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshots" / "main"
    blobs.mkdir()
    snapshot.mkdir(parents=True)
    for number, path in enumerate(DEFAULT_BUNDLE.iterdir()):
        shutil.copy(path, blobs / str(number))
        (snapshot / path.name).symlink_to(f"../../blobs/{number}")
    return snapshot


def test_a_bundle_of_symbolic_links_opens(snapshot):
    expected = Extractor.load(threads=1).extract(TEXT)
    assert Extractor.load(snapshot, threads=1).extract(TEXT) == expected


@pytest.mark.full
def test_a_bundle_of_symbolic_links_is_restored(snapshot):
    from kse_edge.export.checkpoint import load_checkpoint

    assert load_checkpoint(snapshot).model.shared.weight.equal(
        load_checkpoint(None).model.shared.weight
    )


def test_a_loaded_extractor_outlives_its_bundle(bundle):
    extractor = Extractor.load(bundle, threads=2)
    shutil.rmtree(bundle)
    assert list(extractor.extract_many([TEXT] * 100)) == [extractor.extract(TEXT)] * 100
