"""Score a window's candidates as one padded batch, with the encoder run once."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from transformers.modeling_outputs import BaseModelOutput

from kse_edge.runtime.arrays import Floats, Tokens
from kse_edge.runtime.engine.packing import pad
from kse_edge.runtime.tokens.windows import Window


class PaddedPeer:
    """`model` is a transformers model, or optimum's stand-in for one."""

    def __init__(self, model: Any, prompt: Tokens, threads: int) -> None:
        self._model, self._prompt, self._threads = model, prompt, threads

    @torch.inference_mode()
    def log_probs(self, windows: Sequence[Window]) -> list[Floats]:
        return [self._score(*window) for window in windows]

    def _score(self, tokens: Tokens, candidates: list[Tokens]) -> Floats:
        torch.set_num_threads(self._torch_threads(candidates))
        input_ids = self._tensor([tokens])
        mask = torch.ones_like(input_ids)
        state = self._model.get_encoder()(input_ids=input_ids, attention_mask=mask)[0]
        count = len(candidates)
        # The decoder is causal, so padding at the end needs no mask.
        logits = self._model(
            encoder_outputs=BaseModelOutput(state.expand(count, -1, -1)),
            attention_mask=mask.expand(count, -1),
            decoder_input_ids=self._tensor([self._prompt + ids[:-1] for ids in candidates]),
            use_cache=False,
        ).logits
        real = self._tensor([[1] * len(ids) for ids in candidates]).bool()
        rows = logits[:, len(self._prompt) - 1 :][real]
        losses = cross_entropy(rows, self._tensor(candidates)[real], reduction="none")
        return (-losses).cpu().numpy()

    def _torch_threads(self, candidates: list[Tokens]) -> int:
        return self._threads

    def _tensor(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        return torch.from_numpy(pad(sequences)).to(self._model.device)
