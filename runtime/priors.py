"""Adjust the model's scores by what it cannot see from inside one window."""

import math

from kse_edge.runtime.preparation import Document
from kse_edge.runtime.settings import Settings


def apply_priors(scores: list[float], document: Document, settings: Settings) -> list[float]:
    adjusted = []
    offset = 0
    for score, tokens in zip(scores, document.tokens, strict=True):
        lateness = math.log1p(offset / settings.position_scale)
        adjusted.append(score - settings.position_weight * lateness)
        offset += len(tokens)
    return adjusted
