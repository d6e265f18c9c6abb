"""The texts to time: the samples beside this package, or the user's own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Literal, NamedTuple

from kse_edge import Extractor
from kse_edge.runtime.documents import read_document
from kse_edge.runtime.splitting import split_sentences
from kse_edge.runtime.tokens.request import Unit

_SAMPLES = Path(__file__).parent.parent / "data" / "latency"
_HANZI = re.compile("[一-鿿]")

# With the sentence that crosses the mark, these give LCSTS's mean length and a news article's.
SHORT_CHARS = 85
ARTICLE_CHARS = 1_075
# A real document's mean length. The slowest peer needs seconds for it.
DOCUMENT_CHARS = 5_000

Size = Literal["short text", "full window", "long document", "your documents"]


class Workload(NamedTuple):
    size: Size
    unit: Unit
    texts: list[str]

    @property
    def name(self) -> str:
        return f"{self.size}, {self.unit}s"


@dataclass(frozen=True)
class Corpus:
    workloads: list[Workload]
    sentences: list[str]  # what texts of other lengths are made from

    @property
    def is_chinese(self) -> bool:
        return any(map(_HANZI.search, self.sentences))

    @property
    def short_text(self) -> str:
        return self.text_of(SHORT_CHARS)

    def text_of(self, chars: int, first: int = 0) -> str:
        """Sentences from the `first` on, going round as often as it takes to reach `chars`."""
        return _run_of(self.sentences, chars, first)

    def texts_of(self, chars: int, count: int) -> list[str]:
        """Texts that start at different sentences, so that their lengths vary as real ones do."""
        return [self.text_of(chars, first) for first in range(count)]


def sample_corpus(extractor: Extractor) -> Corpus:
    """Chinese, or English for a bundle that cannot read it."""
    articles, short = _read_samples("chinese_long"), _read_samples("chinese_short")
    try:
        extractor.preparer.prepare(articles[0])
    except ValueError:
        articles = _read_samples("english_long")
        short = [_run_of(_sentences([article]), 250, 0) for article in articles]
    windows = [_first_window(extractor, article) for article in articles]
    workloads = [
        Workload("short text", "clause", short),
        Workload("full window", "sentence", windows),
        Workload("full window", "clause", windows),
        Workload("long document", "sentence", [_run_of(_sentences(articles), DOCUMENT_CHARS, 0)]),
    ]
    return Corpus(workloads, _sentences(articles))


def user_corpus(extractor: Extractor, paths: Sequence[Path]) -> Corpus:
    texts = [_read_own(extractor, path) for path in paths]
    units: list[Unit] = ["sentence", "clause"]
    return Corpus([Workload("your documents", unit, texts) for unit in units], _sentences(texts))


def _read_own(extractor: Extractor, path: Path) -> str:
    try:
        text = read_document(path)
        windows = extractor.preparer.prepare(text).windows
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if not windows:
        raise ValueError(f"{path} has no sentences to time. Leave it out.")
    return text


def _read_samples(name: str) -> list[str]:
    return (_SAMPLES / f"{name}.txt").read_text(encoding="utf-8").strip().split("\n\n")


def _first_window(extractor: Extractor, text: str) -> str:
    """Cut by the bundle's own tokenizer, so that the window is full and there is only one."""
    document = extractor.preparer.prepare(text)
    return text[: document.spans[len(document.windows[0].candidates) - 1].end]


def _sentences(texts: Sequence[str]) -> list[str]:
    sentences = [text[start:end] for text in texts for start, end, _ in split_sentences(text)]
    return [each if _HANZI.search(each) else each + " " for each in sentences]


def _run_of(sentences: Sequence[str], chars: int, first: int) -> str:
    source = islice(cycle(sentences), first % len(sentences), None)
    parts, length = [], 0
    while length < chars:
        parts.append(next(source))
        length += len(parts[-1])
    return "".join(parts)
