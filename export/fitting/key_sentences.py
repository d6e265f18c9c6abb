"""Fit the blend of likelihood and text features that chooses key sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from kse_edge.export.fitting.background import USUAL_SENTENCES
from kse_edge.export.fitting.regression import Case, Cases, Sum, minimise
from kse_edge.runtime.arrays import Doubles, Floats
from kse_edge.runtime.bundle.fitted import Fitted
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.ranking.choosing import Chooser
from kse_edge.runtime.ranking.likelihoods import score_windows
from kse_edge.runtime.records.labelled import Grade, Labelled
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting.units import bigrams, units
from kse_edge.runtime.tokens.preparation import Prepared

# Graded documents are few, so their sum has little freedom: the background has fitted the rest.
FEATURES = {
    "general": ["likelihood", "best_nearby", "text_odds"],
    "headline": [
        *["likelihood", "text_odds", "length", "short", "stop", "context"],
        *["lead", "offset", "offset_if_long", "opens_paragraph"],
        *["centrality", "like_opening", "word_recurrence", "phrase_recurrence"],
    ],
    "gate": ["genre", "opening_recurrence", "document_length"],
}
_ODDS_WEIGHT = 10.0
# Overlap with a summary orders sentences well, and says little of how many a reader accepts.
_SUMMARY_ODDS_SHARE = 0.03
_SUMMARY_SHARPNESS = 8
# In units. A short sentence leaves room for another, but not as much as it saves.
_LENGTH_SLACK, _SHORTEST = 5, 35


class Observation(NamedTuple):
    """A document that the model has scored."""

    example: Pair | Labelled
    weight: float
    prepared: Prepared
    likelihoods: Floats


def observe(extractor: Extractor, example: Pair | Labelled, weight: float) -> Observation | None:
    prepared = extractor.preparer.prepare(example.text)
    if not prepared.windows:
        return None
    log_probs = extractor.model.log_probs(prepared.windows)
    likelihoods = score_windows(prepared.windows, log_probs, extractor.manifest.settings)
    return Observation(example, weight, prepared, likelihoods)


def as_case(chooser: Chooser, observation: Observation) -> Case:
    example, weight, prepared, likelihoods = observation
    features = chooser.features(prepared.candidates, prepared.tokens, likelihoods)
    odds_weight = weight * _ODDS_WEIGHT / (USUAL_SENTENCES * len(likelihoods)) ** 0.5
    if isinstance(example, Labelled):
        accepted = np.array(example.grade(prepared.spans)) >= Grade.GOOD
        return Case(features, accepted.astype(float), weight, odds_weight)
    targets = _overlaps(prepared.candidates.texts, example.summary) ** _SUMMARY_SHARPNESS
    return Case(features, targets, weight, odds_weight * _SUMMARY_ODDS_SHARE)


def fit_blend(
    cases: Sequence[Case], start: Fitted, features: dict[str, list[str]] = FEATURES
) -> Fitted:
    """`start` has the background, and perhaps an earlier blend, which a few cases then adjust."""
    table = Cases(cases)
    sums = {name: Sum(table, names, start.sums.get(name)) for name, names in features.items()}
    general, headline, gate = sums.values()

    def loss() -> torch.Tensor:
        logits = general().lerp(headline(), gate().sigmoid())
        return table.odds_loss(logits) + table.all_first_loss(logits)

    if "gate" not in start.sums:
        gate.parameters.detach()[0] = 2.0  # so that the two sums start with different documents
        minimise(loss, [general, headline])
    minimise(loss, [general, headline, gate])
    return Fitted(start.sums | {name: each.weights() for name, each in sums.items()}, start.tables)


def _overlaps(texts: Sequence[str], summary: str) -> Doubles:
    """The summary's bigrams that each text holds for its length, as a share of the best's."""
    wanted = bigrams(units(summary))
    gains = np.array(
        [
            len(bigrams(each) & wanted) / max(len(each) + _LENGTH_SLACK, _SHORTEST)
            for each in map(units, texts)
        ]
    )
    return np.asarray(gains / (gains.max() or 1))
