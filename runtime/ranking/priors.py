"""Adjust likelihoods by hand-set priors, for a bundle that has no fitted ranking step."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.bundle.settings import Settings

_OPENING_TOKENS = 100
# Beyond this, shared wording is a template's, as in a table or a log, and not a topic's.
_MAX_CENTRALITY = 1.0


def apply_priors(
    likelihoods: Sequence[float],
    candidates: Sequence[Tokens],
    centralities: Sequence[float],
    settings: Settings,
) -> list[float]:
    position_weight = settings.position_weight * _trust_in_lead(centralities, candidates, settings)
    scores = []
    offset = 0
    for likelihood, centrality, tokens in zip(likelihoods, centralities, candidates, strict=True):
        scores.append(
            likelihood
            + settings.centrality_weight * min(centrality, _MAX_CENTRALITY)
            - settings.length_weight * math.log1p(len(tokens))
            - position_weight * math.log1p(offset / settings.position_scale)
        )
        offset = min(offset + len(tokens), settings.position_limit)
    return scores


def measure_centralities(candidates: Sequence[Tokens]) -> list[float]:
    """Per token, the log of how many different candidates hold each of a candidate's bigrams."""
    distinct = set(map(tuple, candidates))
    holders = Counter(chain.from_iterable({*pairwise(tokens)} for tokens in distinct)).__getitem__
    return [
        math.log(math.prod(map(holders, {*pairwise(tokens)}))) / (len(tokens) or 1)
        for tokens in candidates
    ]


def _trust_in_lead(
    centralities: Sequence[float], candidates: Sequence[Tokens], settings: Settings
) -> float:
    """From 0 to 1. News keeps returning to its opening words; a transcript or a letter does not."""
    weighted = 0.0
    counted = 0
    for centrality, tokens in zip(centralities, candidates, strict=True):
        count = min(len(tokens), _OPENING_TOKENS - counted)
        weighted += centrality * count
        counted += count
        if counted == _OPENING_TOKENS:
            break
    opening = weighted / (counted or 1)
    if opening >= settings.central_opening:
        return 1.0
    if opening <= settings.flat_opening:
        return 0.0
    return (opening - settings.flat_opening) / (settings.central_opening - settings.flat_opening)
