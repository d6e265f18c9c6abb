"""Stand a weighted sample of the vocabulary in for all of it, in the softmax's denominator.

A model that has learnt to rank spreads its probability thinly, so the sum over a few thousand
tokens gives the sum over all. A model that writes text has sharp peaks, and keeps the whole sum.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from kse_edge.export.packed.calibration import thinned
from kse_edge.export.packed.t5 import T5Weights
from kse_edge.export.reference import reference_log_probs
from kse_edge.runtime.arrays import Floats, Ints
from kse_edge.runtime.bundle.manifest import Template
from kse_edge.runtime.tokens.windows import Window

SAMPLE_SIZE = 2047  # with the scored token's column, a round number
# The most that it may move a candidate's score, on average. int8 itself moves it about as far.
TOLERANCE = 0.03
_MIN_SAVING = 4


class VocabularySample(NamedTuple):
    ids: Ints
    log_weights: Floats  # of the number of tokens that each stands for


def sample_vocabulary(
    weights: T5Weights, template: Template, windows: Sequence[Window]
) -> VocabularySample | None:
    """A sample drawn from half the windows, if it is accurate on the other half."""
    vocabulary = len(weights[weights.head])
    if not weights.tied or vocabulary < _MIN_SAVING * SAMPLE_SIZE or len(windows) < 2:
        return None
    mass = sum(each.sum(0) for each in _predictions(weights, template, windows[0::2]))
    ids, counts = _draw(torch.as_tensor(mass))
    errors = [
        (each[:, ids] @ counts).log().mean().abs()
        for each in _predictions(weights, template, windows[1::2])
    ]
    if not torch.stack(errors).mean() <= TOLERANCE:
        return None
    return VocabularySample(ids.numpy(), counts.log().numpy())


def _predictions(
    weights: T5Weights, template: Template, windows: Sequence[Window]
) -> Iterator[Tensor]:
    """For some candidates of each window, [its tokens, vocabulary] probabilities."""
    for window in windows:
        logits: list[Tensor] = []
        with weights.model.lm_head.register_forward_hook(partial(_keep_output, logits)):
            reference_log_probs(weights.model, template, thinned(window))
        yield from (each[0, len(template.decoder_prefix) - 1 :].softmax(-1) for each in logits)


def _keep_output(outputs: list[Tensor], module: object, inputs: object, output: Tensor) -> None:
    outputs.append(output)


def _draw(mass: Tensor) -> tuple[Tensor, Tensor]:
    """The likeliest tokens for certain, then others at even steps of mass, and their weights."""
    mass, ids = mass.double().sort(descending=True, stable=True)
    from_here = mass.flip(0).cumsum(0).flip(0)
    steps = from_here[:SAMPLE_SIZE] / torch.arange(SAMPLE_SIZE, 0, -1)
    certain = min(int((mass[:SAMPLE_SIZE] > steps).sum()), SAMPLE_SIZE - 1)
    marks = (torch.arange(SAMPLE_SIZE - certain) + 0.5) * steps[certain]
    drawn = certain + torch.searchsorted(mass[certain:].cumsum(0), marks)
    places = torch.cat([torch.arange(certain), drawn])
    return ids[places], (steps[certain] / mass[places]).clamp(min=1).float()
