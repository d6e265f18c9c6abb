"""Two ways to do less arithmetic, and that each keeps the model's scores."""

import json
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from typer.testing import CliRunner

from kse_edge import Extractor
from kse_edge.export.bundling import export_bundle
from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.export.packed import normaliser
from kse_edge.export.packed.head import sample_size
from kse_edge.export.reference import reference_log_probs
from kse_edge.export.training.commands import train_app
from kse_edge.runtime.engine import packed
from kse_edge.runtime.tokens.windows import Window

ROOT = Path(__file__).parent.parent
TEXT = (ROOT / "examples" / "article.txt").read_text(encoding="utf-8")


def log_probs(folder, window=None):
    checkpoint = load_checkpoint(folder)
    window = window or checkpoint.preparer().prepare(TEXT).windows[0]
    return reference_log_probs(checkpoint.model, checkpoint.template, window)


def edited_t5(folder, version, edit):
    checkpoint = load_checkpoint(tiny.write_t5(folder / "plain", version))
    with torch.no_grad():
        edit(checkpoint.model)
    checkpoint.save(folder / "edited")
    return folder / "edited"


def shrink(start, out, width, texts=(TEXT, TEXT[50:], TEXT[100:])):
    data = out.with_suffix(".jsonl")
    data.write_text("".join(json.dumps({"text": t, "summary": "标题"}) + "\n" for t in texts))
    arguments = ["shrink", data, "--from", start, "--width", width, "--out", out]
    return CliRunner().invoke(train_app, list(map(str, arguments)), catch_exceptions=False)


def double_every_neuron(model):
    for name, weight in model.named_parameters():
        if ".wi" in name:
            weight[32:] = weight[:32]


@pytest.mark.parametrize("version", tiny.T5_VERSIONS)
def test_shrinking_merges_neurons_that_say_the_same(tmp_path, version):
    start = edited_t5(tmp_path, version, double_every_neuron)

    shrink(start, tmp_path / "small", 40)

    assert load_checkpoint(tmp_path / "small").model.config.d_ff == 40
    assert np.abs(log_probs(tmp_path / "small") - log_probs(start)).mean() < 0.03
    export_bundle(tmp_path / "small", tmp_path / "bundle", precision="fp32")
    assert len(Extractor.load(tmp_path / "bundle").extract(TEXT)) == 3


@pytest.mark.parametrize(
    ("width", "texts", "cause"),
    [(64, [TEXT], "between 1 and 63"), (32, ["太短了。"], "256 are needed")],
)
def test_shrinking_refuses_what_cannot_work(tiny_checkpoint, tmp_path, width, texts, cause):
    with pytest.raises(ValueError, match=cause):
        shrink(tiny_checkpoint, tmp_path / "small", width, texts)

    assert not (tmp_path / "small").exists()


def bundle_with_sharpness(folder, monkeypatch, sharpness):
    def sharpen(model):
        model.decoder.final_layer_norm.weight.mul_(sharpness)

    monkeypatch.setattr(normaliser, "SAMPLE_SIZES", (3, 1023))
    checkpoint = edited_t5(folder, "1.0", sharpen)
    monkeypatch.setattr("kse_edge.export.verification.Comparison.fault", lambda *_: None)
    export_bundle(checkpoint, folder / "bundle", precision="int8")
    return checkpoint, folder / "bundle"


@pytest.mark.parametrize("graphs", ["cpu", "cuda"])
def test_a_sample_gives_the_whole_softmax_for_drawn_and_other_tokens(tmp_path, monkeypatch, graphs):
    checkpoint, bundle = bundle_with_sharpness(tmp_path, monkeypatch, 0.3)
    files = packed.graph_files("int8", graphs)
    monkeypatch.setattr(packed, "graph_files", lambda *_: files)
    extractor = Extractor.load(bundle)
    tokens = extractor.preparer.prepare(TEXT).windows[0].tokens
    window = Window(tokens, [list(range(first, first + 20)) for first in range(0, 4000, 400)])

    [ours] = extractor.model.log_probs([window])

    assert sample_size(bundle / "decoder.onnx") == 1023
    assert np.abs(ours - log_probs(checkpoint, window)).max() < 0.1


def test_a_model_with_sharp_peaks_keeps_the_whole_softmax(tmp_path, monkeypatch):
    _, bundle = bundle_with_sharpness(tmp_path, monkeypatch, 5)

    assert sample_size(bundle / "decoder.onnx") is None


def test_a_sample_that_spoils_int8_is_given_up_before_int8_is(tmp_path, monkeypatch):
    monkeypatch.setattr(normaliser, "SAMPLE_SIZES", (3,))
    monkeypatch.setattr(normaliser, "TOLERANCE", np.inf)

    exported = export_bundle(tiny.write_t5(tmp_path / "plain", "1.0"), tmp_path / "bundle")

    assert exported.precision == "int8"
    assert sample_size(tmp_path / "bundle" / "decoder.onnx") is None
