"""Split a document into sentences."""

from collections.abc import Sequence

from kse_edge.runtime.splitting.blocks import Block, Document
from kse_edge.runtime.splitting.boundaries import sentence_ranges
from kse_edge.runtime.splitting.datelines import part_dateline
from kse_edge.runtime.splitting.furniture import is_form_entry, is_table_row
from kse_edge.runtime.splitting.headings import SECTION_NUMBER, Lines
from kse_edge.runtime.splitting.limits import ALWAYS_FITS, bounded_ranges
from kse_edge.runtime.splitting.paragraphs import split_paragraphs
from kse_edge.runtime.splitting.spans import Sentence, Span, find_letter_or_digit, is_terminated
from kse_edge.runtime.splitting.wraps import Unwrapped


def split_sentences(text: str | Document) -> list[Span]:
    """Ordered, trimmed and bounded spans that hold every letter and digit of the text."""
    document = Document(text) if isinstance(text, str) else text
    return [sentence.span for sentence in split_document(document)]


def split_document(document: Document) -> list[Sentence]:
    """Each sentence has its block's kind. Only a line that no markup explains is guessed at."""
    sentences: list[Sentence] = []
    unexplained = Lines()
    blocks = _BlockCursor(document.blocks)
    for number, lines in enumerate(split_paragraphs(document.text.replace("\xa0", " "))):
        unwrapped = Unwrapped(lines) if len(lines) > 1 else None
        offset, paragraph = lines[0] if unwrapped is None else (0, unwrapped.text)
        if not (ranges := _ranges(paragraph)):
            continue
        kind = blocks.at(lines[0][0]).kind
        if kind == "paragraph" and is_form_entry(paragraph):
            kind = "row"
        has_dateline = kind == "paragraph" and part_dateline(paragraph, ranges)
        for start, end in ranges:
            place = unwrapped.locate(start, end) if unwrapped else (offset + start, offset + end)
            sentences.append(Sentence(*place, kind, number))
        if has_dateline:
            sentences[-len(ranges)] = sentences[-len(ranges)]._replace(kind="aside")
        if kind != "paragraph":
            continue
        last_line = 0 if unwrapped is None else unwrapped.line_starts[-1]
        line = paragraph[ranges[-1][0] :]
        # A credit in brackets after the last sentence counts as a line of its own.
        if ranges[-1][0] in (0, last_line) or (line[0] in "(（" and len(line) < 16):
            if not is_terminated(line) or is_table_row(line):
                unexplained.bare[len(sentences) - 1] = line
            elif len(ranges) == 1 and SECTION_NUMBER.match(line):
                unexplained.numbered[len(sentences) - 1] = line
    unexplained.mark(document.text, sentences)
    return sentences


class _BlockCursor:
    """Finds the block at each of a rising series of offsets."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._ahead = list(reversed(blocks))

    def at(self, offset: int) -> Block:
        while self._ahead and self._ahead[-1].end <= offset:
            self._ahead.pop()
        inside = self._ahead and self._ahead[-1].start <= offset
        return self._ahead[-1] if inside else _PLAIN


_PLAIN = Block(0, 0)


def _ranges(paragraph: str) -> list[tuple[int, int]]:
    """The paragraph's bounded sentences. Stray marks and emoji join the sentence before them."""
    ranges: list[tuple[int, int]] = []
    for start, end in sentence_ranges(paragraph):
        if end - start > ALWAYS_FITS:
            pieces = bounded_ranges(paragraph, start, end)
            ranges += [piece for piece in pieces if find_letter_or_digit(paragraph, *piece)]
        elif paragraph[start].isalnum() or find_letter_or_digit(paragraph, start, end):
            ranges.append((start, end))
        elif ranges and end - ranges[-1][0] <= ALWAYS_FITS:
            ranges[-1] = ranges[-1][0], end
    return ranges
