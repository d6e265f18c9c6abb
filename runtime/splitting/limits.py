"""Cut an over-long sentence into bounded pieces, at the best places."""

import re
from collections.abc import Iterator

from kse_edge.runtime.splitting.boundaries import sentence_ranges
from kse_edge.runtime.splitting.spans import trim

# UTF-8 bytes follow token counts well enough: 200 Han characters, or 600 Latin ones.
MAX_BYTES = 600
ALWAYS_FITS = MAX_BYTES // 4
# Each finds the last place of its kind, and they are tried in this order.
_PLACES = [
    re.compile(f".*(?:{place})", re.DOTALL)
    for place in ("[；;][”」]?", r"，|,(?!\d)", "[、：]|: ", r"\s")
]


def bounded_ranges(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Trimmed ranges that cover a sentence, none longer than MAX_BYTES."""
    while start < end:
        window = text[start : min(end, start + MAX_BYTES)]
        length = len(window.encode("utf-8", "replace")[:MAX_BYTES].decode("utf-8", "ignore"))
        if start + length < end:
            # Stopping short of the limit avoids leaving a scrap for the last piece.
            length = _best_cut(window[: min(length, end - start - length // 8)])
        yield trim(text, start, start + length)
        start += length


def _best_cut(window: str) -> int:
    shortest = len(window) // 5
    inner_stop = max(start for start, _ in sentence_ranges(window, inside_pairs=True))
    if inner_stop > shortest:
        return inner_stop
    for place in _PLACES:
        if found := place.match(window, shortest):
            return found.end()
    return len(window)
