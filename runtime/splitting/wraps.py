"""Remove hard wraps from text, and map offsets in the result back to the source."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from kse_edge.runtime.splitting.spans import BLANKS

Line = tuple[int, str]  # the offset and text of a trimmed line

# Scripts and punctuation that need no spaces. Emoji and ligatures such as U+FB01 lie between.
_CJK = re.compile("[\u2e80-\ufaff\ufe10-\ufe6f\uff00-\uffef\U00020000-\U0003ffff]")


def unwrap(span_text: str) -> str:
    """Join the lines of a span: directly in Chinese, with one space between Latin words."""
    if span_text.isprintable():
        return span_text
    return "".join(_with_joints([line for _, line in trimmed_lines(span_text) if line]))


def trimmed_lines(text: str) -> Iterable[Line]:
    """Every line, blank ones included, whatever the line ends."""
    offset = 0
    for raw in text.splitlines(keepends=True):
        line = raw.strip(BLANKS)
        yield offset + raw.find(line[:1]), line
        offset += len(raw)


class Unwrapped:
    """Lines joined into one string that remembers where its characters came from."""

    def __init__(self, lines: list[Line]) -> None:
        pieces = _with_joints([line for _, line in lines])
        self.text = "".join(pieces)
        self.line_starts = list(accumulate(map(len, pieces[:-1]), initial=0))
        self._lines = lines

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """The source offsets of a trimmed span of `self.text`."""
        return self._source(start), self._source(end - 1) + 1

    def _source(self, offset: int) -> int:
        index = bisect_right(self.line_starts, offset) - 1
        return self._lines[index][0] + offset - self.line_starts[index]


def _with_joints(lines: list[str]) -> list[str]:
    """Each line, followed by a space where its wrap replaced one."""
    return [
        line + " " if following and _wrap_replaced_space(line, following) else line
        for line, following in zip(lines, [*lines[1:], ""], strict=False)
    ]


def _wrap_replaced_space(line: str, following: str) -> bool:
    last, first = line[-1], following[0]
    if _CJK.search(last + first):
        return False
    if last in "-—/" and line[-2:].strip("-— "):
        return False  # "well-" / "known"
    if not _CJK.search(line[-12:] + following[:12]):
        return True
    # Chinese is wrapped at any character, even inside a number or an address.
    if last.isalpha():
        return first.isalnum()
    return first.isupper() if last == "." else last in ",;:!?" and first.isalpha()
