"""What counts as another view of a text: the paper's rule, and its two controls."""

import re
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random

from kse_edge.export.training.data import Source
from kse_edge.export.training.plan import Positives
from kse_edge.runtime.evaluation.protocol import as_sentence
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting import Span, split_clauses, split_sentences
from kse_edge.runtime.splitting.spans import is_wide

MIN_CLAUSES = 4
# ESimCSE repeats up to this share of a text's words.
REPEATED_SHARE = 0.32

_WORD = re.compile(r"[A-Za-z0-9]+|[^\W_]")
# Nearly every text has enough clauses by here, which saves splitting the rest.
_OPENING_CHARS = 200


def usable_sources(sources: Sequence[Source[Pair]]) -> list[Source[Pair]]:
    """The paper skips texts of three clauses or fewer."""
    usable = [Source(list(filter(_is_usable, pairs)), weight) for pairs, weight in sources]
    skipped = sum(len(pairs) for pairs, _ in sources) - sum(len(pairs) for pairs, _ in usable)
    if skipped:
        print(f"Skipped {skipped:,} texts of fewer than {MIN_CLAUSES} clauses.", file=sys.stderr)
    return usable


def headline_positive(pair: Pair, rng: Random) -> str:
    """The headline, then the text without one of its clauses."""
    start, end = _random_clause(pair.text, rng)
    return as_sentence(pair.summary.strip()) + pair.text[:start] + pair.text[end:]


def hard_positive(pair: Pair, rng: Random) -> str:
    """The headline and a single clause. A full positive is too easily found to measure anything."""
    start, end = _random_clause(pair.text, rng)
    return as_sentence(pair.summary.strip()) + pair.text[start:end]


def same_text(pair: Pair, rng: Random) -> str:
    """SimCSE: only dropout tells the two views apart."""
    return pair.text


def repeated_words(pair: Pair, rng: Random) -> str:
    """ESimCSE: some words stand twice, so that length gives no positive away."""
    starts = [word.start() for word in _WORD.finditer(pair.text)]
    most = min(len(starts), max(2, int(REPEATED_SHARE * len(starts))))
    chosen = set(rng.sample(starts, rng.randint(0, most)))

    def repeat(word: re.Match[str]) -> str:
        gap = "" if is_wide(word[0]) else " "
        return word[0] + gap + word[0] if word.start() in chosen else word[0]

    return _WORD.sub(repeat, pair.text)


def _random_clause(text: str, rng: Random) -> tuple[int, int]:
    """Its offsets, with the punctuation that follows it."""
    starts = [clause.start for clause in _clauses(text)]
    return rng.choice(list(pairwise([*starts, len(text)])))


def _is_usable(pair: Pair) -> bool:
    return any(
        len(_clauses(text)) >= MIN_CLAUSES for text in (pair.text[:_OPENING_CHARS], pair.text)
    )


def _clauses(text: str) -> list[Span]:
    return [
        clause for sentence in split_sentences(text) for clause in split_clauses(text, sentence)
    ]


POSITIVES: dict[Positives, Callable[[Pair, Random], str]] = {
    "headline": headline_positive,
    "simcse": same_text,
    "esimcse": repeated_words,
}
PAPER_DROPOUT: dict[Positives, float] = {"headline": 0.0, "simcse": 0.3, "esimcse": 0.3}
