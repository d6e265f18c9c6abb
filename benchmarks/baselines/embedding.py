"""Rank candidates by how near their embeddings are to the document's."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from kse_edge.export.training.contrastive.objective import ContrastiveObjective
from kse_edge.export.training.contrastive.positives import usable_sources
from kse_edge.export.training.data import Dataset, Source
from kse_edge.export.training.hardware import length_buckets
from kse_edge.export.training.loop import train
from kse_edge.export.training.plan import Plan
from kse_edge.runtime.evaluation.rankers import Ranker
from kse_edge.runtime.records.pairs import Pair

from .bert import Bert


class Embedder:
    """Remembers its vectors, since a text's trials share all but one candidate."""

    def __init__(self, bert: Bert) -> None:
        self._bert = bert
        self._known: dict[str, Tensor] = {}

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [texts, width]."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            inputs = dict(zip(new, self._bert.tokenize(new), strict=True))
            for bucket in length_buckets(new, lambda x: len(inputs[x]), self._bert.model.device):
                vectors = functional.normalize(self._bert.embed([inputs[x] for x in bucket]))
                self._known.update(zip(bucket, vectors, strict=True))
        return torch.stack([self._known[text] for text in texts])


class EmbeddingSimilarity(Ranker):
    def __init__(self, embed: Embedder) -> None:
        self._embed = embed

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        return (self._embed(candidates) @ self._embed([pair.text])[0]).tolist()


def train_contrastively(bert: Bert, pairs: Sequence[Pair], seed: int) -> Bert:
    """One epoch, with the positives and the defaults of `kse-edge train contrastive`."""
    data = Dataset.split(usable_sources([Source(pairs)]), lambda pair: pair.text)
    train(ContrastiveObjective(bert), data, Plan(learning_rate=1e-4, batch_size=64, seed=seed))
    return bert
