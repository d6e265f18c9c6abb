"""Percentile bootstrap intervals over documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kse_edge.runtime.arrays import Doubles

RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Estimate:
    """A statistic of the documents as they are, followed by its value in every resample."""

    draws: Doubles

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%."""
        low, high = np.percentile(self.draws[1:], [2.5, 97.5])
        return float(low), float(high)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """A paired difference, if both come from the same documents and seed."""
        return Estimate(self.draws - other.draws)


def resampled_means(rows: Sequence[Sequence[float]], seed: int) -> Doubles:
    """(documents, columns) -> (columns, 1 + RESAMPLES): the draws of each column's mean."""
    values = np.array(rows, np.float64)
    size = len(values)
    rng = np.random.default_rng(seed)
    resamples = (np.bincount(rng.integers(size, size=size), None, size) for _ in range(RESAMPLES))
    means = [values.mean(axis=0), *(weights @ values / size for weights in resamples)]
    return np.transpose(np.array(means, np.float64))


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    return Estimate(np.mean([estimate.draws for estimate in estimates], axis=0))
