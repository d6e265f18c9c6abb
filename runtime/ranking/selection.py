"""Choose candidates by score and by what they add, within a budget and without repeats."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.tokens.candidates import Candidates

_ENDINGS = "。！？!?.．"
_MAX_ECHO = 4


class _Tier(IntEnum):
    PROSE = 0
    RESTATEMENT = 1
    CONTEXT = 2
    REPEAT = 3


class Choice(NamedTuple):
    candidate: int
    score: float  # lowered by as much as the candidate echoes earlier choices


@dataclass(frozen=True)
class Scored:
    """`tokens` show what candidates share. Answers have none, as they may echo each other."""

    candidates: Candidates
    scores: Sequence[float]
    tokens: Sequence[Tokens] | None = None
    novelty_weight: float = 0.0
    are_logits: bool = False
    prose_first: bool = True

    def penalty(self, echo: float) -> float:
        """Squared for logits: a shared name leaves the odds alone, and a restatement sinks them."""
        return self.novelty_weight * echo ** (2 if self.are_logits else 1)

    def shown(self, score: float) -> float:
        return 0.5 + 0.5 * math.tanh(score / 2) if self.are_logits else score


def select(scored: Scored, budget: Budget) -> Iterator[Choice]:
    """New prose, then restatements, then context, then, if all was asked for, the repeats."""
    spans = scored.candidates.spans
    prose_first = scored.prose_first or budget.per_section
    queue = [
        (_Tier.CONTEXT if span.heading and prose_first else _Tier.PROSE, -score, index)
        for index, (span, score) in enumerate(zip(spans, scored.scores, strict=True))
    ]
    heapq.heapify(queue)
    said, allowance = _Said(scored), _Allowance(scored.candidates, budget)
    has_prose = bool(queue) and queue[0][0] == _Tier.PROSE
    # Context fills a count. It is not the best of a section, and a score does not vouch for it.
    only_prose = has_prose and (budget.per_section or budget.min_score is not None)
    last_tier = _Tier.RESTATEMENT if only_prose else _Tier.CONTEXT
    last_tier = _Tier.REPEAT if budget.wants_all else last_tier
    while queue and allowance.count and queue[0][0] <= last_tier:
        tier, negated_score, index = heapq.heappop(queue)
        echo = said.echo(index) if scored.novelty_weight else 0
        score = scored.scores[index] - scored.penalty(echo)
        # Scores only fall as more is said, so a candidate is looked at again only at the top.
        if tier != _Tier.REPEAT and said.repeats(index):
            heapq.heappush(queue, (_Tier.REPEAT, -score, index))
        elif not allowance.admits(index, scored.shown(score)):
            if tier < _Tier.CONTEXT:
                last_tier = _Tier.RESTATEMENT  # context never stands in for prose
        elif tier == _Tier.PROSE and echo == _MAX_ECHO:
            heapq.heappush(queue, (_Tier.RESTATEMENT, -score, index))
        elif score < -negated_score:
            heapq.heappush(queue, (tier, -score, index))
        else:
            said.add(index)
            allowance.spend(index)
            yield Choice(index, scored.shown(score))


class _Said:
    """The wording of the choices so far."""

    def __init__(self, scored: Scored) -> None:
        self._candidates, self._tokens = scored.candidates, scored.tokens
        self._wordings: set[object] = set()
        self._bigrams: set[tuple[int, int]] = set()

    def add(self, index: int) -> None:
        self._wordings |= self._wording(index)
        self._bigrams |= self._bigrams_of(index)

    def repeats(self, index: int) -> bool:
        return not self._wordings.isdisjoint(self._wording(index))

    def echo(self, index: int) -> float:
        """Old bigrams for each new one: slight for a shared name, and steep for a restatement."""
        bigrams = self._bigrams_of(index)
        old = len(bigrams & self._bigrams)
        return min(old / (len(bigrams) - old + 1), _MAX_ECHO)

    def _wording(self, index: int) -> set[object]:
        text = self._candidates.texts[index].rstrip(_ENDINGS)
        if self._tokens:
            # Either marks a repeat: the tokenizer folds scripts, but keeps the final stop.
            return {text, tuple(self._tokens[index])}
        # Under another heading, the same words answer for another thing.
        return {(text, self._candidates.section_name(index))}

    def _bigrams_of(self, index: int) -> set[tuple[int, int]]:
        return set(pairwise(self._tokens[index] if self._tokens else ()))


class _Allowance:
    """What is left of a budget."""

    def __init__(self, candidates: Candidates, budget: Budget) -> None:
        self.count = budget.count(len(candidates.spans))
        self._candidates, self._budget = candidates, budget
        self._room = budget.max_chars or math.inf
        self._taken: Counter[object] = Counter()

    def admits(self, index: int, score: float) -> bool:
        min_score, per_section = self._budget.min_score, self._budget.per_section
        return (
            self._length(index) <= self._room
            and (min_score is None or score >= min_score)
            and (per_section is None or self._taken[self._section(index)] < per_section)
        )

    def spend(self, index: int) -> None:
        self.count -= 1
        self._room -= self._length(index)
        if self._budget.per_section:
            self._taken[self._section(index)] += 1

    def _length(self, index: int) -> int:
        start, end, _ = self._candidates.spans[index]
        return end - start

    def _section(self, index: int) -> object:
        return self._candidates.sections[self._candidates.owners[index]]
