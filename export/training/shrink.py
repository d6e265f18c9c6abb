"""Narrow a T5's feed-forward layers, keeping what they compute on sample text."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from kse_edge.export.checkpoint import Checkpoint
from kse_edge.export.packed.t5 import T5_FAMILY
from kse_edge.export.training.packed_t5 import token_log_probs
from kse_edge.export.training.rank.lessons import Asked, Lesson, skipping_unreadable
from kse_edge.export.training.rank.questions import question_sample
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.windows import Window

MAX_EXAMPLES = 300
_RIDGE = 0.01
# With fewer sample tokens for each neuron, the fit would follow their accidents.
_MIN_TOKENS_PER_NEURON = 4


def shrink(checkpoint: Checkpoint, lessons: Sequence[Lesson], width: int) -> None:
    """Keep `width` neurons of each feed-forward layer, in place."""
    model, config = checkpoint.model, checkpoint.model.config
    if config.model_type not in T5_FAMILY:
        raise ValueError(f"Only T5 and mT5 models can be shrunk, not {config.model_type}.")
    if not 0 < width < config.d_ff:
        raise ValueError(f"The width must be between 1 and {config.d_ff - 1}, not {width}.")
    drawn = skipping_unreadable(partial(_draw, checkpoint.preparer(), Random(0)), lessons)
    groups = [windows for windows in drawn if windows]
    tokens = sum(len(each) for group in groups for window in group for each in window.candidates)
    if tokens < (needed := _MIN_TOKENS_PER_NEURON * config.d_ff):
        raise ValueError(f"The samples have {tokens:,} tokens, and {needed:,} are needed.")
    with torch.no_grad():
        for layer, moments in _observe(model, checkpoint.template.decoder_prefix, groups):
            _narrow(layer, moments, width)
    config.d_ff = width


def _draw(preparer: Preparer, rng: Random, lesson: Lesson) -> list[Window]:
    if isinstance(lesson, Asked):
        sample = question_sample(preparer, rng, lesson)
        return sample.windows if sample else []
    windows = preparer.prepare(lesson.text).windows
    return [rng.choice(windows)] if windows else []


def _observe(
    model: Any, prompt: list[int], groups: Sequence[list[Window]]
) -> Iterator[tuple[Any, Tensor]]:
    """Each feed-forward layer, with the products of its neurons' activations, summed."""
    layers = [each for name, each in model.named_modules() if name.endswith("DenseReluDense")]
    moments = {each.wo: torch.zeros(model.config.d_ff, model.config.d_ff) for each in layers}

    def add(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        moments[module].addmm_(rows.T, rows)

    hooks = [each.register_forward_pre_hook(add) for each in moments]
    for windows in tqdm(groups, "Reading", leave=False, disable=None):
        token_log_probs(model.eval(), prompt, windows)
    for hook in hooks:
        hook.remove()
    return zip(layers, moments.values(), strict=True)


def _narrow(layer: Any, moments: Tensor, width: int) -> None:
    """Drop the neurons that the others can best stand in for, by least squares.

    They go one at a time, because each of two twins is needless only while the other stays.
    """
    count = len(moments)
    inverse = (moments.double() + _RIDGE * moments.diag().mean() * torch.eye(count)).inverse()
    output, kept = layer.wo.weight.double(), torch.ones(count, dtype=torch.bool)
    for _ in range(count - width):
        loss_without = output.square().sum(0) / inverse.diag()
        dropped = int(loss_without.where(kept, torch.inf).argmin())
        stand_ins = inverse[dropped] / inverse[dropped, dropped]
        for matrix in (output, inverse):
            matrix.addr_(matrix[:, dropped].clone(), stand_ins, alpha=-1)
        kept[dropped] = False
    for linear in layer.children():
        if isinstance(linear, nn.Linear):
            weight = output[:, kept].float() if linear is layer.wo else linear.weight[kept]
            linear.weight = nn.Parameter(weight.contiguous())
            linear.out_features, linear.in_features = weight.shape
