"""Split a document into sentence spans."""

from kse_edge.runtime.splitting.boundaries import sentence_ranges
from kse_edge.runtime.splitting.datelines import part_dateline
from kse_edge.runtime.splitting.headings import is_table_row, mark_headings
from kse_edge.runtime.splitting.limits import ALWAYS_FITS, bounded_ranges
from kse_edge.runtime.splitting.paragraphs import split_paragraphs
from kse_edge.runtime.splitting.spans import Span, find_letter_or_digit, is_terminated
from kse_edge.runtime.splitting.wraps import Unwrapped


def split_sentences(text: str) -> list[Span]:
    """Ordered, trimmed and bounded spans that hold every letter and digit of the text."""
    spans: list[Span] = []
    bare_lines: dict[int, str] = {}
    for lines in split_paragraphs(text.replace("\xa0", " ")):
        unwrapped = Unwrapped(lines) if len(lines) > 1 else None
        offset, paragraph = lines[0] if unwrapped is None else (0, unwrapped.text)
        if not (ranges := _ranges(paragraph)):
            continue
        has_dateline = part_dateline(paragraph, ranges)
        if unwrapped is None:
            spans += [Span(offset + start, offset + end, False) for start, end in ranges]
        else:
            spans += [Span(*unwrapped.locate(start, end), False) for start, end in ranges]
        if has_dateline:
            spans[-len(ranges)] = spans[-len(ranges)]._replace(heading=True)
        if paragraph[-1] != "。":
            last_line = 0 if unwrapped is None else unwrapped.line_starts[-1]
            line = paragraph[ranges[-1][0] :]
            # A credit in brackets after the last sentence counts as a line of its own.
            stands_alone = ranges[-1][0] in (0, last_line) or (line[0] in "(（" and len(line) < 16)
            if stands_alone and (not is_terminated(line) or is_table_row(line)):
                bare_lines[len(spans) - 1] = line
    if bare_lines:
        mark_headings(spans, bare_lines)
    return spans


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
