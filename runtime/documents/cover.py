"""Mark the cover and contents of a long document whose markup calls them paragraphs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from kse_edge.runtime.splitting import Block, Document
from kse_edge.runtime.splitting.spans import columns, is_terminated

_LEAST_PROSE = 1500  # characters, in paragraphs that end with a stop
_WIDEST_LINE = 130
_FEWEST_ENTRIES = 5
_PAGE_NUMBER = re.compile(r"(?<!\d)(?<!\d[.,])\d{1,3}$")
_NOTE = re.compile(r"[(（][^()（）]*[)）]")  # it explains the line above, and is no title
_SIGN_OF_A_SENTENCE = re.compile(r"[，。；]|[a-z]{3}[,.;] [A-Za-z]+ [a-z]|[:：]$")


def with_cover(document: Document) -> Document:
    """Titles, names and dates before the first sentence are asides, and the last is its heading."""
    blocks = list(document.blocks)
    texts = {
        index: document.text[block.start : block.end]
        for index, block in enumerate(blocks)
        if block.kind == "paragraph"
    }
    stopped = sum(len(text) for text in texts.values() if is_terminated(text))
    if stopped < max(_LEAST_PROSE, sum(map(len, texts.values())) / 2):
        return document
    for index, text in texts.items():
        if not _is_cover_line(text):
            if index - 1 in texts and not _NOTE.fullmatch(texts[index - 1]):
                blocks[index - 1] = Block(*blocks[index - 1][:2], "heading", 1)
            break
        blocks[index] = Block(*blocks[index][:2], "aside")
    for index in _contents_entries(texts):
        blocks[index] = Block(*blocks[index][:2], "aside")
    return replace(document, blocks=blocks)


def _contents_entries(texts: Mapping[int, str]) -> Iterator[int]:
    """The lines of each run that ends in rising page numbers."""
    run: list[int] = []
    last_page = 0
    for index, text in [*texts.items(), (-1, "")]:
        number = columns(text) <= _WIDEST_LINE and _PAGE_NUMBER.search(text)
        if not number or int(number[0]) < last_page or run[-1:] != [index - 1]:
            yield from run if len(run) >= _FEWEST_ENTRIES else ()
            run = []
        if number:
            run.append(index)
            last_page = int(number[0])


def _is_cover_line(text: str) -> bool:
    is_label = text.endswith(("Inc.", "Ltd.", "Co.", "No.)"))
    is_sentence = (is_terminated(text) and not is_label) or _SIGN_OF_A_SENTENCE.search(text)
    return not is_sentence and columns(text) <= _WIDEST_LINE
