"""Rejoin a PDF's lines into paragraphs, across columns and pages."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kse_edge.runtime.documents.pdf_pages import BodyStyle, Line, Page
from kse_edge.runtime.splitting import unwrap
from kse_edge.runtime.splitting.spans import LIST_MARKER, is_terminated

_SOFT_HYPHEN = "\xad"
_WORD = re.compile(r"[a-z]+(?:-[a-z]+)?")
_FIRST_WORD = re.compile(r"[!-~]*")
_BROKEN_WORD = re.compile(rf"(?<![A-Za-z])([A-Za-z]++){_SOFT_HYPHEN}\n([A-Za-z]+)")
_INNER_PUNCTUATION = re.compile("[，。,]")
_CONTENTS_ENTRY = re.compile(r"(?:[.·…] ?){5}\d{1,4}$")
# How many lines above and below show where a line's column ends.
_NEIGHBOURS = 6
_WIDE_COLUMN = 26  # ems


class _Placed(NamedTuple):
    line: Line
    page: int
    room: float  # left free at its end, in ems


def join_paragraphs(pages: list[Page], body: BodyStyle) -> list[str]:
    paragraphs: list[list[_Placed]] = []
    paragraph: list[_Placed] = []
    last_body: list[_Placed] = []
    for placed in _place(pages):
        if last_body and _resumes(last_body[-1], placed, body):
            paragraph = last_body
        elif not (paragraph and _continues(paragraph[-1], placed, body)):
            paragraphs.append(paragraph := [])
        paragraph.append(placed)
        if placed.line.size >= 0.95 * body.size:
            last_body = paragraph
    texts = ["\n".join(placed.line.text for placed in paragraph) for paragraph in paragraphs]
    words = {word for text in texts for word in _WORD.findall(_BROKEN_WORD.sub("", text).lower())}
    return [unwrap(_mend_words(text, words)) for text in texts]


def _place(pages: list[Page]) -> Iterator[_Placed]:
    numbered = [
        (line, number)
        for number, page in enumerate(pages)
        for line in _merge_pieces(page.lines)
        if not _CONTENTS_ENTRY.search(line.text[-20:])
    ]
    for index, (line, number) in enumerate(numbered):
        nearby = numbered[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
        # Lines of a further column start to the right of this one's end, so they don't count.
        ends = [
            other.right
            for other, page in nearby
            if _same_size(line, other)
            and (page == number or abs(other.left - line.left) < line.size)
            and other.left <= max(line.right, line.left)
        ]
        yield _Placed(line, number, _room(line, ends))


def _room(line: Line, ends: list[float]) -> float:
    edge = max(ends)
    is_margin = (
        sum(end > edge - 2 * line.size for end in ends) > 1
        or edge - line.left > _WIDE_COLUMN * line.size
        or _INNER_PUNCTUATION.search(line.text)
    )
    # Otherwise the edge is only the end of a list's longest item.
    return (edge - line.right) / line.size if is_margin else math.inf


def _merge_pieces(lines: list[Line]) -> list[Line]:
    """PDFium breaks a line at a raised or lowered character."""
    merged = lines[:1]
    for before, line in pairwise(lines):
        size = max(before.size, line.size)
        gap = line.left - before.right
        if abs(line.baseline - before.baseline) < 0.6 * size and abs(gap) < size:
            start = merged[-1]
            text = start.text + " " * (gap > 0.2 * size) + line.text
            main = max(start, line, key=lambda piece: piece.size)
            merged[-1] = main._replace(text=text, left=start.left, right=line.right)
        else:
            merged.append(line)
    return merged


def _same_size(line: Line, other: Line) -> bool:
    return abs(line.size - other.size) < 0.12 * line.size


def _is_elsewhere(above: _Placed, below: _Placed) -> bool:
    """Whether `below` starts a new column or page."""
    return below.page != above.page or below.line.baseline < above.line.baseline


def _continues(above: _Placed, below: _Placed, body: BodyStyle) -> bool:
    line, following = above.line, below.line
    if line.text.endswith(_SOFT_HYPHEN) and not _is_elsewhere(above, below):
        return True
    if not _same_size(line, following) or line.right - line.left < 8 * line.size:
        return False
    word = _FIRST_WORD.match(following.text)
    if above.room > 2.2 + 0.6 * (word.end() if word else 0):
        return False
    step = (following.baseline - line.baseline) / max(1, line.size / body.size)
    if not _is_elsewhere(above, below) and step > 1.25 * body.pitch:
        return False
    if line.text[-1] in "：:；;" or is_terminated(line.text):
        indented = line.size < following.left - line.left < 5 * line.size
        is_label = below.room > 2 and not is_terminated(following.text)
        return not (indented or is_label or LIST_MARKER.match(following.text))
    return not (LIST_MARKER.match(following.text) and LIST_MARKER.match(line.text))


def _resumes(above: _Placed, below: _Placed, body: BodyStyle) -> bool:
    """Whether a sentence goes on in a new column or page, after footnotes or a caption."""
    unfinished = not is_terminated(above.line.text)
    return unfinished and _is_elsewhere(above, below) and _continues(above, below, body)


def _mend_words(text: str, words: set[str]) -> str:
    """Drop a hyphen at a line's end, unless the document's other words show that it belongs."""

    def mend(broken: re.Match[str]) -> str:
        head, tail = broken[1].lower(), broken[2].lower()
        compound = f"{head}-{tail}" in words or (len(head) > 2 and {head, tail} <= words)
        keep = broken[2].istitle() or (compound and head + tail not in words)
        return broken[1] + "-" * keep + broken[2]

    return _BROKEN_WORD.sub(mend, text).replace(_SOFT_HYPHEN + "\n", "-").replace(_SOFT_HYPHEN, "")
