"""GUSUM: a candidate's surface features times its centrality among embeddings."""

from collections.abc import Sequence

from jieba import posseg

from kse_edge.runtime.evaluation.rankers import Ranker
from kse_edge.runtime.records.pairs import Pair

from .embedding import Embedder

# jieba's tags for people, places, organisations and other names.
PROPER_NOUNS = ("nr", "ns", "nt", "nz")


class Gusum(Ranker):
    def __init__(self, embed: Embedder) -> None:
        self._embed = embed

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        vectors = self._embed(candidates)
        centralities = (vectors @ vectors.sum(0) - 1).tolist()  # less the cosine with itself
        return [a * b for a, b in zip(features(candidates), centralities, strict=True)]


def features(candidates: Sequence[str]) -> list[float]:
    """The sum of length, position, and the shares of proper nouns and numbers, each up to 1."""
    tagged = [
        [(word, tag) for word, tag in posseg.cut(candidate) if not word.isspace()]
        for candidate in candidates
    ]
    longest, count = max(map(len, tagged)), len(tagged)
    sums = []
    for index, words in enumerate(tagged):
        position = 1 if index == count - 1 else (count - index) / count
        names = sum(tag.startswith(PROPER_NOUNS) or word.istitle() for word, tag in words)
        numbers = sum(tag == "m" for _, tag in words)
        sums.append(len(words) / longest + position + (names + numbers) / len(words))
    return sums
