"""In-batch contrastive learning, for any encoder that turns token ids into one vector."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from kse_edge.export.training.contrastive.positives import POSITIVES, hard_positive
from kse_edge.export.training.hardware import length_buckets
from kse_edge.export.training.loop import Metrics
from kse_edge.export.training.plan import Positives
from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.records.pairs import Pair

TEMPERATURE = 0.05
# The loss needs a whole batch at once. Past this size, activations are recomputed and not kept.
MAX_KEPT_TOKENS = 16_384


class SentenceEncoder(Protocol):
    @property
    def model(self) -> nn.Module: ...

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """Each text's whole input: special tokens added, cut to length, not padded."""

    def embed(self, inputs: Sequence[Tokens]) -> Tensor:
        """[inputs, width], on the model's device."""


class ContrastiveObjective:
    """Takes the pairs that `usable_sources` keeps."""

    def __init__(self, encoder: SentenceEncoder, positives: Positives = "headline") -> None:
        self.model = encoder.model
        self._encoder = encoder
        self._positive = POSITIVES[positives]

    def losses(self, pairs: Sequence[Pair], rng: Random) -> Iterator[Tensor]:
        # A second copy of a text would be its own negative.
        pairs = list({pair.text: pair for pair in pairs}.values())
        views = [pair.text for pair in pairs] + [self._positive(pair, rng) for pair in pairs]
        yield _loss(_similarity(*self._vectors(views).chunk(2)))

    def validate(self, pairs: Sequence[Pair]) -> Metrics:
        """How often a text is nearest to its own shortened positive, and to its own headline."""
        rng = Random(0)
        texts = self._vectors([pair.text for pair in pairs])
        positives = self._vectors([hard_positive(pair, rng) for pair in pairs])
        headlines = self._vectors([pair.summary for pair in pairs])
        return {
            "loss": _loss(_similarity(texts, positives)).item(),
            "positive retrieval": _retrieval(_similarity(texts, positives)),
            "headline retrieval": _retrieval(_similarity(texts, headlines)),
        }

    def _vectors(self, texts: Sequence[str]) -> Tensor:
        inputs = self._encoder.tokenize(texts)
        recompute = torch.is_grad_enabled() and sum(map(len, inputs)) > MAX_KEPT_TOKENS
        device = next(self.model.parameters()).device
        vectors: dict[int, Tensor] = {}
        for indices in length_buckets(range(len(inputs)), lambda at: len(inputs[at]), device):
            bucket = [inputs[index] for index in indices]
            if recompute:
                # The tensor only tells torch whose random state to restore.
                marker = torch.empty(0, device=device)
                embedded = checkpoint(self._embed, bucket, marker, use_reentrant=False)
            else:
                embedded = self._encoder.embed(bucket)
            vectors.update(zip(indices, embedded, strict=True))
        stacked = torch.stack([vectors[index] for index in range(len(inputs))])
        return functional.normalize(stacked.float(), dim=-1)

    def _embed(self, inputs: Sequence[Tokens], _marker: Tensor) -> Tensor:
        return self._encoder.embed(inputs)


def _similarity(anchors: Tensor, others: Tensor) -> Tensor:
    # bfloat16 cannot tell 0.990 from 0.992, and the temperature magnifies the difference.
    with torch.autocast(anchors.device.type, enabled=False):
        return anchors @ others.T


def _loss(similarity: Tensor) -> Tensor:
    return -(similarity / TEMPERATURE).log_softmax(-1).diagonal().mean()


def _retrieval(similarity: Tensor) -> float:
    own = torch.arange(len(similarity), device=similarity.device)
    return (similarity.argmax(-1) == own).float().mean().item()
