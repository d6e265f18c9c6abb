"""Match a question's words against sentences, by BM25."""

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
_HAN_RUN = re.compile(f"([{HAN}]+)")


class Matches:
    """How often each sentence holds each term: a Han character, two in a row, or a word's stem.

    `fold` is the tokenizer's normaliser, so that scripts and widths match as they do in the model.
    """

    def __init__(self, query: str, sentences: Sequence[str], fold: Callable[[str], str]) -> None:
        asked, *texts = _searchable([query, *sentences], fold)
        self.terms = _terms(asked)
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


def _terms(query: str) -> list[str]:
    terms: list[str] = []
    for han, word in _RUN.findall(query):
        terms += [*han, *map("".join, pairwise(han))] if han else [_stem(word)]
    return list(dict.fromkeys(terms))


def _stem(word: str) -> str:
    if len(word) < 4 or not word.isalpha():
        return f" {word} "
    return f" {_ENDING.sub('', word)[:_STEM_LETTERS]}"
