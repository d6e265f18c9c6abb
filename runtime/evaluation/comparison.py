"""Compare models on the same texts, resample by resample."""

from collections.abc import Sequence
from dataclasses import replace

from kse_edge.runtime.evaluation.bootstrap import Estimate
from kse_edge.runtime.evaluation.study import Result

_LOWER_IS_BETTER = {"junk", "control_f1"}
# A bootstrap of fewer cases gives intervals that are too narrow to decide by.
_FEWEST_CASES = 20


def with_differences(result: Result, names: Sequence[str]) -> Result:
    """Add the figures of each later ranker in `names`, less those of the first."""
    if not result.rankers:
        return result
    first = {key: each for key, each in result.rankers[names[0]].items() if "_minus_" not in key}
    differences = {
        name: {key: result.rankers[name][key] - each for key, each in first.items()}
        for name in names[1:]
    }
    return replace(result, differences=differences)


def verdict(figure: str, difference: Estimate, cases: int) -> str:
    low, high = difference.interval
    if cases < _FEWEST_CASES:
        return "too few to tell"
    if low <= 0 <= high:
        return "no clear difference"
    return "better" if (high < 0) == (figure in _LOWER_IS_BETTER) else "worse"
