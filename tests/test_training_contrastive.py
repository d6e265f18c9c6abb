"""Contrastive training: its positives, its vectors and the frozen decoder."""

from random import Random

import numpy as np
import onnxruntime
import pytest
import stand_ins
import tiny
import torch
from typer.testing import CliRunner

from kse_edge.cli import app
from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.export.training.contrastive import objective
from kse_edge.export.training.contrastive.encoder import Seq2SeqEncoder
from kse_edge.export.training.contrastive.objective import ContrastiveObjective
from kse_edge.export.training.contrastive.positives import (
    headline_positive,
    repeated_words,
    usable_sources,
)
from kse_edge.export.training.data import Dataset, Source
from kse_edge.export.training.loop import train
from kse_edge.export.training.plan import Plan
from kse_edge.runtime.engine.packed import graph_files
from kse_edge.runtime.engine.packing import pack_candidates, pack_windows
from kse_edge.runtime.records.pairs import Pair

PAIRS = [
    Pair(f"it rained on day {day}, the river rose, a road shut, and we stayed in.", f"rain {day}")
    for day in range(8)
]
WRITERS = {
    "tied": lambda folder: tiny.write_t5(folder, "1.0"),
    "untied": tiny.write_t5,
    "bart": stand_ins.bart,
}


def draws(positive, pair):
    return {positive(pair, Random(seed)) for seed in range(50)}


def test_a_headline_positive_lacks_one_clause_and_keeps_the_punctuation():
    assert draws(headline_positive, Pair("下雨了，河涨了。路断了；车停了。", "暴雨")) == {
        "暴雨。河涨了。路断了；车停了。",
        "暴雨。下雨了，路断了；车停了。",
        "暴雨。下雨了，河涨了。车停了。",
        "暴雨。下雨了，河涨了。路断了；",
    }


def test_repeated_words_repeats_whole_words():
    assert draws(repeated_words, Pair("雨，rain", "")) == {
        "雨，rain",
        "雨雨，rain",
        "雨，rain rain",
        "雨雨，rain rain",
    }


def test_texts_of_three_clauses_are_skipped(capsys):
    short, late = Pair("一，二，三。", "短"), Pair("长" * 210 + "，二，三，四。", "长")
    assert usable_sources([Source([short, late], 2)]) == [Source([late], 2)]
    assert "Skipped 1 " in capsys.readouterr().err


@pytest.mark.parametrize("pool", ["encoder-mean", "decoder-first"])
def test_vectors_are_those_of_transformers_whatever_the_padding(pool, tiny_checkpoint):
    checkpoint = load_checkpoint(tiny_checkpoint)
    encoder = Seq2SeqEncoder(checkpoint.model, checkpoint.preparer(), pool)
    inputs = encoder.tokenize(["下雨了。", PAIRS[0].text])
    assert inputs[0] == checkpoint.preparer().prepare("下雨了。").windows[0].tokens
    output = checkpoint.model(
        torch.tensor(inputs[:1]), decoder_input_ids=torch.tensor([[0]]), output_hidden_states=True
    )
    expected = {
        "encoder-mean": output.encoder_last_hidden_state[0].mean(0),
        "decoder-first": output.decoder_hidden_states[-1][0, 0],
    }
    torch.testing.assert_close(encoder.embed(inputs)[0], expected[pool], atol=1e-4, rtol=1e-4)


def test_recomputing_activations_gives_the_same_gradients(tiny_checkpoint, monkeypatch):
    checkpoint = load_checkpoint(tiny_checkpoint)
    encoder = Seq2SeqEncoder(checkpoint.model.train(), checkpoint.preparer())
    trained = [each for each in checkpoint.model.parameters() if each.requires_grad]
    gradients = []
    for limit in (0, 10**9):
        monkeypatch.setattr(objective, "MAX_KEPT_TOKENS", limit)
        torch.manual_seed(0)
        [loss] = ContrastiveObjective(encoder, "simcse").losses(PAIRS, Random(0))
        gradients.append(torch.autograd.grad(loss, trained))
    torch.testing.assert_close(*gradients)


def train_and_save(source, out, pool):
    checkpoint = load_checkpoint(source)
    encoder = Seq2SeqEncoder(checkpoint.model, checkpoint.preparer(), pool)
    data = Dataset.split([Source(PAIRS)], lambda pair: pair.text)
    train(ContrastiveObjective(encoder), data, Plan(0.01, batch_size=6, steps=2, device="cpu"))
    checkpoint.save(out)


@pytest.mark.parametrize("pool", ["encoder-mean", "decoder-first"])
@pytest.mark.parametrize("kind", WRITERS)
def test_the_encoder_changes_and_the_decoder_does_not(kind, pool, tmp_path):
    (tmp_path / "before").mkdir()
    WRITERS[kind](tmp_path / "before")
    train_and_save(tmp_path / "before", tmp_path / "after", pool)
    before, after = (load_checkpoint(tmp_path / name).model for name in ("before", "after"))
    ids = torch.tensor([[40, 41, 42]])
    states = [model.get_encoder()(ids) for model in (before, after)]
    assert not torch.allclose(states[0].last_hidden_state, states[1].last_hidden_state)
    logits = [
        model(encoder_outputs=states[0], decoder_input_ids=ids).logits for model in (before, after)
    ]
    assert torch.equal(*logits)


def test_the_exported_decoder_is_unchanged_too(tmp_path):
    train_and_save(WRITERS["tied"](tmp_path / "before"), tmp_path / "after", "encoder-mean")
    graphs = []
    for name in ("before", "after"):
        bundle = tmp_path / f"{name}-bundle"
        arguments = ["export", str(tmp_path / name), str(bundle), "--precision", "fp32"]
        CliRunner().invoke(app, arguments, catch_exceptions=False)
        files = graph_files("fp32", "cpu")
        graphs.append([onnxruntime.InferenceSession(bundle / file) for file in files])
    window = pack_windows([[40, 41, 42]])._asdict()
    encoder = graphs[0][0]
    # The keys and values that the encoder graph returns come from the decoder's own weights.
    names = [output.name for output in encoder.get_outputs()]
    inputs = dict(zip(names, encoder.run(None, window), strict=True))
    inputs |= pack_candidates([0], [[[43, 44]]])._asdict()
    inputs["padding_bias"] = window["padding_bias"]
    np.testing.assert_array_equal(*(decoder.run(None, inputs) for _, decoder in graphs))
