"""The held-out figures along a run, and the weights that did best."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from torch import Tensor

Metrics = dict[str, float]
Weights = Mapping[str, Tensor]

# Over all the held-out examples, where they are of several kinds.
MEAN_LOSS = "mean loss"
_MOST_CHECKS = 10
# Validating an example costs a third of training on it, so checks add at most about 7% to a run.
_TRAINED_PER_VALIDATED = 5


@dataclass
class History:
    """`figures` has an entry for each step that was validated. Step 0 is the starting model."""

    figures: dict[int, Metrics] = field(default_factory=dict)
    best_weights: Weights = field(default_factory=dict)

    @property
    def best_step(self) -> int:
        """Of equals the latest, so that an objective that reports no loss keeps its training."""
        return min(self.figures, key=lambda step: (total_loss(self.figures[step]), -step))

    def record(self, step: int, metrics: Metrics, weights: Weights) -> None:
        self.figures[step] = metrics
        if self.best_step == step:
            self.best_weights = {name: each.to("cpu", copy=True) for name, each in weights.items()}


def total_loss(metrics: Metrics) -> float:
    """`mean loss`, or else `loss`, or else the sum of the figures whose names end in `loss`."""
    total = sum(value for name, value in metrics.items() if name.endswith("loss"))
    total = metrics.get(MEAN_LOSS, metrics.get("loss", total))
    return math.inf if math.isnan(total) else total


def steps_between_checks(steps: int, batch_size: int, held_out: int) -> int:
    return math.ceil(max(steps / _MOST_CHECKS, _TRAINED_PER_VALIDATED * held_out / batch_size))


def describe(metrics: Metrics) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())
