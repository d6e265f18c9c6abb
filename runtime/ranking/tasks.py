"""A request on its way through the model: windows to score, and then a ranking."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.engine.layouts import Model
from kse_edge.runtime.ranking.choosing import Chooser
from kse_edge.runtime.ranking.likelihoods import score_windows
from kse_edge.runtime.ranking.priors import apply_priors, measure_centralities
from kse_edge.runtime.ranking.questions import Inquiry
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.ranking.selection import Scored
from kse_edge.runtime.tokens.candidates import Candidates
from kse_edge.runtime.tokens.preparation import Prepared, Preparer
from kse_edge.runtime.tokens.request import Request
from kse_edge.runtime.tokens.windows import Window


@dataclass
class Task:
    """`log_probs` grows, a window at a time, until it is as long as `windows`."""

    chars: int
    windows: list[Window]
    finish: Callable[[Sequence[Floats]], Scored]
    log_probs: list[Floats] = field(default_factory=list)

    @property
    def is_done(self) -> bool:
        return len(self.log_probs) == len(self.windows)

    @property
    def share_done(self) -> float:
        return len(self.log_probs) / len(self.windows) if self.windows else 1.0

    def ranking(self) -> Ranking:
        return Ranking(self.finish(self.log_probs))


def start_task(preparer: Preparer, chooser: Chooser | None, request: Request) -> Task:
    document, unit, query = request
    if query is not None:
        return start_inquiry(preparer, Candidates.of(document, unit), query)
    prepared = preparer.prepare(document, unit)
    finish = partial(_score_key_sentences, prepared, preparer.settings, chooser)
    return Task(len(prepared.text), prepared.windows, finish)


def start_inquiry(preparer: Preparer, candidates: Candidates, query: str) -> Task:
    inquiry = Inquiry(preparer, candidates, query)
    return Task(len(candidates.document.text), inquiry.windows, inquiry.score)


def advance(model: Model, tasks: Sequence[Task], tokens: int) -> None:
    """Score the next windows, until they hold `tokens`. A scrap that would be left goes along."""
    waiting = [(task, each) for task in tasks for each in task.windows[len(task.log_probs) :]]
    totals = list(accumulate(len(window.tokens) for _, window in waiting))
    if totals and totals[-1] > 1.5 * tokens:
        del waiting[bisect_left(totals, tokens) + 1 :]
    results = model.log_probs([window for _, window in waiting])
    for (task, _), log_probs in zip(waiting, results, strict=True):
        task.log_probs.append(log_probs)


def _score_key_sentences(
    prepared: Prepared, settings: Settings, chooser: Chooser | None, log_probs: Sequence[Floats]
) -> Scored:
    candidates, tokens = prepared.candidates, prepared.tokens
    scores = []
    if tokens:
        likelihoods = score_windows(prepared.windows, log_probs, settings)
        if chooser:
            scores = chooser.logits(chooser.features(candidates, tokens, likelihoods)).tolist()
        else:
            centralities = measure_centralities(tokens)
            scores = apply_priors(likelihoods.tolist(), tokens, centralities, settings)
    return Scored(candidates, scores, tokens, settings.novelty_weight, are_logits=bool(chooser))
