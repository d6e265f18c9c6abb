"""A new T5 of the default model's kind."""

from dataclasses import dataclass
from random import Random

import torch
from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

from kse_edge.export.checkpoint import Checkpoint
from kse_edge.export.prompts import build_template
from kse_edge.runtime.bundle.settings import Settings

HEAD_SIZE = 64


@dataclass(frozen=True)
class Size:
    width: int
    encoder_layers: int
    decoder_layers: int

    def __post_init__(self) -> None:
        if self.width <= 0 or self.width % HEAD_SIZE:
            raise ValueError(f"The width must be a multiple of {HEAD_SIZE}, not {self.width}.")
        if min(self.encoder_layers, self.decoder_layers) < 1:
            raise ValueError("The encoder and the decoder need at least one layer each.")

    @property
    def feed_forward(self) -> int:
        """A gated layer of 8/3 the width has as many weights as a plain one of 4 times."""
        return HEAD_SIZE * round(self.width * 8 / 3 / HEAD_SIZE)


def new_checkpoint(tokenizer: PreTrainedTokenizerFast, size: Size, seed: int) -> Checkpoint:
    config = T5Config(
        vocab_size=len(tokenizer),
        d_model=size.width,
        d_kv=HEAD_SIZE,
        d_ff=size.feed_forward,
        num_heads=size.width // HEAD_SIZE,
        num_layers=size.encoder_layers,
        num_decoder_layers=size.decoder_layers,
        feed_forward_proj="gated-gelu",
        decoder_start_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(Random(seed).getrandbits(63))
    model, settings = T5ForConditionalGeneration(config), Settings()
    return Checkpoint(model, tokenizer, settings, build_template(config, tokenizer, settings))
