"""The fitted step from likelihoods to the odds that a reader would choose each candidate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kse_edge.runtime.arrays import Doubles, Floats, Ints, Tokens
from kse_edge.runtime.bundle.fitted import Fitted
from kse_edge.runtime.ranking.features import Features, Flattened, describe, weighted_sum
from kse_edge.runtime.tokens.candidates import Candidates

# A document's genre shows in this many of its first tokens.
_GENRE_TOKENS = 600
# Key sentences come in clusters, about this many candidates to either side.
_NEARBY = 4


class Bag(NamedTuple):
    """Distinct tokens, each with its row and with a weight that falls with the row's length."""

    ids: Ints
    rows: Ints
    weights: Doubles

    def total(self, table: Floats, count: int) -> Doubles:
        return np.bincount(self.rows, self.weights * table[self.ids], count).astype(np.float64)


def sentence_bags(tokens: Flattened) -> Bag:
    count = len(tokens.lengths)
    ids, rows = np.divmod(np.unique(tokens.ids * count + tokens.rows), count)
    return Bag(ids, rows, (tokens.lengths[rows] + 4.0) ** -0.5)


def genre_bag(tokens: Flattened) -> Bag:
    ids = np.unique(tokens.ids[:_GENRE_TOKENS])
    return Bag(ids, np.zeros_like(ids), np.full(len(ids), (len(ids) + 20) ** -0.5))


def best_nearby(likelihoods: Floats) -> Doubles:
    count = len(likelihoods)
    places = np.arange(-_NEARBY, _NEARBY + 1)[:, None] + np.arange(count)
    return np.asarray(likelihoods.take(places, mode="clip").max(0), np.float64)


class Chooser:
    """Blends two sums: one for documents at large, and one for those that a headline sums up."""

    def __init__(self, fitted: Fitted) -> None:
        self._sums = fitted.sums
        self._wording, self._genre = fitted.table("wording"), fitted.table("genre")

    def features(
        self, candidates: Candidates, tokens: Sequence[Tokens], likelihoods: Floats
    ) -> Features:
        flat = Flattened.of(tokens)
        features = describe(candidates, flat)
        wording = sentence_bags(flat).total(self._wording, len(tokens))
        features["text_odds"] = wording + weighted_sum(self._sums["text"], features)
        features["genre"] = float(genre_bag(flat).total(self._genre, 1)[0])
        features["likelihood"] = likelihoods.astype(np.float64)
        features["best_nearby"] = best_nearby(likelihoods)
        return features

    def logits(self, features: Features) -> Doubles:
        general, headline, gate = (
            weighted_sum(self._sums[name], features) for name in ("general", "headline", "gate")
        )
        return general + (headline - general) * (0.5 + 0.5 * float(np.tanh(gate / 2)))
