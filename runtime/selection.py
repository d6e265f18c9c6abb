"""Choose candidates by score, within a budget and without repeats."""

import math

from kse_edge.runtime.options import DEFAULT_TOP_K, Options
from kse_edge.runtime.preparation import Document


def select(document: Document, scores: list[float], options: Options) -> list[int]:
    """The chosen candidates' indices, in the order of selection."""
    spans = document.spans
    ranking = sorted(range(len(spans)), key=lambda index: (spans[index].heading, -scores[index]))
    if options.wants_all:
        return ranking
    count = _count_limit(options, len(spans))
    room = options.max_chars or math.inf
    chosen: list[int] = []
    seen = set()
    prose_left = False
    for index in ranking:
        start, end, heading = spans[index]
        if len(chosen) == count or (heading and prose_left):
            break
        key = tuple(document.tokens[index])
        if key in seen:
            continue
        if end - start > room:
            prose_left = prose_left or not heading
            continue
        seen.add(key)
        chosen.append(index)
        room -= end - start
    return chosen


def _count_limit(options: Options, candidates: int) -> int:
    limit = candidates
    if options.ratio is not None:
        limit = max(1, round(options.ratio * candidates))
    if options.top_k is ...:
        return DEFAULT_TOP_K if options.ratio is None and options.max_chars is None else limit
    return min(limit, options.top_k or limit)
