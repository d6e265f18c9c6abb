"""From a text to its candidates and windows. Training and inference both start here."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.bundle.manifest import Template
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.options import Unit
from kse_edge.runtime.splitting import Span, split_clauses, split_sentences, unwrap
from kse_edge.runtime.tokens.tokenizer import TextTokenizer
from kse_edge.runtime.tokens.windows import Window, fill_windows

MAX_TEXT_CHARS = 2_000_000
# The encoder reads no more of a sentence that may answer a question.
ANSWER_TOKENS = 96


@dataclass(frozen=True)
class Document:
    """`spans`, `tokens` and the windows' candidates, taken in order, name the same candidates."""

    text: str
    spans: list[Span]
    tokens: list[Tokens]  # whole; a window's candidates are capped
    windows: list[Window]


@dataclass(frozen=True)
class Preparer:
    tokenizer: TextTokenizer
    template: Template
    settings: Settings

    def prepare(self, text: str, unit: Unit = "sentence") -> Document:
        spans, tokens = self._read_sentences(text)
        inputs = fill_windows(tokens, self.template, self.settings)
        first_candidate: Sequence[int] = range(len(spans) + 1)
        if unit == "clause":
            clauses = [split_clauses(text, sentence) for sentence in spans]
            first_candidate = [0, *accumulate(map(len, clauses))]
            spans = [clause for group in clauses for clause in group]
            tokens = self.tokenizer.encode(_span_texts(text, spans))
        capped = self.cap(tokens)
        windows = [
            Window(ids, capped[first_candidate[members.start] : first_candidate[members.stop]])
            for ids, members in inputs
        ]
        return Document(text, spans, tokens, [window for window in windows if window.candidates])

    def pair(self, text: str, candidates: Sequence[str]) -> list[Window]:
        """Every window of the text, each with all the given candidates."""
        for index, candidate in enumerate(candidates):
            _check_text(candidate, f"Candidate {index}")
            if not candidate.strip():
                raise ValueError(f"Candidate {index} is blank, so it has no likelihood.")
        _, sentences = self._read_sentences(text)
        capped = self.cap(self.tokenizer.encode([_model_text(each) for each in candidates]))
        inputs = fill_windows(sentences, self.template, self.settings)
        return [Window(ids, capped) for ids, _ in inputs]

    def ask(self, question: Tokens, sentences: Sequence[Tokens]) -> list[Window]:
        """A window for each sentence, and a last, empty one. Each has the question to score."""
        template, candidates = self.template, self.cap([question])
        prefix, suffix = template.encoder_prefix, template.encoder_suffix
        room = min(ANSWER_TOKENS, self.settings.window_tokens - len(prefix) - len(suffix))
        return [Window(prefix + tokens[:room] + suffix, candidates) for tokens in [*sentences, []]]

    def _read_sentences(self, text: str) -> tuple[list[Span], list[Tokens]]:
        _check_text(text, "The text")
        spans = split_sentences(text)
        texts = _span_texts(text, spans)
        tokens = self.tokenizer.encode(texts)
        self.tokenizer.check_readable(texts, tokens)
        return spans, tokens

    def cap(self, candidates: Sequence[Tokens]) -> list[Tokens]:
        # A normaliser can erase a candidate whole, and it must still get a score.
        cap, stand_in = self.settings.candidate_tokens, [self.template.separator]
        return [tokens[:cap] or stand_in for tokens in candidates]


def _span_texts(text: str, spans: Sequence[Span]) -> list[str]:
    return [_model_text(text[start:end]) for start, end, _ in spans]


def _model_text(text: str) -> str:
    return unicodedata.normalize("NFC", unwrap(text))


def _check_text(text: object, name: str) -> None:
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, not {type(text).__name__}.")
    if len(text) > MAX_TEXT_CHARS:
        raise ValueError(
            f"{name} has {len(text):,} characters, and the limit is {MAX_TEXT_CHARS:,}. "
            "Split it into parts."
        )
