"""Cross-validate the fitted step for key sentences, whole and without each group of features.

    python benchmarks/ablation.py graded.jsonl news.jsonl:0.1 --budget 50 --background train.jsonl

The files are those of `kse-edge fit`. Graded documents whose `source` has the same part before a
colon, such as a repository's name, stay in one fold.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer

from kse_edge import Extractor
from kse_edge.export.fitting.background import learn_background, read_texts
from kse_edge.export.fitting.job import NOVELTY_WEIGHT, observe_all, sample
from kse_edge.export.fitting.key_sentences import FEATURES, Observation, as_case, fit_blend
from kse_edge.export.training.data import read_sources
from kse_edge.runtime.bundle.fitted import Fitted
from kse_edge.runtime.evaluation.commands import Budgets, Threads
from kse_edge.runtime.evaluation.labels import acceptance_and_junk, is_long
from kse_edge.runtime.evaluation.measures import DEFAULT_BUDGET
from kse_edge.runtime.evaluation.overlap import overlap
from kse_edge.runtime.evaluation.report import markdown_table
from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.choosing import Chooser
from kse_edge.runtime.ranking.selection import Choice, Scored, select
from kse_edge.runtime.records.labelled import Grade, Labelled
from kse_edge.runtime.records.pairs import read_examples
from kse_edge.runtime.splitting.units import units

GROUPS = {
    "likelihood": "likelihood best_nearby",
    "best nearby": "best_nearby",
    "form": "length short stop digit context stop_share context_share",
    "place": "offset offset_if_long lead near_end opens_paragraph paragraph_size",
    "topic": "centrality like_opening like_headings like_previous introduces "
    "word_recurrence phrase_recurrence opening_recurrence",
    "wording table": "wording",
    "genre table": "genre",
}
FOLDS = 4
_ALL = Budget(ratio=1.0)


def folds_of(observations: Sequence[Observation]) -> list[int]:
    """The largest group goes first, each into the fold that is then smallest."""
    groups = [
        getattr(each.example, "source", "").partition(":")[0] or index
        for index, each in enumerate(observations)
    ]
    sizes, assigned = [0] * FOLDS, {}
    for group, size in Counter(groups).most_common():
        assigned[group] = sizes.index(min(sizes))
        sizes[assigned[group]] += size
    return [assigned[group] for group in groups]


def cross_validate(
    observations: Sequence[Observation], start: Fitted, names: dict[str, list[str]] = FEATURES
) -> list[list[float]]:
    """Each document's logits, from a blend that was fitted without its fold."""
    chooser, folds = Chooser(start), folds_of(observations)
    cases = [as_case(chooser, each) for each in observations]
    choosers = [
        Chooser(
            fit_blend([c for c, own in zip(cases, folds, strict=True) if own != n], start, names)
        )
        for n in range(FOLDS)
    ]
    return [
        choosers[n].logits(case.features).tolist() for case, n in zip(cases, folds, strict=True)
    ]


def choices(observation: Observation, logits: list[float], novelty: float) -> Iterator[Choice]:
    prepared = observation.prepared
    return select(Scored(prepared.candidates, logits, prepared.tokens, novelty, True), _ALL)


def figures(
    sets: Sequence[tuple[str, int, Sequence[Observation]]],
    logits: Sequence[list[float]],
    novelty: float = NOVELTY_WEIGHT,
) -> dict[str, float]:
    """Acceptance over all graded documents, and each set of pairs' coverage less its lead's."""
    rows: dict[str, list[float]] = {"acceptance": [], "junk": [], "long": []}
    own_logits = iter(logits)
    for name, budget, observations in sets:
        for each in observations:
            example, candidates = each.example, each.prepared.candidates
            order = (index for index, _ in choices(each, next(own_logits), novelty))
            if isinstance(example, Labelled):
                picks = [candidates.spans[index] for index in islice(order, len(example.top))]
                accepted, junk = acceptance_and_junk(example, picks)
                rows["junk"].append(junk)
                parts = ["long"] * is_long(example.text) + [example.field] * bool(example.field)
                for part in ["acceptance", *parts]:
                    rows.setdefault(part, []).append(accepted)
            elif len(units(example.summary)) > 1:
                ranked = (candidates.texts[index] for index in order)
                ours, lead = (
                    overlap(texts, example.summary, budget).coverage
                    for texts in (ranked, candidates.texts)
                )
                rows.setdefault(name, []).append(ours - lead)
    return {name: fmean(values) for name, values in rows.items() if values}


def calibration(observations: Sequence[Observation], logits: Sequence[list[float]]) -> str:
    scores, accepted = [], []
    for each, own in zip(observations, logits, strict=True):
        if isinstance(each.example, Labelled):
            grades = each.example.grade(each.prepared.spans)
            for index, score in choices(each, own, NOVELTY_WEIGHT):
                scores.append(score)
                accepted.append(grades[index] >= Grade.GOOD)
    bins = np.minimum(np.array(scores) * 5, 4).astype(int)
    rows = [
        [f"{n / 5:.1f} to {(n + 1) / 5:.1f}", f"{(bins == n).sum():,}"]
        + [f"{np.mean(values, where=bins == n):.2f}" for values in (scores, accepted)]
        for n in np.unique(bins)
    ]
    return markdown_table(["score", "sentences", "mean score", "share accepted"], rows)


def main(
    data: Annotated[list[str], typer.Argument(metavar="FILE[:WEIGHT]...")],
    background: Annotated[list[str], typer.Option(metavar="FILE[:SHARE]", help="Repeatable.")],
    budgets: Budgets = None,
    model: Annotated[str | None, typer.Option(help="[default: the bundled model]")] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            help="Features to leave out, with commas between. Repeatable. [default: groups]"
        ),
    ] = None,
    threads: Threads = None,
) -> None:
    extractor = Extractor.load(model, threads=threads)
    reading = ("text", "summary", None, read_examples)
    sets = [
        (Path(name).name.split(".")[0], budget, observe_all(extractor, [source]))
        for name, budget, source in zip(
            data, cycle(budgets or [DEFAULT_BUDGET]), read_sources(data, *reading)
        )
    ]
    observations = [each for *_, own in sets for each in own]
    examples = [each for source in read_sources(background, *reading) for each in sample(*source)]
    texts = read_texts(extractor.preparer, examples)
    learn = partial(learn_background, texts, extractor.manifest.vocabulary_size)

    logits = cross_validate(observations, learn())
    results = {"all features": figures(sets, logits)}
    results["no novelty"] = figures(sets, logits, novelty=0)
    results["the likelihood alone"] = figures(
        sets, [each.likelihoods.tolist() for each in observations], 0
    )
    for name, group in ({each: each for each in without} if without else GROUPS).items():
        left_out = set(re.split("[, ]+", group))
        names = {key: [n for n in own if n not in left_out] for key, own in FEATURES.items()}
        results[f"no {name}"] = figures(sets, cross_validate(observations, learn(left_out), names))
    rows = [[name, *(f"{value:.1f}" for value in each.values())] for name, each in results.items()]
    print(markdown_table(["", *results["all features"]], rows))
    print(calibration(observations, logits))


if __name__ == "__main__":
    typer.run(main)
