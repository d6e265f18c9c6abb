"""From a document to its candidates and windows. Training and inference both start here."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.bundle.manifest import Template
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.splitting import Document, Span
from kse_edge.runtime.tokens.candidates import Candidates, check_text, model_text
from kse_edge.runtime.tokens.request import Unit
from kse_edge.runtime.tokens.tokenizer import TextTokenizer
from kse_edge.runtime.tokens.windows import Window, fill_windows

# The encoder reads no more of a sentence that may answer a question.
ANSWER_TOKENS = 96


@dataclass(frozen=True)
class Prepared:
    """`spans`, `tokens` and the windows' candidates, taken in order, name the same candidates."""

    candidates: Candidates
    tokens: list[Tokens]  # whole; a window's candidates are capped
    windows: list[Window]

    @property
    def text(self) -> str:
        return self.candidates.document.text

    @property
    def spans(self) -> list[Span]:
        return self.candidates.spans


@dataclass(frozen=True)
class Preparer:
    tokenizer: TextTokenizer
    template: Template
    settings: Settings

    def prepare(self, document: str | Document, unit: Unit = "sentence") -> Prepared:
        candidates = Candidates.of(document, unit)
        tokens = self.read(candidates.sentence_texts)
        inputs = fill_windows(tokens, self.template, self.settings)
        if unit == "clause":
            tokens = self.tokenizer.encode(candidates.texts)
        capped, owners = self.cap(tokens), candidates.owners
        windows = [
            Window(ids, capped[bisect_left(owners, held.start) : bisect_left(owners, held.stop)])
            for ids, held in inputs
        ]
        return Prepared(candidates, tokens, [window for window in windows if window.candidates])

    def pair(self, text: str | Document, candidates: Sequence[str]) -> list[Window]:
        """Every window of the text, each with all the given candidates."""
        for index, candidate in enumerate(candidates):
            check_text(candidate, f"Candidate {index}")
            if not candidate.strip():
                raise ValueError(f"Candidate {index} is blank, so it has no likelihood.")
        sentences = self.read(Candidates.of(text).sentence_texts)
        capped = self.cap(self.tokenizer.encode([model_text(each) for each in candidates]))
        inputs = fill_windows(sentences, self.template, self.settings)
        return [Window(ids, capped) for ids, _ in inputs]

    def ask(self, question: Tokens, sentences: Sequence[Tokens]) -> list[Window]:
        """A window for each sentence, and a last, empty one. Each has the question to score.

        A question that is longer than the decoder's cap is scored whole, in even parts.
        """
        count = max(1, -(-len(question) // self.settings.candidate_tokens))
        cuts = [len(question) * part // count for part in range(count + 1)]
        parts = self.cap([question[start:end] for start, end in pairwise(cuts)])
        prefix, suffix = self.template.encoder_prefix, self.template.encoder_suffix
        room = min(ANSWER_TOKENS, self.settings.window_tokens - len(prefix) - len(suffix))
        return [Window(prefix + tokens[:room] + suffix, parts) for tokens in [*sentences, []]]

    def read(self, texts: Sequence[str]) -> list[Tokens]:
        """The ids of a document's texts, unless the tokenizer cannot read most of them."""
        tokens = self.tokenizer.encode(texts)
        self.tokenizer.check_readable(texts, tokens)
        return tokens

    def cap(self, candidates: Sequence[Tokens]) -> list[Tokens]:
        # A normaliser can erase a candidate whole, and it must still get a score.
        cap, stand_in = self.settings.candidate_tokens, [self.template.separator]
        return [tokens[:cap] or stand_in for tokens in candidates]
