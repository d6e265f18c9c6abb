"""Fit the two sums that find a question's answer: one of text alone, and one with the model."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from random import Random
from typing import NamedTuple

import numpy as np

from kse_edge.export.fitting.regression import Case, Cases, Sum, feature_names, minimise
from kse_edge.runtime.bundle.fitted import Weights
from kse_edge.runtime.engine.layouts import Model
from kse_edge.runtime.ranking.clues import find_clues
from kse_edge.runtime.ranking.features import Features
from kse_edge.runtime.ranking.passages import Pool
from kse_edge.runtime.ranking.questions import Inquiry
from kse_edge.runtime.records.labelled import Labelled, Question
from kse_edge.runtime.tokens.candidates import Candidates
from kse_edge.runtime.tokens.preparation import Preparer

# One question in so many is also put to another document, where it has no answer, and one to its
# own among others, as `compress` does.
_TURNS = 4
_POOLED_PASSAGES, _POOLED_CHARS = 5, 3000
_ODDS_WEIGHT = 0.5
ANSWER_FEATURES = [
    *["text_odds", "gain", "gain_behind", "read"],
    *["bm25", "bm25_share", "bm25_rank", "held_in_passage"],
    *["first", "length", "candidates", "context"],
]


class Asking(NamedTuple):
    candidates: Candidates
    question: Question
    weight: float


def askings(documents: Sequence[Labelled], weight: float) -> Iterator[Asking]:
    """Each question of one file's documents, with some strays and some pooled ones."""
    texts = list(dict.fromkeys(each.text for each in documents))
    split = {text: Candidates.of(text) for text in texts}
    rng, turns = Random(0), cycle(range(_TURNS))
    for document in documents:
        for question in document.questions if split[document.text].spans else ():
            yield Asking(split[document.text], question, weight)
            drawn = rng.sample(texts, min(len(texts), _POOLED_PASSAGES - 1))
            others = [each for each in drawn if each != document.text and split[each].spans]
            turn = next(turns)
            if others and turn == 0:
                yield Asking(split[others[0]], Question(question.query, []), weight)
            elif others and turn == 1 and max(map(len, [document.text, *others])) < _POOLED_CHARS:
                yield Asking(Pool([document.text, *others]).candidates, question, weight)


def text_case(preparer: Preparer, asking: Asking) -> Case:
    candidates, question, _ = asking
    return _case(find_clues(question.query, candidates, preparer.tokenizer.fold), asking)


def model_case(preparer: Preparer, model: Model, asking: Asking) -> Case:
    """`preparer` must have the `text` sum that will make the shortlist."""
    inquiry = Inquiry(preparer, asking.candidates, asking.question.query)
    return _case(inquiry.features(model.log_probs(inquiry.windows)), asking)


def fit_sum(
    cases: Sequence[Case], names: Sequence[str] | None, earlier: Weights | None
) -> dict[str, float]:
    """Over the features in `names`, or else all of them."""
    table = Cases(cases)
    total = Sum(table, names or feature_names(cases[0].features), earlier)
    minimise(lambda: table.any_first_loss(logits := total()) + table.odds_loss(logits), [total])
    return total.weights()


def _case(features: Features, asking: Asking) -> Case:
    candidates, question, weight = asking
    targets = np.array(question.answered_by(candidates.spans), float)
    return Case(features, targets, weight, weight * _ODDS_WEIGHT)
