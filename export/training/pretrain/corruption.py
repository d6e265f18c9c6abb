"""T5's span corruption."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

from kse_edge.runtime.arrays import Tokens

# 96 of 575 tokens go, in 32 spans: with the sentinels and the end token, 512 are left.
CHUNK_TOKENS = 575
MASKED_SHARE = 96 / CHUNK_TOKENS
MEAN_SPAN = 3


def corrupt(tokens: Tokens, sentinels: Sequence[int], rng: Random) -> tuple[Tokens, Tokens]:
    """The tokens with a sentinel for each masked span, and the spans behind their sentinels.

    There must be from 2 to CHUNK_TOKENS tokens.
    """
    masked = max(1, round(MASKED_SHARE * len(tokens)))
    spans = max(1, round(masked / MEAN_SPAN))
    gaps, lengths = _partition(len(tokens) - masked, spans, rng), _partition(masked, spans, rng)
    source: Tokens = []
    target: Tokens = []
    position = 0
    for sentinel, gap, length in zip(sentinels[:spans], gaps, lengths, strict=True):
        start = position + gap
        source += [*tokens[position:start], sentinel]
        position = start + length
        target += [sentinel, *tokens[start:position]]
    return source, target


def _partition(total: int, parts: int, rng: Random) -> list[int]:
    """Positive numbers that add up to `total`."""
    cuts = sorted(rng.sample(range(1, total), parts - 1))
    return [end - start for start, end in pairwise([0, *cuts, total])]
