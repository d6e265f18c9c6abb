"""CTranslate2 in int8. Its scoring call cannot reuse the encoder's output."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import ctranslate2
import numpy as np

from kse_edge.runtime.arrays import Floats, Tokens
from kse_edge.runtime.tokens.windows import Window

if TYPE_CHECKING:
    from kse_edge.export.checkpoint import Checkpoint


def convert(checkpoint: "Checkpoint", folder: Path) -> None:
    with tempfile.TemporaryDirectory() as source:
        checkpoint.save(Path(source))
        converter = ctranslate2.converters.TransformersConverter(source)
        converter.convert(str(folder), quantization="int8", force=True)


class Peer:
    def __init__(self, folder: Path, prompt: Tokens, threads: int) -> None:
        self._translator = ctranslate2.Translator(
            str(folder), compute_type="int8", intra_threads=threads
        )
        self._names = json.loads((folder / "shared_vocabulary.json").read_bytes())
        self._prompt = prompt[1:]  # it adds the start token itself

    def log_probs(self, windows: Sequence[Window]) -> list[Floats]:
        return [self._score(*window) for window in windows]

    def _score(self, tokens: Tokens, candidates: list[Tokens]) -> Floats:
        results = self._translator.score_batch(
            [self._spell(tokens)] * len(candidates),
            [self._spell(self._prompt + ids) for ids in candidates],
            max_input_length=0,
        )
        # It also scores an end token, which is no part of a candidate.
        scores = [result.log_probs[len(self._prompt) : -1] for result in results]
        return np.concatenate(scores, dtype=np.float32)

    def _spell(self, ids: Tokens) -> list[str]:
        return [self._names[token] for token in ids]
