"""Coverage and ROUGE: how much of a summary the top of a ranking holds."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from kse_edge.runtime.splitting.units import bigrams, units


class Overlap(NamedTuple):
    """Percentages. Coverage is a recall, and each ROUGE is an F1."""

    coverage: float
    rouge_1: float
    rouge_2: float
    rouge_l: float


def overlap(ranking: Iterable[str], summary: str, budget: int) -> Overlap:
    """Compare the first `budget` units of the ranked sentences with a summary of two or more."""
    chosen = _within_budget(ranking, budget)
    chosen_units = list(chain.from_iterable(chosen))
    chosen_bigrams = [bigram for sentence in chosen for bigram in pairwise(sentence)]
    target = units(summary)
    wanted = bigrams(target)
    return Overlap(
        100 * len(wanted.intersection(chosen_bigrams)) / len(wanted),
        _rouge_n(chosen_units, target),
        _rouge_n(chosen_bigrams, list(pairwise(target))),
        _f1(_longest_common_subsequence(chosen_units, target), chosen_units, target),
    )


def _within_budget(ranking: Iterable[str], budget: int) -> list[list[str]]:
    chosen = []
    for sentence in ranking:
        chosen.append(units(sentence)[:budget])
        budget -= len(chosen[-1])
        if not budget:
            break
    return chosen


def _rouge_n(chosen: Sequence[Hashable], target: Sequence[Hashable]) -> float:
    return _f1((Counter(chosen) & Counter(target)).total(), chosen, target)


def _f1(shared: int, chosen: Sequence[Hashable], target: Sequence[Hashable]) -> float:
    return 200 * shared / (len(chosen) + len(target))


def _longest_common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    """The bit-parallel form: a row of the usual table is one integer, with a 0 at each step up."""
    places: dict[str, int] = {}
    for index, unit in enumerate(first):
        places[unit] = places.get(unit, 0) | 1 << index
    row = full = (1 << len(first)) - 1
    for unit in second:
        matches = row & places.get(unit, 0)
        row = ((row + matches) | (row - matches)) & full
    return len(first) - row.bit_count()
