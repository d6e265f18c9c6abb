"""A BERTSUM-style classifier: BERT reads the candidates together, and a linear head scores each."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from random import Random

import torch
from torch import Tensor, nn
from torch.nn import functional

from kse_edge.export.training.data import Dataset, Source
from kse_edge.export.training.hardware import length_buckets
from kse_edge.export.training.loop import Metrics, train
from kse_edge.export.training.plan import Plan
from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.evaluation.protocol import opening_clauses
from kse_edge.runtime.evaluation.rankers import Ranker, sentences, similarity
from kse_edge.runtime.records.pairs import Pair

from .bert import MAX_TOKENS, Bert

# Candidates that the encoder reads together, each between its own special tokens.
Row = list[Tokens]


class Bertsum(Ranker):
    """Both a ranker and the training loop's objective."""

    def __init__(self, bert: Bert) -> None:
        self._bert = bert
        self._head = nn.Linear(bert.model.config.hidden_size, 1)
        self.model = nn.ModuleList([bert.model, self._head])

    @torch.no_grad()
    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        return [x for row in self._rows(candidates) for x in self._logits([row]).tolist()]

    def losses(self, pairs: Sequence[Pair], rng: Random) -> Iterator[Tensor]:
        examples = [self._example(pair, rng) for pair in pairs]
        total = sum(len(row) for row, _ in examples)
        device = self._bert.model.device
        for bucket in length_buckets(examples, lambda each: sum(map(len, each[0])), device):
            logits = self._logits([row for row, _ in bucket])
            labels = logits.new_tensor([label for _, labels in bucket for label in labels])
            loss = functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
            yield loss / total

    def validate(self, pairs: Sequence[Pair]) -> Metrics:
        return {"loss": sum(part.item() for part in self.losses(pairs, Random(0)))}

    def _example(self, pair: Pair, rng: Random) -> tuple[Row, list[bool]]:
        """Sentences teach extraction; clauses with the headline among them teach the protocol."""
        candidates = sentences(pair.text)
        if not candidates or rng.random() < 0.5:
            candidates = [pair.text[a:b] for a, b, _ in opening_clauses(pair.text)[1]]
            candidates.insert(rng.randint(0, len(candidates)), pair.summary)
        row = self._rows(candidates)[0]
        fits = [similarity(candidate, pair.summary) for candidate in candidates[: len(row)]]
        best = fits.index(max(fits))
        return row, [index == best for index in range(len(row))]

    def _rows(self, candidates: Sequence[str]) -> list[Row]:
        rows: list[Row] = [[]]
        for tokens in self._bert.tokenize(candidates):
            if sum(map(len, rows[-1])) + len(tokens) > MAX_TOKENS:
                rows.append([])
            rows[-1].append(tokens)
        return rows

    def _logits(self, rows: Sequence[Row]) -> Tensor:
        """One for each candidate of each row, in order."""
        states, _ = self._bert.states([[t for tokens in row for t in tokens] for row in rows])
        # BERTSUM takes each candidate's first token, from which a short run learns too little.
        vectors = [
            states[number, start:end].mean(0)
            for number, row in enumerate(rows)
            for start, end in pairwise([0, *accumulate(map(len, row))])
        ]
        logits: Tensor = self._head(torch.stack(vectors))
        return logits[:, 0].float()


def train_bertsum(bert: Bert, pairs: Sequence[Pair], seed: int) -> Bertsum:
    torch.manual_seed(seed)
    classifier = Bertsum(bert)
    data = Dataset.split([Source(pairs)], lambda pair: pair.text)
    train(classifier, data, Plan(learning_rate=1e-4, batch_size=32, seed=seed))
    return classifier
