"""Write a PDF's passages as one text, with its blocks and the offsets of its pages."""

from dataclasses import replace

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.pdf_layout import SOFT_HYPHEN, Passage
from kse_edge.runtime.documents.pdf_line_ends import BULLET
from kse_edge.runtime.documents.prose import Prose
from kse_edge.runtime.splitting.blocks import Document
from kse_edge.runtime.splitting.wraps import Unwrapped, unwrap

_WORD = re.compile(rf"(?<![a-z])[a-z]++(?:-[a-z]++)?(?!{SOFT_HYPHEN})")
_BROKEN_HEAD = re.compile(rf"([A-Za-z]*){SOFT_HYPHEN}$")
_TAIL = re.compile(r"([A-Za-z]*)[!-~]*\xad?")
# A range or an address that is broken with no hyphen.
_UNSPACED_BREAK = re.compile(r"\w–$|(?:://|www\.)\S*[_=%-]$")
_LONGEST_WORD = 60


def write_document(passages: list[Passage], page_count: int) -> Document:
    words = _vocabulary(passages)
    prose = Prose()
    page_starts: list[int] = []
    for passage in passages:
        if lines := _mended_lines(passage, words):
            joined = Unwrapped(lines)
            for (page, _), start in zip(lines, joined.line_starts, strict=True):
                page_starts += [prose.next_offset + start] * (page + 1 - len(page_starts))
            prose.add(joined.text, passage.kind, passage.level)
    page_starts += [prose.next_offset] * (page_count - len(page_starts))
    return replace(prose.document(), page_starts=page_starts)


def passage_text(passage: Passage) -> str:
    return unwrap("\n".join(text for _, text in _mended_lines(passage, set())))


def _vocabulary(passages: list[Passage]) -> set[str]:
    """The words that stand whole."""
    words = set()
    broken = False
    for passage in passages:
        for line in passage.lines:
            words.update(_WORD.findall(line.text.lower())[broken:])
            broken = line.text.endswith(SOFT_HYPHEN)
    return words


def _mended_lines(passage: Passage, words: set[str]) -> list[tuple[int, str]]:
    """Each line's page and text, with the end of a broken word moved up to its start."""
    texts = [line.text for line in passage.lines]
    if passage.kind == "item" and (bullet := BULLET.match(texts[0])):
        texts[0] = texts[0][bullet.end() :]
    # From the last line up, since a line may be only the middle of a word.
    for index in range(len(texts) - 1, 0, -1):
        above, ending = texts[index - 1], texts[index - 1][-_LONGEST_WORD:]
        head = _BROKEN_HEAD.search(ending) if ending.endswith(SOFT_HYPHEN) else None
        tail = _TAIL.match(texts[index], 0, _LONGEST_WORD)
        if tail and tail[0] and (head or _UNSPACED_BREAK.search(ending)):
            hyphen = "-" * bool(head and _keeps_hyphen(head[1], tail[1], words))
            cut = len(texts[index].partition(" ")[0]) if tail.end() < _LONGEST_WORD else tail.end()
            texts[index - 1] = above.removesuffix(SOFT_HYPHEN) + hyphen + texts[index][:cut]
            texts[index] = texts[index][cut:].lstrip()
    shown = (re.sub(f"{SOFT_HYPHEN}$", "-", text).replace(SOFT_HYPHEN, "") for text in texts)
    return [(line.page, text) for line, text in zip(passage.lines, shown, strict=True) if text]


def _keeps_hyphen(head: str, tail: str, words: set[str]) -> bool:
    """A hyphen at a line's end is dropped, unless the document's other words show it to belong."""
    if not (head and tail):
        return True  # "GPT-" and "2"
    whole = (head + tail).lower()
    parts = head.lower(), tail.lower()
    is_compound = "-".join(parts) in words or (len(head) > 2 and words.issuperset(parts))
    return (
        is_compound or tail.istitle() or head.isupper() != tail.isupper()
    ) and whole not in words
