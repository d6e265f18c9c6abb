"""One window's loss, from its candidates' mean log-probabilities."""

import torch
from torch import Tensor
from torch.nn import functional

from kse_edge.export.training.rank.samples import Sample

# Scores aim at FLOOR + SLOPE * relevance, which makes those of different windows comparable.
FLOOR = -9.0
SENTENCE_SLOPE = 5.0
CLAUSE_SLOPE = 4.0
CALIBRATION_WEIGHT = 0.1

ORDER_SHARPNESS = 2.5
LABEL_TEMPERATURE = 0.1
# A window whose best sentence is less relevant than this says little about order.
CLEAR_RELEVANCE = 0.3

REHEARSAL_WEIGHT = 15.0

JUNK_WEIGHT = 1.0
JUNK_MARGIN = 1.0

HEADLINE_SHARPNESS = 1.5
HEADLINE_CHOICE_WEIGHT = 0.3
HEADLINE_LIKELIHOOD_WEIGHT = 0.25


def window_loss(scores: Tensor, sample: Sample) -> Tensor:
    counts = [len(sample.sentence_relevance), len(sample.clause_relevance)]
    sentences, clauses, headlines = scores.split([*counts, len(scores) - sum(counts)])
    loss = _order(sentences, sample.sentence_relevance)
    loss = loss + _calibration(sentences, sample.sentence_relevance, SENTENCE_SLOPE)
    loss = loss + _junk(sentences, sample.sentence_relevance)
    if len(clauses):
        loss = loss + _calibration(clauses, sample.clause_relevance, CLAUSE_SLOPE)
    if len(headlines):
        loss = loss + _headline(headlines, clauses)
    return loss


def rehearsal_loss(scores: Tensor, earlier_scores: Tensor, sample: Sample) -> Tensor:
    """Keep the scores that the starting model gave, but for junk's."""
    relevance = sample.sentence_relevance
    kept = [
        index for index in range(len(scores)) if index >= len(relevance) or relevance[index] >= 0
    ]
    drift = functional.mse_loss(scores[kept], earlier_scores[kept])
    return REHEARSAL_WEIGHT * drift + _junk(scores[: len(relevance)], relevance)


def _order(scores: Tensor, relevance: list[float]) -> Tensor:
    target = (scores.new_tensor(relevance) / LABEL_TEMPERATURE).softmax(0)
    clarity = min(1.0, max(relevance) / CLEAR_RELEVANCE) ** 2
    return clarity * functional.cross_entropy(ORDER_SHARPNESS * scores, target)


def _calibration(scores: Tensor, relevance: list[float], slope: float) -> Tensor:
    target = FLOOR + slope * scores.new_tensor(relevance)
    return CALIBRATION_WEIGHT * functional.mse_loss(scores, target)


def _junk(scores: Tensor, relevance: list[float]) -> Tensor:
    """Each junk line should fall clearly below the window's typical sentence."""
    if not min(relevance) < 0 <= max(relevance):
        return scores.new_zeros(())
    is_junk = scores.new_tensor(relevance) < 0
    excess = scores[is_junk] - scores[~is_junk].mean().detach() + JUNK_MARGIN
    return JUNK_WEIGHT * functional.relu(excess).mean()


def _headline(headlines: Tensor, clauses: Tensor) -> Tensor:
    """The document's own headline, which stands first, should be likely and beat the rest."""
    choice = (HEADLINE_SHARPNESS * torch.cat([headlines, clauses])).log_softmax(0)[0]
    return -HEADLINE_CHOICE_WEIGHT * choice - HEADLINE_LIKELIHOOD_WEIGHT * headlines[0]
