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

SAMPLE_SIZES = (2047, 3071, 4095)  # with the scored token's column, round numbers
# The most that it may move a candidate's score, on average. int8 itself moves it about as far.
TOLERANCE = 0.03
_MIN_SAVING = 4


class VocabularySample(NamedTuple):
    ids: Ints
    log_weights: Floats  # of the number of tokens that each stands for


def sample_vocabulary(
    weights: T5Weights, template: Template, windows: Sequence[Window]
) -> VocabularySample | None:
    """The smallest sample, drawn from half the windows, that is accurate on the other half."""
    sizes = [size for size in SAMPLE_SIZES if _MIN_SAVING * size <= len(weights[weights.head])]
    if not weights.tied or not sizes or len(windows) < 2:
        return None
    mass = sum(each.sum(0) for each in _predictions(weights, template, windows[0::2]))
    samples = [_draw(torch.as_tensor(mass), size) for size in sizes]
    errors = [
        [float((each[:, ids] @ counts).log().mean().abs()) for ids, counts in samples]
        for each in _predictions(weights, template, windows[1::2])
    ]
    for (ids, counts), error in zip(samples, torch.tensor(errors).mean(0), strict=True):
        if error <= TOLERANCE:
            return VocabularySample(ids.numpy(), counts.log().numpy())
    return None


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


def _draw(mass: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """The likeliest tokens for certain, then others at even steps of mass, and their weights."""
    mass, ids = mass.double().sort(descending=True, stable=True)
    from_here = mass.flip(0).cumsum(0).flip(0)
    steps = from_here[:size] / torch.arange(size, 0, -1)
    certain = min(int((mass[:size] > steps).sum()), size - 1)
    marks = (torch.arange(size - certain) + 0.5) * steps[certain]
    drawn = certain + torch.searchsorted(mass[certain:].cumsum(0), marks)
    places = torch.cat([torch.arange(certain), drawn])
    return ids[places], (steps[certain] / mass[places]).clamp(min=1).float()
