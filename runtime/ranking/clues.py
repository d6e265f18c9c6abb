"""What a question's words say about each candidate and its surroundings, without the model."""

import re
from collections.abc import Callable

import numpy as np

from kse_edge.runtime.arrays import Doubles, Ints, Truths
from kse_edge.runtime.ranking.features import Features
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.splitting.spans import CLOSERS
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
    texts = candidates.texts
    matches = Matches(query, texts, fold)
    held, bm25 = matches.counts > 0, matches.bm25().astype(np.float64)
    weights, focus = matches.weights.astype(np.float64), matches.focus
    passages = np.searchsorted(candidates.parts, candidates.owners, "right")
    starts = np.diff(passages, prepend=0) > 0
    before, after = _shift(held, starts), _shift(held[::-1], np.roll(starts, -1)[::-1])[::-1]
    sentences = [candidates.sentences[owner] for owner in candidates.owners]
    in_paragraph = _held_in_run(held, np.array([each.paragraph for each in sentences]))
    in_passage = _held_in_run(held, passages)
    endings = [candidates.sentence_texts[owner].rstrip(CLOSERS)[-1:] for owner in candidates.owners]
    asks, leads_in = (np.array([end in marks for end in endings]) for marks in ("？?", "：:"))
    is_context = np.array([span.heading for span in candidates.spans])
    # A heading, a question or a lead-in points at what follows it.
    points = asks | leads_in | is_context
    pointer = np.maximum.accumulate(np.where(points, np.arange(len(texts)), 0))
    distance = np.arange(len(texts)) - pointer
    pointed_at = bm25[pointer] * points[pointer] * (distance > 0) / np.maximum(distance, 1) ** 0.5
    place = np.arange(len(texts)) - np.flatnonzero(starts)[starts.cumsum() - 1]
    return {
        "constant": 1.0,
        "bm25": bm25,
        "bm25_share": bm25 / (bm25.max() + 0.02),
        "bm25_rank": np.log1p(np.minimum((-bm25).argsort(kind="stable").argsort(), 50)),
        "held": held @ weights,
        "held_near_question_word": held @ (focus * weights) / (focus @ weights + 1e-3),
        "held_before": before @ weights,
        "held_only_before": (before & ~held) @ weights,
        "held_only_after": (after & ~held) @ weights,
        "held_in_paragraph": in_paragraph @ weights,
        "held_in_passage": in_passage.mean(axis=1) if held.shape[1] else 0.0,
        "pointed_at": pointed_at,
        "asks": asks.astype(float),
        "leads_in": leads_in.astype(float),
        "context": is_context.astype(float),
        "first": 1 / (1 + place),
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


def _shift(held: Truths, starts: Truths) -> Truths:
    """What the row before holds, unless a passage starts here."""
    return np.roll(held, 1, axis=0) & ~starts[:, None]


def _held_in_run(held: Truths, runs: Ints) -> Truths:
    """What any row with the same number holds. The numbers rise."""
    _, firsts, members = np.unique(runs, return_index=True, return_inverse=True)
    return np.logical_or.reduceat(held, firsts, axis=0)[members]
