"""An encoder-decoder as a sentence encoder, with its decoder frozen."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from kse_edge.export.packed.t5 import T5_FAMILY
from kse_edge.export.training import packed_t5
from kse_edge.export.training.plan import Pool
from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.engine.packing import pack_windows
from kse_edge.runtime.splitting import split_sentences, unwrap
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.windows import fill_windows


class Seq2SeqEncoder:
    def __init__(self, model: Any, preparer: Preparer, pool: Pool = "encoder-mean") -> None:
        self.model = model
        self._preparer = preparer
        self._pool = pool
        model.requires_grad_(False)
        model.get_encoder().requires_grad_(True)
        # The encoder shares its token embeddings with the decoder, and often with the output head.
        model.get_decoder().requires_grad_(False)
        model.get_output_embeddings().requires_grad_(False)

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """The first window of each text, as the runtime prompts it."""
        return [self._first_window(text) for text in texts]

    def embed(self, inputs: Sequence[Tokens]) -> Tensor:
        input_ids, padding_bias = (
            torch.from_numpy(array).to(self.model.device) for array in pack_windows(inputs)
        )
        mask = (padding_bias[:, 0, 0] == 0).long()
        if self.model.config.model_type in T5_FAMILY:
            states = packed_t5.encode(self.model.encoder, input_ids, padding_bias)
        else:
            states = self.model.get_encoder()(input_ids, mask).last_hidden_state
        if self._pool == "decoder-first":
            return self._first_decoder_state(states, mask)
        return mean_pool(states, mask)

    def check_readable(self, texts: Sequence[str]) -> None:
        """Judges the texts together, so that one in another language cannot end a run."""
        tokenizer = self._preparer.tokenizer
        tokenizer.check_readable(texts, tokenizer.encode(texts))

    def _first_window(self, text: str) -> Tokens:
        preparer = self._preparer
        sentences = [unwrap(text[start:end]) for start, end, _ in split_sentences(text)]
        tokens = preparer.tokenizer.encode(sentences)
        return fill_windows(tokens, preparer.template, preparer.settings)[0][0]

    def _first_decoder_state(self, states: Tensor, mask: Tensor) -> Tensor:
        start = mask.new_full((len(mask), 1), self._preparer.template.decoder_prefix[0])
        output = self.model.get_decoder().eval()(
            start,
            encoder_hidden_states=states.float(),
            encoder_attention_mask=mask,
            use_cache=False,
        )
        first: Tensor = output.last_hidden_state[:, 0]
        return first


def mean_pool(states: Tensor, mask: Tensor) -> Tensor:
    """`states` is [texts, length, width], and `mask` is 0 at padding and 1 elsewhere."""
    return (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
