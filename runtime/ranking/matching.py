"""Match a question's words against sentences, by BM25."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.splitting.units import HAN

_SATURATION = 1.2
_LENGTH_SHARE = 0.5
# A longer word matches by its start, so that "refunds" finds "refunded".
_STEM_LETTERS = 6
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ing|ed|ies|es|[esy])$")
_RUN = re.compile(f"([{HAN}]+)|([^ {HAN}]+)")
_QUESTION_WORD = re.compile(
    r"为?什么样?|[怎咋]么?[样办]?|如何|哪[一个些里儿种]*|多少|[谁啥吗呢]"
    r"|\b(?:what|which|whom?|whose|when|where|why|how(?: many| much)?|d(?:o|oes|id))\b"
)
_HAN_RUN = re.compile(f"([{HAN}]+)")


class Matches:
    """How often each sentence holds each term: a Han character, two in a row, or a word's stem.

    `fold` is the tokenizer's normaliser, so that scripts and widths match as they do in the model.
    """

    def __init__(self, query: str, sentences: Sequence[str], fold: Callable[[str], str]) -> None:
        asked, *texts = _searchable([query, *sentences], fold)
        places = _terms(asked)
        self.terms = list(places)
        asking = [found.span() for found in _QUESTION_WORD.finditer(asked)]
        gaps = [
            min((max(start - at, at - end) for start, end in asking), default=math.inf)
            for at in places.values()
        ]
        # An answer tends to stand among the words that stood around the question word.
        self.focus = np.exp(np.array(gaps).clip(0) / (-12 if asked.isascii() else -3))
        counts = [[text.count(term) for text in texts] for term in self.terms]
        self.counts = np.array(counts, np.float32).reshape(len(self.terms), len(texts)).T
        self.lengths = np.array([len(text) for text in texts], np.float32)
        holders = np.count_nonzero(self.counts, axis=0)
        rarity = np.log1p((len(texts) - holders + 0.5) / (holders + 0.5))
        self.weights = (rarity / (rarity.sum() or 1)).astype(np.float32)

    def bm25(self) -> Floats:
        """Divided by the question's total idf: about 1 for a sentence that holds every term."""
        relative = self.lengths / (self.lengths.mean() if self.lengths.size else 1)
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative)
        saturated = self.counts * (_SATURATION + 1) / (self.counts + damping[:, None])
        return np.asarray(saturated @ self.weights, np.float32)


def _searchable(texts: Sequence[str], fold: Callable[[str], str]) -> list[str]:
    """Folded, with a space on each side of every word, and in place of punctuation."""
    table = {
        ord(character): fold(character).strip("▁ ").lower() if character.isalnum() else " "
        for character in set("".join(texts))
    }
    return [f" {' '.join(_HAN_RUN.split(text.translate(table)))} " for text in texts]


def _terms(query: str) -> dict[str, float]:
    """Each term, and where its middle is. Question words are left out: an answer has none."""
    query = _QUESTION_WORD.sub(lambda found: " " * len(found[0]), query)
    places: dict[str, float] = {}
    for run in _RUN.finditer(query):
        (start, end), (han, word) = run.span(), run.groups()
        if han:
            places |= {term: start + at + 0.5 for at, term in enumerate(han)}
            places |= {"".join(term): start + at + 1.0 for at, term in enumerate(pairwise(han))}
        else:
            places[_stem(word)] = (start + end) / 2
    return places


def _stem(word: str) -> str:
    if len(word) < 4 or not word.isalpha():
        return f" {word} "
    return f" {_ENDING.sub('', word)[:_STEM_LETTERS]}"
