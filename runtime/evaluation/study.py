"""Run rankers over sets of pairs or labelled documents, and estimate each figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from kse_edge.runtime.evaluation.bootstrap import Estimate, mean_of, resampled_means
from kse_edge.runtime.evaluation.labels import groups, judge_answers, judge_choices
from kse_edge.runtime.evaluation.measures import Measure
from kse_edge.runtime.evaluation.overlap import Overlap, overlap
from kse_edge.runtime.evaluation.protocol import Trial, count, make_trials, precision_recall_f1
from kse_edge.runtime.evaluation.rankers import (
    BM25,
    Answerer,
    Lead,
    Longest,
    Oracle,
    Random,
    Ranker,
)
from kse_edge.runtime.records.labelled import Labelled
from kse_edge.runtime.records.pairs import Pair, read_examples
from kse_edge.runtime.splitting.units import units

Figures = dict[str, Estimate]

_progress = partial(tqdm, unit="text", leave=False, disable=None)


class PairSet(NamedTuple):
    source: str
    pairs: list[Pair]
    budget: int
    labelled: Sequence[Labelled] = ()

    def has(self, measure: Measure) -> bool:
        if measure == Measure.ACCEPTANCE:
            return any(each.top for each in self.labelled)
        if measure == Measure.ANSWERS:
            return any(each.answers for document in self.labelled for each in document.questions)
        return bool(self.pairs)


@dataclass(frozen=True)
class Result:
    """One measure on one set, or the mean over sets, for which `source` and `budget` are None."""

    source: str | None
    measure: Measure
    budget: int | None
    documents: int
    skipped: int
    rankers: dict[str, Figures]
    differences: dict[str, Figures] = field(default_factory=dict)  # from the first ranker


def read_sets(
    paths: Sequence[Path], budgets: Sequence[int], limit: int | None = None, **reading: Any
) -> list[PairSet]:
    """`budgets` holds one for all files or one for each. `reading` goes to `read_examples`."""
    if len(budgets) not in (1, len(paths)):
        raise ValueError(
            f"There are {len(budgets)} budgets for {len(paths)} file(s). "
            "Give --budget once, or once for each file."
        )
    sets = []
    for index, path in enumerate(paths):
        examples = list(islice(read_examples(path, **reading), limit))
        if not examples:
            raise ValueError(f"{path} holds no pairs to evaluate.")
        pairs = [each for each in examples if isinstance(each, Pair)]
        labelled = [each for each in examples if isinstance(each, Labelled)]
        sets.append(PairSet(str(path), pairs, budgets[index % len(budgets)], labelled))
    return sets


def run_study(
    sets: Sequence[PairSet],
    rankers: Mapping[str, Ranker | Answerer],
    measures: Sequence[Measure] = tuple(Measure),
    seed: int = 0,
) -> Iterator[Result]:
    """Each measure on each set that has its labels, beside the references; then its mean."""
    if not any(each.has(measure) for each in sets for measure in measures):
        raise ValueError(
            f"These files have no labels for {', '.join(measures)}. Acceptance needs 'top' "
            "sentences, answers need 'questions', and the other measures need summaries."
        )
    for measure in dict.fromkeys(measures):
        results = []
        for each in (each for each in sets if each.has(measure)):
            try:
                whole, *parts = _measure(each, rankers, measure, seed)
            except ValueError as error:
                raise ValueError(f"{each.source}: {error}") from error
            results.append(whole)
            yield from (whole, *parts)
        if len(results) > 1 and all(result.documents for result in results):
            yield _mean_over_sets(results)


def _measure(
    each: PairSet, methods: Mapping[str, Ranker | Answerer], measure: Measure, seed: int
) -> list[Result]:
    """The result for the whole set, and then any for its parts."""
    if measure == Measure.ANSWERS:
        answerers = {name: one for name, one in methods.items() if isinstance(one, Answerer)}
        return [_measure_answers(each, answerers | {"bm25": BM25()}, seed)]
    rankers = {name: one for name, one in methods.items() if isinstance(one, Ranker)}
    rankers |= {"lead": Lead(), "random": Random(seed)}
    if measure == Measure.ACCEPTANCE:
        return _measure_acceptance(each, rankers | {"longest": Longest()}, seed)
    return [_measure_pairs(each, rankers | {"oracle": Oracle(each.budget)}, measure, seed)]


def _measure_acceptance(each: PairSet, rankers: dict[str, Ranker], seed: int) -> list[Result]:
    graded = [document for document in each.labelled if document.top]
    rows = {name: judge_choices(one, _progress(graded, name)) for name, one in rankers.items()}
    parts = [(f"{each.source}, {name}", members) for name, members in groups(graded)]
    results = []
    for source, members in [(each.source, list(range(len(graded)))), *parts]:
        figures = {
            name: _estimate(["acceptance", "junk"], [own[index] for index in members], seed)
            for name, own in rows.items()
        }
        results.append(Result(source, Measure.ACCEPTANCE, None, len(members), 0, figures))
    return results


def _measure_answers(each: PairSet, answerers: dict[str, Answerer], seed: int) -> Result:
    rows = {
        name: judge_answers(one, _progress(each.labelled, name)) for name, one in answerers.items()
    }
    figures = {name: _estimate(["accuracy"], own, seed) for name, own in rows.items()}
    for own in figures.values():
        own["accuracy_minus_bm25"] = own["accuracy"] - figures["bm25"]["accuracy"]
    asked, measured = sum(len(one.questions) for one in each.labelled), len(rows["bm25"])
    return Result(each.source, Measure.ANSWERS, None, measured, asked - measured, figures)


def _estimate(names: Sequence[str], rows: Sequence[Sequence[float]], seed: int) -> Figures:
    return dict(zip(names, map(Estimate, resampled_means(rows, seed)), strict=True))


def _measure_pairs(
    pair_set: PairSet, rankers: dict[str, Ranker], measure: Measure, seed: int
) -> Result:
    source, pairs, budget, _ = pair_set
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
    return _estimate(Overlap._fields, rows, seed)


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
