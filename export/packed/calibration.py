"""Watch the activations that each group of matrices receives on sample text."""

from collections.abc import Sequence
from typing import Any

import torch

from kse_edge.export.packed.t5 import EMBEDDING, HEAD, T5Weights
from kse_edge.export.reference import reference_log_probs
from kse_edge.runtime.bundle.manifest import Template
from kse_edge.runtime.tokens.windows import Window

_CANDIDATES_PER_WINDOW = 16


class InputStatistics:
    """A forward pre-hook that sums up a matrix's input, channel by channel."""

    def __init__(self, channels: int) -> None:
        self.peaks = torch.zeros(channels)
        self._squares = torch.zeros(channels)
        self._rows = 0

    def __call__(self, module: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        self.peaks = torch.maximum(self.peaks, rows.abs().amax(dim=0))
        self._squares = self._squares + rows.square().sum(dim=0)
        self._rows += len(rows)

    @property
    def rms(self) -> torch.Tensor:
        return (self._squares / self._rows).sqrt()


def thinned(window: Window) -> Window:
    """With some of its candidates, from all through it."""
    tokens, candidates = window
    return Window(tokens, candidates[:: 1 + len(candidates) // _CANDIDATES_PER_WINDOW])


def observe_inputs(
    weights: T5Weights, template: Template, samples: Sequence[Window]
) -> dict[str, InputStatistics]:
    """The statistics of each input group, under the name of its first matrix."""
    statistics = {}
    hooks = []
    for name, *_ in weights.input_groups():
        module = weights.model.get_submodule(HEAD if name == EMBEDDING else name)
        statistics[name] = InputStatistics(module.in_features)
        hooks.append(module.register_forward_pre_hook(statistics[name]))
    try:
        for window in samples:
            reference_log_probs(weights.model, template, thinned(window))
    finally:
        for hook in hooks:
            hook.remove()
    return statistics
