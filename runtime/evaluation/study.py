"""Run rankers over sets of pairs, and estimate each figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from kse_edge.runtime.evaluation.bootstrap import Estimate, mean_of, resampled_means
from kse_edge.runtime.evaluation.measures import Measure
from kse_edge.runtime.evaluation.overlap import Overlap, overlap
from kse_edge.runtime.evaluation.protocol import Trial, count, make_trials, precision_recall_f1
from kse_edge.runtime.evaluation.rankers import Lead, Oracle, Random, Ranker
from kse_edge.runtime.records.pairs import Pair, read_pairs
from kse_edge.runtime.splitting.units import units

Figures = dict[str, Estimate]

_progress = partial(tqdm, unit="text", leave=False, disable=None)


class PairSet(NamedTuple):
    source: str
    pairs: list[Pair]
    budget: int


@dataclass(frozen=True)
class Result:
    """One measure on one set, or the mean over sets, for which `source` and `budget` are None."""

    source: str | None
    measure: Measure
    budget: int | None
    documents: int
    skipped: int
    rankers: dict[str, Figures]


def read_sets(
    paths: Sequence[Path], budgets: Sequence[int], limit: int | None = None, **reading: Any
) -> list[PairSet]:
    """`budgets` holds one for all files or one for each. `reading` goes to `read_pairs`."""
    if len(budgets) not in (1, len(paths)):
        raise ValueError(
            f"There are {len(budgets)} budgets for {len(paths)} file(s). "
            "Give --budget once, or once for each file."
        )
    sets = []
    for index, path in enumerate(paths):
        pairs = list(islice(read_pairs(path, **reading), limit))
        if not pairs:
            raise ValueError(f"{path} holds no pairs to evaluate.")
        sets.append(PairSet(str(path), pairs, budgets[index % len(budgets)]))
    return sets


def run_study(
    sets: Sequence[PairSet],
    rankers: Mapping[str, Ranker],
    measures: Sequence[Measure] = tuple(Measure),
    seed: int = 0,
) -> Iterator[Result]:
    """Each measure on each set, beside lead, random and oracle; then its mean over the sets."""
    for measure in dict.fromkeys(measures):
        results = []
        for each in sets:
            references = {"lead": Lead(), "random": Random(seed), "oracle": Oracle(each.budget)}
            try:
                results.append(_measure(each, {**rankers, **references}, measure, seed))
            except ValueError as error:
                raise ValueError(f"{each.source}: {error}") from error
            yield results[-1]
        if len(results) > 1 and all(result.documents for result in results):
            yield _mean_over_sets(results)


def _measure(pair_set: PairSet, rankers: dict[str, Ranker], measure: Measure, seed: int) -> Result:
    source, pairs, budget = pair_set
    if measure == Measure.COVERAGE:
        cases: list[Any] = [pair for pair in pairs if len(units(pair.summary)) > 1]
        figures_of = partial(_overlap_figures, budget=budget)
    else:
        cases = make_trials(pairs, measure, seed)
        figures_of = partial(_protocol_figures)
    rows = {
        name: figures_of(ranker, _progress(cases, f"{measure}, {name}"), seed)
        for name, ranker in rankers.items()
        if cases
    }
    if measure == Measure.COVERAGE:
        for figures in rows.values():
            figures["coverage_minus_lead"] = figures["coverage"] - rows["lead"]["coverage"]
    return Result(source, measure, budget, len(cases), len(pairs) - len(cases), rows)


def _overlap_figures(ranker: Ranker, pairs: Sequence[Pair], seed: int, budget: int) -> Figures:
    rows = [overlap(ranker.rank(pair), pair.summary, budget) for pair in pairs]
    return dict(zip(Overlap._fields, map(Estimate, resampled_means(rows, seed)), strict=True))


def _protocol_figures(ranker: Ranker, trials: Sequence[tuple[Trial, Trial]], seed: int) -> Figures:
    means = resampled_means([_play(ranker, own, control) for own, control in trials], seed)
    precision, recall, f1 = precision_recall_f1(means[:3])
    *_, control_f1 = precision_recall_f1(means[3:6])
    return {
        "precision": Estimate(precision),
        "recall": Estimate(recall),
        "f1": Estimate(f1),
        "control_f1": Estimate(control_f1),
        "own_above_control": Estimate(100 * means[6]),
    }


def _play(ranker: Ranker, own: Trial, control: Trial) -> list[float]:
    """Both trials' counts, then whether the true headline scored higher; a tie is half."""
    own_scores = ranker.score(own.pair, own.candidates)
    control_scores = ranker.score(control.pair, control.candidates)
    margin = own_scores[own.place] - control_scores[control.place]
    return [*count(own, own_scores), *count(control, control_scores), np.heaviside(margin, 0.5)]


def _mean_over_sets(results: Sequence[Result]) -> Result:
    rows = {
        name: {key: mean_of([each.rankers[name][key] for each in results]) for key in figures}
        for name, figures in results[0].rankers.items()
    }
    documents = sum(result.documents for result in results)
    skipped = sum(result.skipped for result in results)
    return Result(None, results[0].measure, None, documents, skipped, rows)
