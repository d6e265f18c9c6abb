"""The paper's protocol: can a ranker find the headline among a text's clauses?"""

import random
from collections.abc import Sequence
from typing import NamedTuple

from kse_edge.runtime.arrays import Doubles
from kse_edge.runtime.evaluation.measures import Measure
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting import Span, split_clauses, split_sentences, unwrap
from kse_edge.runtime.splitting.spans import is_terminated, is_wide
from kse_edge.runtime.splitting.units import units

MIN_CLAUSES = 3
TOP = 3
# The protocol is made for short texts. Every clause against every window would be quadratic.
OPENING_UNITS = 400


class Trial(NamedTuple):
    """`candidates[place]` is the headline on trial. `pair.text` is what a ranker may read."""

    pair: Pair
    candidates: list[str]
    place: int


class Counts(NamedTuple):
    true_positives: int
    false_positives: int
    false_negatives: int


def opening_clauses(text: str) -> tuple[str, list[Span]]:
    """The text's sentences until OPENING_UNITS are reached, and their clauses."""
    clauses: list[Span] = []
    size = 0
    for sentence in split_sentences(text):
        if size >= OPENING_UNITS:
            return text[: sentence.start], clauses
        clauses += split_clauses(text, sentence)
        size += len(units(text[sentence.start : sentence.end]))
    return text, clauses


def make_trials(pairs: Sequence[Pair], placement: Measure, seed: int) -> list[tuple[Trial, Trial]]:
    """For each text of three clauses or more: a trial of its headline, and one of another's."""
    headlines = list(dict.fromkeys(pair.summary for pair in pairs))
    if len(headlines) < 2:
        return []
    numbers = {headline: number for number, headline in enumerate(headlines)}
    rng = random.Random(seed)
    trials = []
    for pair in pairs:
        text, clauses = opening_clauses(pair.text)
        if len(clauses) < MIN_CLAUSES:
            continue
        other = headlines[numbers[pair.summary] - rng.randrange(1, len(headlines))]
        place = {Measure.INSERTED: rng.randint(0, len(clauses)), Measure.FIRST: 0}.get(placement)
        own, control = (
            _trial(Pair(text, pair.summary), clauses, headline, place)
            for headline in (pair.summary, other)
        )
        trials.append((own, control))
    return trials


def _trial(pair: Pair, clauses: list[Span], headline: str, place: int | None) -> Trial:
    text, headline = pair.text, headline.strip()
    candidates = [unwrap(text[start:end]) for start, end, _ in clauses]
    if place is None:
        return Trial(pair, [*candidates, headline], len(candidates))
    if place < len(clauses):
        offset = clauses[place].start
        text = text[:offset] + as_sentence(headline) + text[offset:]
    else:
        text = as_sentence(text.rstrip()) + as_sentence(headline)
    candidates.insert(place, headline)
    return Trial(Pair(text, pair.summary), candidates, place)


def as_sentence(text: str) -> str:
    stop, space = ("。", "") if any(map(is_wide, text)) else (".", " ")
    return text + ("" if is_terminated(text) else stop) + space


def count(trial: Trial, scores: Sequence[float]) -> Counts:
    """A tie counts against the headline, unless the rival is the very same string."""
    headline, score = trial.candidates[trial.place], scores[trial.place]
    ahead = sum(
        candidate != headline and not rival < score
        for candidate, rival in zip(trial.candidates, scores, strict=True)
    )
    return Counts(int(ahead == 0), min(ahead, TOP), int(ahead > 0))


def precision_recall_f1(counts: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Percentages, from sums or means of `Counts` along the first axis."""
    hits, false_positives, misses = counts
    return (
        100 * hits / (hits + false_positives),
        100 * hits / (hits + misses),
        200 * hits / (2 * hits + false_positives + misses),
    )
