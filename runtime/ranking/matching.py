"""Match a question's words against sentences, by BM25."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from kse_edge.runtime.arrays import Doubles, Ints, Truths
from kse_edge.runtime.splitting.units import HAN

_SATURATION = 1.2
_LENGTH_SHARE = 0.5
# A long word matches by its start, so that "refunds" finds "refundable".
_SHORTEST_PREFIX, _LONGEST_PREFIX = 5, 6
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|ies|es|[esy])$")
_ANY_ENDING = "(?:[a-z]?(?:ing|ed)|ies|es|[esy])?"
_RUN = re.compile(f"([{HAN}]+)|([^ {HAN}]+)")
_OWN_RUN = re.compile(f"([{HAN}]+|[0-9]+)")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3})")
_QUESTION_WORD = re.compile(
    r"为?什么样?|[怎咋]么?[样办]?|如何|哪(?!吒)[一个些里儿种]*|多少|[谁啥呢]|吗(?!啡)"
    r"|\b(?:what|which|whom?|whose|when|where|why|how(?: many| much)?|d(?:o|oes|id))\b"
)
# The one question word that is also a name, where the rest is not in capitals too.
_NAMES_THE_WHO = re.compile(f"(?s)(?=.*[a-z{HAN}]).*(?<![A-Za-z])WHO(?![A-Za-z])").match


class Matches:
    """Which sentences hold each term: a Han character, two in a row, or a word's stem.

    There is an entry for each term in each sentence that holds it, sorted by term and then by
    sentence. `fold` is the tokenizer's normaliser, so that scripts and widths match as they do in
    the model.
    """

    def __init__(self, query: str, sentences: Sequence[str], fold: Callable[[str], str]) -> None:
        asked, *texts = _searchable([query, *sentences], fold)
        self._lengths = np.array([len(text) for text in texts])
        whole, ends, patterns = "".join(texts), self._lengths.cumsum(), _patterns(asked)
        if _NAMES_THE_WHO(query):
            patterns[_word_pattern("who")] = asked.find(" who ")
        keys = [
            term * len(texts) + ends.searchsorted(_positions(pattern, whole), "right")
            for term, pattern in enumerate(patterns)
        ]
        entries, self._counts = np.unique(np.concatenate([ends[:0], *keys]), return_counts=True)
        self._terms, self._rows = np.divmod(entries, len(texts))
        holders = np.bincount(self._terms, minlength=len(patterns))
        rarity = np.log1p((len(texts) - holders + 0.5) / (holders + 0.5))
        self._weights = _shares(rarity)[self._terms]
        self._focus = _shares(rarity * _nearness(asked, list(patterns.values())))[self._terms]
        self._term_count = len(patterns)

    def bm25(self) -> Doubles:
        """Divided by the question's total idf: about 1 for a sentence that holds every term."""
        relative = self._lengths[self._rows] / self._lengths.mean()
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * relative)
        return self._add(
            self._weights * self._counts * (_SATURATION + 1) / (self._counts + damping)
        )

    def held(self) -> Doubles:
        """The share of the question's idf that each sentence holds."""
        return self._add(self._weights)

    def held_near_question_word(self) -> Doubles:
        return self._add(self._focus)

    def held_also_before(self) -> Doubles:
        """The share that both a sentence and the one before it hold."""
        return self._add(self._weights * self._continues(self._rows, step=1))

    def held_in(self, groups: Ints) -> Doubles:
        """The share of the terms that each sentence's group holds. The groups' numbers rise."""
        own = groups[self._rows]
        totals = np.bincount(own[~self._continues(own, step=0)], minlength=groups[-1] + 1)
        return np.asarray(totals[groups] / max(self._term_count, 1))

    def _continues(self, numbers: Ints, step: int) -> Truths:
        """Whether each entry has the term of the one before it, and its number plus `step`."""
        same_term = np.diff(self._terms, prepend=-1) == 0
        return np.asarray(same_term & (np.diff(numbers, prepend=0) == step))

    def _add(self, values: Doubles) -> Doubles:
        return np.bincount(self._rows, values, len(self._lengths)).astype(np.float64)


def _searchable(texts: Sequence[str], fold: Callable[[str], str]) -> list[str]:
    """Folded, with a space on each side of every word, and in place of punctuation."""
    table = {ord(character): _fold(character, fold) for character in set("".join(texts))}
    folded = (_THOUSANDS.sub("", text).translate(table) for text in texts)
    return [f" {' '.join(_OWN_RUN.split(text))} " for text in folded]


def _fold(character: str, fold: Callable[[str], str]) -> str:
    if character.isalnum():
        return fold(character).strip("▁ ").lower()
    return "" if unicodedata.category(character) == "Cf" else " "  # a soft hyphen parts no word


def _patterns(query: str) -> dict[str, float]:
    """Each term's pattern, and where its middle is. Question words are left out."""
    query = _QUESTION_WORD.sub(lambda found: " " * len(found[0]), query)
    places: dict[str, float] = {}
    for run in _RUN.finditer(query):
        (start, end), (han, word) = run.span(), run.groups()
        if han:
            places |= {term: start + at + 0.5 for at, term in enumerate(han)}
            places |= {"".join(term): start + at + 1.0 for at, term in enumerate(pairwise(han))}
        else:
            places[_word_pattern(word)] = (start + end) / 2
    return places


def _word_pattern(word: str) -> str:
    if len(word) < 3 or not word.isalpha():
        return f" {re.escape(word)}(?= )"
    stem = _ENDING.sub("", word)
    if len(stem) < _SHORTEST_PREFIX:
        return f" {stem}{_ANY_ENDING}(?= )"
    return f" {stem[:_LONGEST_PREFIX]}"


def _positions(pattern: str, text: str) -> Ints:
    return np.fromiter((found.start() for found in re.finditer(pattern, text)), np.int64)


def _nearness(query: str, places: Sequence[float]) -> Doubles:
    """An answer tends to stand among the words that stood around the question word."""
    asking = [found.span() for found in _QUESTION_WORD.finditer(query)]
    gaps = [
        min((max(start - at, at - end, 0) for start, end in asking), default=math.inf)
        for at in places
    ]
    return np.asarray(np.exp(np.array(gaps) / (-12 if query.isascii() else -3)))


def _shares(values: Doubles) -> Doubles:
    return np.asarray(values / (values.sum() or 1))
