"""Rejoin sentences that a converter broke into one paragraph for each printed line or page."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from kse_edge.runtime.documents.html_page import Passage
from kse_edge.runtime.documents.prose import Paragraph
from kse_edge.runtime.splitting import unwrap
from kse_edge.runtime.splitting.spans import LIST_MARKER, SPEAKER, columns, is_terminated, is_wide

_SHORTEST_FULL_LINE = 44  # in columns
_PAUSE = re.compile(r"[，。；]|[,.;] ")
_NEW_START = re.compile(
    r"[|§]|第[\d一二三四五六七八九十百]+[章节節条條]|\d+(?:\.\d+)+ |[a-z]+://|www\."
)
_SECTION_NUMBER = re.compile(r"[(（第]?[一二三四五六七八九十]+[、)）章节節]")
_DANGLING_WORD = re.compile(r" (?:the|of|an?|and|or|to|in|by|for|from|with|on|at|is|was|that)$")
_PAGE_NUMBER = re.compile(r"[-– ]*(?:[A-Z]-)?\d{1,3}[-– ]*")


def rejoin_lines(passages: Iterable[Passage]) -> Iterator[Paragraph]:
    """No sentence runs from one table cell into the next."""
    for _, cell in groupby(passages, key=lambda passage: passage.cell):
        yield from _rejoined(passage.paragraph for passage in cell)


def _rejoined(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """A chain of full lines that break off is joined if a later line ends the sentence."""
    held: list[Paragraph] = []
    lines: list[str] = []
    for paragraph in paragraphs:
        text = paragraph.text
        is_line = paragraph.kind == "paragraph"
        if lines and is_line and _PAGE_NUMBER.fullmatch(text):
            held.append(paragraph)
            continue
        if lines and not (is_line and _continues(lines, text)):
            yield from held
            held, lines = [], []
        if lines and (is_terminated(text) or text[-1] in "：:；;"):
            yield Paragraph(unwrap("\n".join([*lines, text])))
            held, lines = [], []
        elif is_line and _breaks_off(text):
            held.append(paragraph)
            lines.append(text)
        else:
            yield from (*held, paragraph)
            held, lines = [], []
    yield from held


def _breaks_off(line: str) -> bool:
    is_open = not is_terminated(line) and line[-1] not in "：:；;"
    return is_open and "\n" not in line and columns(line) >= _SHORTEST_FULL_LINE


def _continues(lines: list[str], text: str) -> bool:
    line = lines[-1]
    if LIST_MARKER.match(text) or _NEW_START.match(text) or "\n" in text:
        return False
    if text[0].islower() or text[0] in "，。、；）" or line[-1] in ",，、":
        return True
    if len(lines) > 1:
        return not SPEAKER.match(text)
    if not any(map(is_wide, line[-12:])):
        return bool(_DANGLING_WORD.search(line[-8:]))
    if SPEAKER.match(text) or (_SECTION_NUMBER.match(line) and "。" not in line):
        return False
    if not _PAUSE.search(line):  # it is a title, unless the next line is just as full
        return abs(columns(text) - columns(line)) < 4 and bool(_PAUSE.search(text))
    return "。" in line or columns(text) < 1.2 * columns(line) or not line[-1].isalpha()
