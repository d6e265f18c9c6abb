"""Fit a bundle's priors to your pairs, cross-validate the fit, and ablate each prior.

    python benchmarks/priors.py news.jsonl meetings.jsonl --budget 50 --budget 150

The model runs once. To adopt the result, put it in the checkpoint's kse_edge.json and export.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray

from kse_edge import Extractor
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.evaluation import commands as shared
from kse_edge.runtime.evaluation.measures import DEFAULT_BUDGET
from kse_edge.runtime.evaluation.overlap import overlap
from kse_edge.runtime.evaluation.report import markdown_table
from kse_edge.runtime.evaluation.study import read_sets
from kse_edge.runtime.options import Options
from kse_edge.runtime.ranking.likelihoods import score_candidates
from kse_edge.runtime.ranking.priors import apply_priors, measure_centralities
from kse_edge.runtime.ranking.selection import select
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting import unwrap
from kse_edge.runtime.splitting.units import units
from kse_edge.runtime.tokens.preparation import Document

# Each set's coverage, document by document.
Coverages = list[NDArray[np.float64]]

STEPS = {
    "position_weight": 0.4,
    "flat_opening": 0.05,
    "central_opening": 0.1,
    "centrality_weight": 0.4,
    "length_weight": 0.1,
    "novelty_weight": 0.5,
}
ABLATIONS = {
    "no position prior": {"position_weight": 0.0},
    "position trusted everywhere": {"flat_opening": 0.0, "central_opening": 0.0},
    "no centrality": {"centrality_weight": 0.0},
    "no length term": {"length_weight": 0.0},
    "no novelty": {"novelty_weight": 0.0},
    "model alone": dict.fromkeys(STEPS, 0.0),
}
FOLDS = 4
# A smaller gain in mean coverage is noise.
MIN_GAIN = 0.03


@dataclass(frozen=True)
class Scored:
    document: Document
    likelihoods: list[float]
    centralities: list[float]
    summary: str
    budget: int

    def coverage(self, settings: Settings) -> float:
        document = self.document
        scores = apply_priors(self.likelihoods, document.tokens, self.centralities, settings)
        enough = Options(top_k=3 + self.budget // 8)
        choices = select(document, scores, enough, settings.novelty_weight)
        spans = (document.spans[choice.candidate] for choice in choices)
        ranking = (unwrap(document.text[start:end]) for start, end, _ in spans)
        return overlap(ranking, self.summary, self.budget).coverage


def _usable(pair: Pair) -> bool:
    return len(units(pair.summary)) > 1 and bool(units(pair.text))


def score(extractor: Extractor, pair: Pair, budget: int) -> Scored:
    document = extractor.preparer.prepare(pair.text)
    log_probs = np.concatenate(extractor.model.log_probs(document.windows))
    candidates = [tokens for window in document.windows for tokens in window.candidates]
    likelihoods = score_candidates(log_probs, candidates, extractor.manifest.settings).tolist()
    return Scored(
        document, likelihoods, measure_centralities(document.tokens), pair.summary, budget
    )


def climb(start: Settings, quality: Callable[[Settings], float]) -> Settings:
    """Step one weight at a time, for as long as that helps."""
    while True:
        neighbours = [
            replace(start, **{name: value})
            for name, step in STEPS.items()
            for sign in (1, -1)
            if (value := round(getattr(start, name) + sign * step, 3)) >= 0
        ]
        best = max(neighbours, key=quality)
        if quality(best) < quality(start) + MIN_GAIN:
            return start
        start = best


def fit(
    start: Settings, coverages: Callable[[Settings], Coverages], left_out: int | None
) -> Settings:
    def quality(settings: Settings) -> float:
        kept = [each[np.arange(len(each)) % FOLDS != left_out] for each in coverages(settings)]
        return float(np.mean([each.mean() for each in kept]))

    return climb(start, quality)


def cross_validate(start: Settings, coverages: Callable[[Settings], Coverages]) -> Coverages:
    """Each document's coverage under weights that were fitted without it."""
    held_out = [each.copy() for each in coverages(start)]
    for fold in range(FOLDS):
        for target, source in zip(held_out, coverages(fit(start, coverages, fold)), strict=True):
            target[fold::FOLDS] = source[fold::FOLDS]
    return held_out


def row(name: str, coverages: Coverages, reference: Coverages) -> Sequence[str]:
    changes = [ours - theirs for ours, theirs in zip(coverages, reference, strict=True)]
    error = np.sqrt(sum(each.var() / len(each) for each in changes)) / len(changes)
    means = [each.mean() for each in coverages]
    change = f"{np.mean([each.mean() for each in changes]):+.2f} ± {1.96 * error:.2f}"
    return [name, *(f"{mean:.1f}" for mean in [*means, np.mean(means)]), change]


def main(
    paths: shared.PairFiles,
    budgets: shared.Budgets = None,
    model: Annotated[str | None, typer.Option(help="[default: the bundled model]")] = None,
    threads: shared.Threads = None,
) -> None:
    extractor = Extractor.load(model, threads=threads)
    sets = [
        [score(extractor, pair, each.budget) for pair in each.pairs if _usable(pair)]
        for each in read_sets(paths, budgets or [DEFAULT_BUDGET], None)
    ]

    @functools.cache
    def coverages(settings: Settings) -> Coverages:
        return [np.array([each.coverage(settings) for each in scored]) for scored in sets]

    own = extractor.manifest.settings
    fitted = fit(own, coverages, left_out=None)
    results = {"the bundle's priors": coverages(own)}
    results |= {name: coverages(replace(own, **change)) for name, change in ABLATIONS.items()}
    results["refitted"] = coverages(fitted)
    results["refitted, cross-validated"] = cross_validate(own, coverages)
    header = ["coverage", *(Path(path).stem for path in paths), "mean", "change"]
    print(
        markdown_table(header, [row(name, each, coverages(own)) for name, each in results.items()])
    )
    print("Refitted:", {name: getattr(fitted, name) for name in STEPS})


if __name__ == "__main__":
    typer.run(main)
