"""Pre-training: fill masked spans and, one step in five, write the headline."""

from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random

from torch import Tensor

from kse_edge.export.checkpoint import Checkpoint
from kse_edge.export.training.hardware import length_buckets
from kse_edge.export.training.loop import Metrics
from kse_edge.export.training.packed_t5 import token_log_probs
from kse_edge.export.training.pretrain.corruption import CHUNK_TOKENS, corrupt
from kse_edge.export.training.pretrain.tokenizer import FIXED_TOKENS, SENTINELS
from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.tokens.windows import Window

HEADLINE_SHARE = 0.2
# A longer text gives a random stretch of this length, so that it cannot take over a step.
TEXT_TOKENS = 4 * CHUNK_TOKENS


class PretrainObjective:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model = checkpoint.model
        self._preparer = checkpoint.preparer()
        self._prompt = checkpoint.template.decoder_prefix
        self._end = checkpoint.template.separator
        self._sentinels = [FIXED_TOKENS.index(name) for name in SENTINELS]

    def losses(self, pairs: Sequence[Pair], rng: Random) -> Iterator[Tensor]:
        if rng.random() < HEADLINE_SHARE:
            return self._headline_losses(pairs)
        return self._span_losses(pairs, rng)

    def validate(self, pairs: Sequence[Pair]) -> Metrics:
        """Nats a token."""
        spans = float(sum(self._span_losses(pairs, Random(0))))
        headlines = float(sum(self._headline_losses(pairs)))
        return {
            "loss": (1 - HEADLINE_SHARE) * spans + HEADLINE_SHARE * headlines,
            "span loss": spans,
            "headline loss": headlines,
        }

    def _headline_losses(self, pairs: Sequence[Pair]) -> Iterator[Tensor]:
        windows = [self._preparer.pair(text, [summary])[0] for text, summary in pairs]
        return self._token_losses(self._prompt, windows)

    def _span_losses(self, pairs: Sequence[Pair], rng: Random) -> Iterator[Tensor]:
        texts = self._preparer.tokenizer.encode([pair.text for pair in pairs])
        stream = list(chain.from_iterable([*_stretch(each, rng), self._end] for each in texts))
        windows = []
        # A last chunk of one token is only an end token.
        for start in range(0, len(stream) - 1, CHUNK_TOKENS):
            source, target = corrupt(stream[start : start + CHUNK_TOKENS], self._sentinels, rng)
            windows.append(Window([*source, self._end], [[*target, self._end]]))
        return self._token_losses(self._prompt[:1], windows)

    def _token_losses(self, prompt: Tokens, windows: Sequence[Window]) -> Iterator[Tensor]:
        targets = sum(len(window.candidates[0]) for window in windows)
        for bucket in length_buckets(windows, lambda each: len(each.tokens), self.model.device):
            yield -token_log_probs(self.model, prompt, bucket).sum() / targets


def _stretch(tokens: Tokens, rng: Random) -> Tokens:
    start = rng.randint(0, max(0, len(tokens) - TEXT_TOKENS))
    return tokens[start : start + TEXT_TOKENS]
