"""Weighted sums of features, fitted to groups of candidates by L-BFGS."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kse_edge.runtime.arrays import Doubles
from kse_edge.runtime.bundle.fitted import Weights
from kse_edge.runtime.ranking.features import Features

_MAX_STEPS = 150
# How hard weights are pulled towards zero, or towards those of an earlier fit, in cases.
_PULL_TO_ZERO, _PULL_TO_EARLIER = 0.25, 5.0


class Case(NamedTuple):
    """The candidates of one document or question, each with a target from 0 to 1."""

    features: Features
    targets: Doubles
    order_weight: float = 1.0  # of putting the targets first
    odds_weight: float = 1.0  # of each logit being right by itself


class Cases:
    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases
        self._sizes = [len(case.targets) for case in cases]
        self._groups = torch.arange(len(cases)).repeat_interleave(torch.tensor(self._sizes))
        self._targets = _tensor(np.concatenate([case.targets for case in cases]))
        self._totals = self._by_case(self._targets)
        self._order_weights = _tensor([case.order_weight for case in cases]) * (self._totals > 0)
        self._odds_weights = _tensor([case.odds_weight for case in cases])[self._groups]

    def columns(self, names: Sequence[str]) -> Tensor:
        """[candidates, names]"""
        columns = np.empty((len(self._targets), len(names)), np.float32)
        for case, rows in zip(self._cases, np.split(columns, np.cumsum(self._sizes)), strict=False):
            for index, name in enumerate(names):
                rows[:, index] = case.features[name]
        return torch.from_numpy(columns)

    def odds_loss(self, logits: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            logits, self._targets, self._odds_weights, reduction="sum"
        )

    def all_first_loss(self, logits: Tensor) -> Tensor:
        """The cross-entropy of each case's softmax against its targets."""
        wanted = self._by_case(logits * self._targets) / self._totals.clamp(min=1e-9)
        return self._order_weights @ (self._log_total(logits, 1.0) - wanted)

    def any_first_loss(self, logits: Tensor) -> Tensor:
        """It is enough that one target comes first."""
        missed = self._log_total(logits, 1.0) - self._log_total(logits, self._targets)
        return self._order_weights @ missed

    def _log_total(self, logits: Tensor, weights: Tensor | float) -> Tensor:
        return (self._by_case(logits.clamp(-40, 40).exp() * weights) + 1e-20).log()

    def _by_case(self, values: Tensor) -> Tensor:
        return torch.zeros(len(self._sizes)).index_add(0, self._groups, values)


class Sum:
    """A weighted sum, trained on standardised features so that one pull suits them all."""

    def __init__(self, cases: Cases, names: Sequence[str], earlier: Weights | None = None) -> None:
        columns = cases.columns(names)
        self._names, self._means = names, columns.mean(0)
        # A feature that hardly varies in a few new cases must not be free to leave its weight.
        spreads = (columns - self._means).square().mean(0).sqrt()
        self._scales = spreads.clamp(min=1.0 if earlier else 0.05)
        self._inputs = (columns - self._means) / self._scales
        self._pull = _PULL_TO_EARLIER if earlier else _PULL_TO_ZERO
        raw = _tensor([(earlier or {}).get(name, 0.0) for name in names])
        constant = raw @ self._means + (earlier or {}).get("constant", 0.0)
        self._anchor = torch.cat([raw * self._scales, constant[None]])
        self.parameters = self._anchor.clone().requires_grad_()

    def __call__(self) -> Tensor:
        return self._inputs @ self.parameters[:-1] + self.parameters[-1]

    def penalty(self) -> Tensor:
        return self._pull * (self.parameters - self._anchor).square().sum()

    def weights(self) -> dict[str, float]:
        parameters = self.parameters.detach()
        raw = parameters[:-1] / self._scales
        values = [*raw.tolist(), float(parameters[-1] - raw @ self._means)]
        names = [*self._names, "constant"]
        return {name: round(value, 4) for name, value in zip(names, values, strict=True)}


def minimise(loss: Callable[[], Tensor], sums: Sequence[Sum], *others: Tensor) -> None:
    parameters = [*(each.parameters for each in sums), *others]
    optimiser = torch.optim.LBFGS(
        parameters, max_iter=_MAX_STEPS, history_size=20, line_search_fn="strong_wolfe"
    )

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        total = loss() + torch.stack([each.penalty() for each in sums]).sum()
        total.backward()
        return total

    optimiser.step(evaluate)


def feature_names(features: Mapping[str, object]) -> list[str]:
    return [name for name in features if name != "constant"]


def _tensor(values: object) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32)
