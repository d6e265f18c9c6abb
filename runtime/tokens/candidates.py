"""What can be chosen from a document: its sentences, or their clauses."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from kse_edge.runtime.checks import check_string
from kse_edge.runtime.compat import Self
from kse_edge.runtime.splitting import (
    Document,
    Sentence,
    Span,
    split_clauses,
    split_document,
    unwrap,
)
from kse_edge.runtime.splitting.blocks import MAX_TEXT_CHARS
from kse_edge.runtime.tokens.request import Unit

# Every key sentence repeats its heading, so further sentences of a longer one are left out.
_LONGEST_HEADING = 200


@dataclass(frozen=True)
class Candidates:
    """`spans[n]` is, or is a clause of, `sentences[owners[n]]`."""

    document: Document
    sentences: list[Sentence]
    spans: list[Span]
    owners: list[int]
    unit: Unit
    parts: Sequence[int] = (0,)  # the first sentence of each passage, where several are pooled

    @classmethod
    def of(cls, source: str | Document, unit: Unit = "sentence") -> Self:
        document = source if isinstance(source, Document) else Document(source)
        check_text(document.text, "The text")
        return cls.among(document, split_document(document), unit)

    @classmethod
    def among(cls, document: Document, sentences: list[Sentence], unit: Unit = "sentence") -> Self:
        spans = [sentence.span for sentence in sentences]
        if unit == "sentence":
            return cls(document, sentences, spans, list(range(len(spans))), unit)
        clauses = [split_clauses(document.text, span) for span in spans]
        owners = [owner for owner, group in enumerate(clauses) for _ in group]
        return cls(document, sentences, [each for group in clauses for each in group], owners, unit)

    @cached_property
    def sentence_texts(self) -> list[str]:
        return self._texts(self.sentences)

    @cached_property
    def texts(self) -> list[str]:
        return self.sentence_texts if self.unit == "sentence" else self._texts(self.spans)

    @cached_property
    def sections(self) -> list[Sentence | None]:
        """For each sentence, the last heading at or before it."""
        headings: dict[int, Sentence] = {}
        for each in self.sentences:
            if each.kind == "heading":
                first = headings.setdefault(each.paragraph, each)
                if each.end - first.start <= _LONGEST_HEADING:
                    headings[each.paragraph] = first._replace(end=each.end)
        sections, starts = [], set(self.parts)
        heading = None
        for index, each in enumerate(self.sentences):
            heading = headings.get(each.paragraph, None if index in starts else heading)
            sections.append(heading)
        return sections

    def section_name(self, index: int) -> str | None:
        """The heading of a candidate."""
        heading = self.sections[self.owners[index]]
        return heading and unwrap(self.document.text[heading.start : heading.end]).lstrip("# ")

    def _texts(self, spans: Iterable[Span | Sentence]) -> list[str]:
        text = self.document.text
        return [model_text(text[span.start : span.end]) for span in spans]


def model_text(text: str) -> str:
    return unicodedata.normalize("NFC", unwrap(text))


def check_text(text: object, name: str) -> None:
    check_string(name, text, MAX_TEXT_CHARS, "Split it into parts.")
