"""What can be evaluated: a bundle, the reference rankers, or any other `Ranker`."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE
from kse_edge.runtime.bundle.manifest import TOKENIZER_FILE, Manifest
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.records.labelled import Range
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting import split_sentences, unwrap
from kse_edge.runtime.splitting.units import bigrams, units
from kse_edge.runtime.tokens.candidates import Candidates, model_text
from kse_edge.runtime.tokens.tokenizer import TextTokenizer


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


def load_models(names: Sequence[str | None], **options: Any) -> dict[str, Model]:
    """`default` is the bundled model, unless a folder has that name. `options` go to `load`."""
    if len(set(names)) < len(names):
        raise ValueError("The same --model is given twice. Name two models to compare them.")
    models = {}
    for name in names:
        source = None if name == "default" and not Path(name).is_dir() else name
        label = f"model {name}" if len(names) > 1 else "model"
        models[label] = Model(Extractor.load(source, **options))
    return models


class BM25(Answerer):
    """The bundled model's matching of words, and nothing more, whichever model is measured."""

    def __init__(self) -> None:
        tokenizer = Tokenizer.from_file(str(DEFAULT_BUNDLE / TOKENIZER_FILE))
        self._fold = TextTokenizer(tokenizer, Manifest.read(DEFAULT_BUNDLE).template).fold

    def answer(self, text: str, queries: Sequence[str]) -> list[Range | None]:
        candidates = Candidates.of(text)
        if not candidates.spans:
            return [None] * len(queries)
        scores = (
            Matches(model_text(each), candidates.texts, self._fold).bm25() for each in queries
        )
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
