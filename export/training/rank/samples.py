"""From a step's pairs to one labelled window of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from kse_edge.export.training.rank.junk import JUNK_RELEVANCE, MAX_JUNK_LINES, Junk
from kse_edge.export.training.rank.labels import label_sentences, relevance
from kse_edge.export.training.rank.lessons import skipping_unreadable
from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting import Span, split_clauses, unwrap
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.windows import Window, fill_windows

ROTATED_SHARE = 0.5
LATER_WINDOW_SHARE = 0.3
STRAY_SENTENCE_SHARE = 0.15
CLAUSES = 10


@dataclass(frozen=True)
class Sample:
    """The window's candidates are its sentences, then some clauses, then the headlines.

    The headlines are the document's own, if it has one, and then another document's.
    """

    window: Window
    sentence_relevance: list[float]
    clause_relevance: list[float]

    @property
    def windows(self) -> list[Window]:
        return [self.window]

    @property
    def has_headline(self) -> bool:
        labelled = len(self.sentence_relevance) + len(self.clause_relevance)
        return len(self.window.candidates) > labelled


class _Sentence(NamedTuple):
    tokens: Tokens
    relevance: float
    span: Span | None  # junk has none


class _Labelled(NamedTuple):
    text: str
    sentences: list[_Sentence]
    references: list[Tokens]  # the headline, or the key sentences
    has_headline: bool


class Sampler:
    def __init__(self, preparer: Preparer) -> None:
        self._preparer = preparer
        self._junk = Junk(preparer.tokenizer)

    def samples(self, pairs: Sequence[Pair], rng: Random, augment: bool) -> list[Sample]:
        documents = list(skipping_unreadable(self._label, pairs))
        return [
            self._sample(document, _another(document, documents, rng), rng, augment)
            for document in documents
        ]

    def _label(self, pair: Pair) -> _Labelled:
        document = self._preparer.prepare(pair.text)
        scores, keys = label_sentences(document, pair.summary)
        sentences = [
            _Sentence(tokens, score, span)
            for tokens, score, span in zip(document.tokens, scores, document.spans, strict=True)
            if tokens
        ]
        if keys:
            references = [document.tokens[index] for index in keys]
        else:
            references = self._preparer.tokenizer.encode([unwrap(pair.summary)])
        if not sentences or not all(references):
            raise ValueError("It or its summary has no words.")
        return _Labelled(pair.text, sentences, references, has_headline=not keys)

    def _sample(
        self, document: _Labelled, other: _Labelled | None, rng: Random, augment: bool
    ) -> Sample:
        sentences, index = (
            self._augment(document, other, rng) if augment else (document.sentences, 0)
        )
        windows = self._windows(sentences)
        tokens, members = windows[min(index, len(windows) - 1)]
        sentences = sentences[members.start : members.stop]
        clauses = self._clauses(document.text, sentences, rng)
        headlines = []
        if document.has_headline:
            headlines += document.references
            if other and other.has_headline:
                headlines += other.references
        cap = self._preparer.settings.candidate_tokens
        candidates = [*(sentence.tokens for sentence in sentences), *clauses, *headlines]
        return Sample(
            Window(tokens, [candidate[:cap] for candidate in candidates]),
            [sentence.relevance for sentence in sentences],
            relevance(clauses, document.references),
        )

    def _augment(
        self, document: _Labelled, other: _Labelled | None, rng: Random
    ) -> tuple[list[_Sentence], int]:
        """The sentences, perhaps rotated and with junk among them, and the window to train on."""
        sentences = document.sentences.copy()
        # Rotation hides the lead from headlines. Key sentences were chosen where they stand.
        if document.has_headline and rng.random() < ROTATED_SHARE:
            first = rng.randrange(len(sentences))
            sentences = sentences[first:] + sentences[:first]
        windows = [members for _, members in self._windows(sentences)]
        index = _choose_window(sentences, windows, document.has_headline, rng)
        own = [sentence.tokens for sentence in sentences]
        junk = [self._junk.line(own, rng) for _ in range(rng.randint(0, MAX_JUNK_LINES))]
        extras = [_Sentence(line, JUNK_RELEVANCE, None) for line in junk if line]
        if other and rng.random() < STRAY_SENTENCE_SHARE:
            extras.append(_Sentence(rng.choice(other.sentences).tokens, 0.0, None))
        first, stop = windows[index].start, windows[index].stop
        for extra in extras:
            # Bylines and credits gather at a text's edges.
            sentences.insert(rng.choice([first, rng.randint(first, stop), stop]), extra)
        return sentences, index

    def _windows(self, sentences: Sequence[_Sentence]) -> list[tuple[Tokens, range]]:
        tokens = [sentence.tokens for sentence in sentences]
        return fill_windows(tokens, self._preparer.template, self._preparer.settings)

    def _clauses(self, text: str, sentences: Sequence[_Sentence], rng: Random) -> list[Tokens]:
        spans = [span for each in sentences if each.span for span in split_clauses(text, each.span)]
        chosen = rng.sample(spans, min(CLAUSES, len(spans)))
        texts = [unwrap(text[start:end]) for start, end, _ in chosen]
        return [tokens for tokens in self._preparer.tokenizer.encode(texts) if tokens]


def _choose_window(
    sentences: Sequence[_Sentence], windows: Sequence[range], has_headline: bool, rng: Random
) -> int:
    """Mostly the first window or, given key sentences, one that holds a key sentence."""
    if len(windows) > 1 and rng.random() < LATER_WINDOW_SHARE:
        return rng.randrange(1 if has_headline else 0, len(windows))
    if has_headline:
        return 0
    best = [max(sentences[index].relevance for index in members) for members in windows]
    highest = max(best)
    return rng.choice([index for index, score in enumerate(best) if score == highest])


def _another(document: _Labelled, documents: Sequence[_Labelled], rng: Random) -> _Labelled | None:
    others = [
        each
        for each in documents
        if each.text != document.text and each.references != document.references
    ]
    return rng.choice(others) if others else None
