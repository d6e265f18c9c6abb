"""What a question's words say about each candidate and its surroundings, without the model."""

import re
from collections.abc import Callable

import numpy as np

from kse_edge.runtime.arrays import Doubles, Ints, Truths
from kse_edge.runtime.ranking.features import Features
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.splitting.spans import final_mark
from kse_edge.runtime.tokens.candidates import Candidates

_ASKS_QUANTITY = re.compile(
    r"多[少久长長大高远遠重]|[几幾]|何[时時年]|哪一?[年天月]|什[么麼](?:[时時][候间間]|日期)"
    r"|\b(?:when|how (?:many|much|long|old|far|often|soon)|what (?:year|date|time|percent))",
    re.IGNORECASE,
).search
_HAS_QUANTITY = re.compile(
    r"\d|[两兩二三四五六七八九十百千半][个個年月日天岁歲次倍万萬元人种種]"
    r"|\b(?:two|three|four|five|six|seven|eight|nine|ten|half)\b"
).search
_ASKS_REASON = re.compile("[为為](?:什|何|啥)|原因|\\b[Ww]hy\\b").search
_HAS_REASON = re.compile(r"因|由[于於]|[为為]了|所以|[导導]致|because|due to|\bsince\b").search


def find_clues(query: str, candidates: Candidates, fold: Callable[[str], str]) -> Features:
    """There must be a candidate."""
    texts, owners = candidates.texts, candidates.owners
    matches = Matches(query, texts, fold)
    bm25, held, both = matches.bm25(), matches.held(), matches.held_also_before()
    passages = np.searchsorted(candidates.parts, owners, "right")
    starts = np.diff(passages, prepend=0) > 0
    marks = [final_mark(text) for text in candidates.sentence_texts]
    asks, leads_in = (np.array([mark in own for mark in marks])[owners] for own in ("？?", "：:"))
    is_context = np.array([span.heading for span in candidates.spans])
    # A heading, a question or a lead-in points at what follows it.
    points = asks | leads_in | is_context
    since_pointer = _since(points | starts)
    pointer_bm25 = (bm25 * points)[np.arange(len(texts)) - since_pointer]
    return {
        "constant": 1.0,
        "bm25": bm25,
        "bm25_share": bm25 / (bm25.max() + 0.02),
        "bm25_rank": np.log1p(np.minimum((-bm25).argsort(kind="stable").argsort(), 50)),
        "held": held,
        "held_near_question_word": matches.held_near_question_word(),
        "held_only_before": (np.roll(held, 1) - both) * ~starts,
        "held_only_after": np.roll((held - both) * ~starts, -1),
        "held_in_passage": matches.held_in(passages),
        "pointed_at": pointer_bm25 * (since_pointer > 0) / np.maximum(since_pointer, 1) ** 0.5,
        "asks": asks.astype(float),
        "leads_in": leads_in.astype(float),
        "context": is_context.astype(float),
        "first": 1 / (1 + _since(starts)),
        "length": np.log(np.clip([len(text.encode(errors="replace")) for text in texts], 9, 400)),
        "quantity": _fits(query, texts, _ASKS_QUANTITY, _HAS_QUANTITY),
        "reason": _fits(query, texts, _ASKS_REASON, _HAS_REASON),
        "candidates": float(np.log(min(len(texts), 500))),
    }


def _fits(
    query: str, texts: list[str], asks: Callable[[str], object], has: Callable[[str], object]
) -> Doubles | float:
    """For a question that asks for such a thing: 0.5 where there is one, and otherwise -0.5."""
    return np.array([bool(has(text)) for text in texts]) - 0.5 if asks(query) else 0.0


def _since(marked: Truths) -> Ints:
    """How far back the last marked place is. The first is marked."""
    places = np.arange(len(marked))
    return places - np.maximum.accumulate(places * marked)
