"""What can be evaluated: a bundle, the reference rankers, or any other `Ranker`."""

import random
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.records.labelled import Range
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting import split_sentences, unwrap
from kse_edge.runtime.splitting.units import bigrams, units
from kse_edge.runtime.tokens.candidates import Candidates


class Ranker(ABC):
    """A subclass needs only `score`. None but the oracle may look at `pair.summary`."""

    @abstractmethod
    def score(self, pair: Pair, candidates: Sequence[str]) -> Sequence[float]:
        """One number for each candidate of `pair.text`; the higher, the better."""

    def rank(self, pair: Pair) -> Iterable[str]:
        """The text's sentences, best first."""
        candidates = sentences(pair.text)
        return best_first(candidates, self.score(pair, candidates)) if candidates else []

    def choose(self, text: str, count: int) -> list[Range]:
        """The places of the best sentences. Headings and other context come last."""
        candidates = Candidates.of(text)
        spans = candidates.spans
        scores = self.score(Pair(text, ""), candidates.texts) if spans else []
        best = sorted(range(len(spans)), key=lambda index: (spans[index].heading, -scores[index]))
        return [spans[index][:2] for index in best[:count]]


class Answerer(ABC):
    @abstractmethod
    def answer(self, text: str, queries: Sequence[str]) -> list[Range | None]:
        """For each query, the place of the sentence that answers it best."""


def best_first(candidates: Sequence[str], scores: Sequence[float]) -> list[str]:
    return [candidates[i] for i in sorted(range(len(candidates)), key=lambda i: -scores[i])]


def sentences(text: str) -> list[str]:
    return [unwrap(text[start:end]) for start, end, _ in split_sentences(text)]


@dataclass(frozen=True)
class Model(Ranker, Answerer):
    extractor: Extractor

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        return [float(score) for score in self.extractor.score(pair.text, candidates)]

    def rank(self, pair: Pair) -> list[str]:
        return [unwrap(sentence.text) for sentence in self.extractor.extract(pair.text, ratio=1.0)]

    def choose(self, text: str, count: int) -> list[Range]:
        return [(each.start, each.end) for each in self.extractor.extract(text, count)]

    def answer(self, text: str, queries: Sequence[str]) -> list[Range | None]:
        found = (self.extractor.extract(text, 1, query=query) for query in queries)
        return [(best[0].start, best[0].end) if best else None for best in found]


class BM25(Answerer):
    """The first step of the model's own method, and nothing more."""

    def answer(self, text: str, queries: Sequence[str]) -> list[Range | None]:
        candidates = Candidates.of(text)
        if not candidates.spans:
            return [None] * len(queries)
        fold = partial(unicodedata.normalize, "NFKC")
        scores = (Matches(query, candidates.texts, fold).bm25() for query in queries)
        return [candidates.spans[each.argmax()][:2] for each in scores]


class Longest(Ranker):
    def score(self, pair: Pair, candidates: Sequence[str]) -> list[int]:
        return [len(candidate) for candidate in candidates]


class Lead(Ranker):
    def score(self, pair: Pair, candidates: Sequence[str]) -> range:
        return range(0, -len(candidates), -1)


@dataclass(frozen=True)
class Random(Ranker):
    seed: int

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        # Seeded by the content, so that a figure does not depend on what else was measured.
        rng = random.Random(ascii((self.seed, candidates)))
        return [rng.random() for _ in candidates]


@dataclass(frozen=True)
class Oracle(Ranker):
    """Reads the summary. It chooses greedily, so it is near the ceiling rather than on it."""

    budget: int

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        return [similarity(candidate, pair.summary) for candidate in candidates]

    def rank(self, pair: Pair) -> Iterator[str]:
        wanted = bigrams(units(pair.summary))
        unused = {sentence: each for sentence in sentences(pair.text) if (each := units(sentence))}
        room = self.budget
        while unused and room > 0:
            heads = {sentence: each[:room] for sentence, each in unused.items()}
            gains = {key: len(wanted & bigrams(head)) / len(head) for key, head in heads.items()}
            best = max(gains, key=gains.__getitem__)
            yield best
            wanted -= bigrams(heads[best])
            room -= len(unused.pop(best))


def similarity(candidate: str, summary: str) -> float:
    """Jaccard's index of the bigrams, plus 1 for the summary itself."""
    first, second = bigrams(units(candidate)), bigrams(units(summary))
    return len(first & second) / max(1, len(first | second)) + (candidate == summary.strip())
