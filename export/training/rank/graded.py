"""Learn from graded sentences: a likelihood becomes the odds that a reader would choose one."""

import math
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from kse_edge.export.training.rank.lessons import Passage
from kse_edge.runtime.records.labelled import Grade
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.windows import Window, fill_windows

# A likelihood of EVEN_ODDS is accepted half the time.
EVEN_ODDS = -7.0
SHARPNESS = 2.0
# For each grade: the logit from which a sentence has at least that grade, and the term's weight.
THRESHOLDS = {Grade.PLAIN: (-4.0, 0.5), Grade.GOOD: (0.0, 1.0), Grade.TOP: (1.2, 1.0)}
USUAL_SENTENCES = 14
# Windows of many sizes cut a document at other places in each epoch.
SHORTEST_WINDOW_SHARE = 0.75


class GradedSample(NamedTuple):
    windows: list[Window]  # one
    grades: list[Grade]


def graded_sample(preparer: Preparer, rng: Random, passage: Passage) -> GradedSample | None:
    prepared = preparer.prepare(passage.text)
    grades = passage.document.grade(prepared.spans)
    if not grades:
        return None
    share = rng.uniform(SHORTEST_WINDOW_SHARE, 1)
    windows = fill_windows(prepared.tokens, preparer.template, preparer.settings, share)

    def draw() -> tuple[list[int], range]:
        sentence = int((passage.part + rng.random()) / passage.parts * len(grades))
        return next(window for window in windows if sentence in window[1])

    tokens, members = draw()
    if max(grades[index] for index in members) < Grade.GOOD:
        tokens, members = draw()  # a window with nothing to choose teaches less
    candidates = preparer.cap([prepared.tokens[index] for index in members])
    return GradedSample([Window(tokens, candidates)], [grades[index] for index in members])


def graded_loss(scores: Tensor, sample: GradedSample) -> Tensor:
    logits = SHARPNESS * (scores - EVEN_ODDS)
    grades = scores.new_tensor(sample.grades)
    terms = [
        weight
        * functional.binary_cross_entropy_with_logits(
            logits - threshold, (grades >= grade).to(logits.dtype), reduction="sum"
        )
        for grade, (threshold, weight) in THRESHOLDS.items()
    ]
    return torch.stack(terms).sum() / math.sqrt(USUAL_SENTENCES * len(scores))
