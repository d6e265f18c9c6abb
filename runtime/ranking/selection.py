"""Choose candidates by score and by what they add, within a budget and without repeats."""

import heapq
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kse_edge.runtime.options import DEFAULT_TOP_K, Options
from kse_edge.runtime.tokens.preparation import Document

_ENDINGS = "。！？!?.．"
_MAX_ECHO = 4
_PROSE, _RESTATEMENT, _HEADING, _REPEAT = range(4)


class Choice(NamedTuple):
    candidate: int
    score: float  # lowered by as much as the candidate echoes earlier choices


def select(
    document: Document, scores: Sequence[float], options: Options, novelty_weight: float
) -> list[Choice]:
    """New prose, then restatements, then headings, then, if all was asked for, the repeats."""
    count = _count_limit(options, len(scores))
    room = options.max_chars or math.inf
    queue = [
        (_HEADING if span.heading else _PROSE, -score, index)
        for index, (span, score) in enumerate(zip(document.spans, scores, strict=True))
    ]
    heapq.heapify(queue)
    chosen: list[Choice] = []
    wordings: set[object] = set()
    said: set[tuple[int, int]] = set()
    prose_left = False
    while queue and len(chosen) < count:
        tier, negated_score, index = heapq.heappop(queue)
        if (tier == _HEADING and prose_left) or (tier == _REPEAT and not options.wants_all):
            break
        start, end, _ = document.spans[index]
        # Either of these marks a repeat: the tokenizer folds scripts, but keeps the final stop.
        wording = {tuple(document.tokens[index]), document.text[start:end].rstrip(_ENDINGS)}
        bigrams = set(pairwise(document.tokens[index]))
        echo = _echo(bigrams, said) if novelty_weight else 0
        score = scores[index] - novelty_weight * echo
        # Scores only fall as more is said, so a candidate is looked at again only at the top.
        if tier != _REPEAT and wording & wordings:
            heapq.heappush(queue, (_REPEAT, -score, index))
        elif end - start > room:
            prose_left = prose_left or tier < _HEADING
        elif tier == _PROSE and echo == _MAX_ECHO:
            # In a long text the position prior can outweigh any penalty.
            heapq.heappush(queue, (_RESTATEMENT, -score, index))
        elif score < -negated_score:
            heapq.heappush(queue, (tier, -score, index))
        else:
            chosen.append(Choice(index, score))
            wordings |= wording
            said |= bigrams
            room -= end - start
    return chosen


def _echo(bigrams: set[tuple[int, int]], said: set[tuple[int, int]]) -> float:
    """Old bigrams for each new one: slight for a shared name, and steep for a restatement."""
    old = len(bigrams & said)
    return min(old / (len(bigrams) - old + 1), _MAX_ECHO)


def _count_limit(options: Options, candidates: int) -> int:
    limit = candidates
    if options.ratio is not None:
        limit = max(1, int(options.ratio * candidates + 0.5))
    if options.top_k is ...:
        return DEFAULT_TOP_K if options.ratio is None and options.max_chars is None else limit
    return min(limit, options.top_k or limit)
