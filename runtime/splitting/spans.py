"""The span type, and the character classes that the splitter's steps share."""

import re
from typing import NamedTuple

from kse_edge.runtime.splitting.blocks import PROSE_KINDS, Kind


class Span(NamedTuple):
    """`text[start:end]`. A heading is context: it is chosen only when prose runs out."""

    start: int
    end: int
    heading: bool


class Sentence(NamedTuple):
    """A span with its place in the document's structure."""

    start: int
    end: int
    kind: Kind
    paragraph: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.kind not in PROSE_KINDS)


# What str.isspace accepts, then the zero-width characters and the BOM.
BLANKS = (
    " \n\r\t\u3000\xa0\v\f\x1c\x1d\x1e\x1f\x85\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
    "\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
)
STOPS = "。！？!?.．｡"
CLOSING_QUOTES = "”’」』\"'＂"
CLOSERS = CLOSING_QUOTES + "）)]】〕］》〉"
# Matches a list marker, but not the start of a number such as 3.5 or -4.
LIST_MARKER = re.compile(
    r"[-*+–]\s|[•·●○■□◆◇▪▶►★☆✓√①-⒛]|\d{1,2}(?:[.．](?!\d)|[、)）])|[a-z][.)]\s"
    r"|[(（](?:\d{1,2}|[a-z]|[一二三四五六七八九十]{1,3})[)）]|[一二三四五六七八九十]{1,3}[、.．]"
)
# "客服：" or "Agent: " at the start of a line.
SPEAKER = re.compile(
    r"(?:\[?[\d:]{4,8}\]? )?(?:[A-Z][A-Za-z.]{0,15} ?){0,2}\w{1,6}(?:：|: |:(?![ -~]))"
)
find_letter_or_digit = re.compile(r"[^\W_]").search


def is_wide(character: str) -> bool:
    """Whether this is a CJK character or full-width punctuation. The empty string is not."""
    return character >= "\u2e80"


def columns(text: str) -> int:
    """The width in a terminal, near enough: Han characters take three bytes and two columns."""
    return (len(text) + len(text.encode("utf-8", "replace"))) // 2


def final_mark(line: str) -> str:
    """A line's last character, closers and citation marks aside."""
    if line.endswith("]"):
        line = line[:-24] + re.sub(r"(?<=.)(?: ?\[[^\[\]]{1,8}\])+$", "", line[-24:])
    return line.rstrip(CLOSERS + "¹²³⁴⁵⁶⁷⁸⁹⁰")[-1:]


def is_terminated(line: str) -> bool:
    """Whether a line ends like a sentence."""
    return bool(line) and final_mark(line) in STOPS + "…"


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Move both offsets inwards, past blanks."""
    piece = text[start:end].lstrip(BLANKS)
    start = end - len(piece)
    return start, start + len(piece.rstrip(BLANKS))
