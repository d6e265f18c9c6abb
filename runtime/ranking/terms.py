"""A document as a sparse tf-idf matrix, and what its candidates share."""

import numpy as np

from kse_edge.runtime.arrays import Doubles, Ints, Truths

_TINY = 1e-9


class Terms:
    """One entry for each distinct term of each candidate, sorted by term and then by candidate."""

    def __init__(self, terms: Ints, rows: Ints, count: int) -> None:
        """`terms` and `rows` describe every occurrence. There are `count` rows."""
        keys = terms * count + rows
        order = keys.argsort()
        order = order[_starts(keys[order])]
        self._count, self._rows = count, rows[order]
        self._is_first = _starts(terms[order])
        self._terms = self._is_first.cumsum() - 1
        self._holders = np.bincount(self._terms)[self._terms]
        weights = np.log((count + 1) / self._holders)
        self._weights = weights / np.sqrt(self._by_row(weights**2) + _TINY)[self._rows]

    def likeness(self, to: Truths) -> Doubles:
        """Each candidate's cosine with the sum of the marked ones, less its own part in that."""
        own = self._weights * to[self._rows]
        total = np.bincount(self._terms, own)
        shared = self._by_row(self._weights * (total[self._terms] - own))
        return shared / float(np.sqrt(total @ total) + _TINY)

    def likeness_to_previous(self) -> Doubles:
        follows = ~self._is_first[1:] & (self._rows[1:] == self._rows[:-1] + 1)
        products = self._weights[1:] * self._weights[:-1] * follows
        return np.bincount(self._rows[1:], products, self._count).astype(np.float64)

    def recurrence(self) -> Doubles:
        """The sum, over each candidate's terms, of the log of how many candidates hold them."""
        return self._by_row(np.log(self._holders))

    def introductions(self) -> Doubles:
        """The weight of the terms that each candidate is the first to use, by how they recur."""
        return self._by_row(self._is_first * np.log(self._holders) * self._weights)

    def _by_row(self, values: Doubles) -> Doubles:
        return np.bincount(self._rows, values, self._count).astype(np.float64, copy=False)


def _starts(ordered: Ints) -> Truths:
    """Whether each value is the first of its run."""
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts
