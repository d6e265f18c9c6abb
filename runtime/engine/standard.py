"""Run optimum's graphs, with the log-softmax gather in numpy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kse_edge.runtime.arrays import Floats, Tokens
from kse_edge.runtime.bundle.manifest import Manifest
from kse_edge.runtime.engine.packing import pad
from kse_edge.runtime.engine.sessions import Device, Graph
from kse_edge.runtime.tokens.windows import Window

ENCODER_FILE = "encoder_model.onnx"
DECODER_FILE = "decoder_model.onnx"

# Bounds one decoder run at 64 MB of logits.
_MAX_LOGITS = 16_000_000
# The decoder projects the encoder's output again for each candidate in a run.
_MAX_CANDIDATES = 16


class StandardModel:
    def __init__(self, folder: Path, manifest: Manifest, device: Device, threads: int) -> None:
        self._encoder = Graph(folder / ENCODER_FILE, device, threads)
        self._decoder = Graph(folder / DECODER_FILE, device, threads)
        self._device = device
        self._prompt = manifest.template.decoder_prefix
        rows = len(self._prompt) + manifest.settings.candidate_tokens
        fitting = _MAX_LOGITS // (rows * manifest.vocabulary_size)
        self._chunk = min(max(fitting, 1), _MAX_CANDIDATES)

    def log_probs(self, windows: Sequence[Window]) -> list[Floats]:
        return [self._score_window(window) for window in windows]

    def _score_window(self, window: Window) -> Floats:
        # Repeating the encoder's output for a batch would take it off a GPU, so there
        # candidates go one at a time.
        chunk = self._chunk if self._device == "cpu" else 1
        input_ids = pad([window.tokens])
        inputs = {"input_ids": input_ids, "attention_mask": np.ones_like(input_ids)}
        state = self._encoder.run_on_device(inputs)["last_hidden_state"]
        log_probs = []
        for first in range(0, len(window.candidates), chunk):
            candidates = window.candidates[first : first + chunk]
            logits = self._decode(state, len(window.tokens), candidates)
            for rows, tokens in zip(logits[:, len(self._prompt) - 1 :], candidates, strict=True):
                log_probs.append(_gather_log_softmax(rows[: len(tokens)], tokens))
        return np.concatenate(log_probs)

    def _decode(self, state: Any, length: int, candidates: Sequence[Tokens]) -> Floats:
        count = len(candidates)
        inputs = {
            "input_ids": pad([self._prompt + tokens[:-1] for tokens in candidates]),
            "encoder_hidden_states": state.numpy().repeat(count, axis=0) if count > 1 else state,
            "encoder_attention_mask": np.ones((count, length), np.int64),
        }
        return self._decoder.run({name: inputs[name] for name in self._decoder.input_names})


def _gather_log_softmax(logits: Floats, tokens: Tokens) -> Floats:
    """`logits` is [tokens, vocabulary], and is overwritten."""
    logits -= logits.max(axis=1, keepdims=True)
    picked = logits[np.arange(len(tokens)), tokens]
    log_probs: Floats = picked - np.log(np.exp(logits, out=logits).sum(axis=1))
    return log_probs
