"""A BERT-like encoder, as the neural baselines and the contrastive objective use it."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from kse_edge.export.training.contrastive.encoder import mean_pool
from kse_edge.runtime.arrays import Tokens

MAX_TOKENS = 512


class Bert:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModel.from_pretrained(name).eval()
        # A multilingual table is most of the model, and a small corpus sees little of it.
        self.model.get_input_embeddings().requires_grad_(False)

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return list(self.tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS).input_ids)

    def states(self, inputs: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """The last hidden states, [inputs, length, width], and their mask."""
        ids = self._pad(inputs, self.tokenizer.pad_token_id)
        mask = self._pad([[1] * len(each) for each in inputs], 0)
        return self.model(ids, mask).last_hidden_state, mask

    def embed(self, inputs: Sequence[Tokens]) -> Tensor:
        return mean_pool(*self.states(inputs))

    def _pad(self, rows: Sequence[Tokens], value: int) -> Tensor:
        length = max(map(len, rows))
        padded = [row + [value] * (length - len(row)) for row in rows]
        return torch.tensor(padded, device=self.model.device)
