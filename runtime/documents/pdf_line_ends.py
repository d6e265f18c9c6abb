"""Tell whether a line ends because its column does, or because its paragraph does."""

import math
import re
from collections.abc import Iterator

from kse_edge.runtime.documents.pdf_layout import SOFT_HYPHEN, Line, overlap, same_size
from kse_edge.runtime.splitting.spans import LIST_MARKER, is_wide

# With a second sign on its line, it is a form's tick box.
BULLET = re.compile(r"[•●○■◆◇▪▶►➢‣◦\ue000-\uf8ff](?!.*[□○●\ue000-\uf8ff]) ?|[-*–·] ")
INNER_PUNCTUATION = re.compile("[，。,]")
DANGLING = re.compile(r"(?:[,，、(（“\xad]|\w[-–/]| (?:a|an|the|of|to|in|by|for|with|and|or))$")
_FIRST_WORD = re.compile(r"[!-~\xa1-\u2e7f]*")
_FIGURES = re.compile(r"[\d\W]+")
# How many lines above and below show where a line's column ends.
_NEIGHBOURS = 6
# Widths in ems.
NARROWEST_COLUMN, _USUAL_COLUMN, _WIDE_COLUMN = 8, 12, 26
_NARROWEST_CELL, _WIDEST_CELL = 3.5, 16


def with_room(lines: list[Line]) -> Iterator[Line]:
    for index, line in enumerate(lines):
        nearby = lines[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
        ends = [
            other.right
            for other in nearby
            if same_size(line, other)
            and abs(other.left - line.left) < 5 * line.size
            and (other.page == line.page or abs(other.left - line.left) < line.size)
        ]
        following = lines[index + 1].text if index + 1 < len(lines) else " "
        in_table = (is_wide(line.text[-1]) or following[0].islower()) and any(
            other.page == line.page
            and abs(other.baseline - line.baseline) < 4 * line.size
            and not share_column(line, other)
            for other in nearby
        )
        yield line._replace(room=_room(line, ends or [line.right], in_table))


def _room(line: Line, ends: list[float], in_table: bool) -> float:
    """The room up to the column's margin. It is endless where no margin shows."""
    edge = max(ends)
    is_long = line.ems > _USUAL_COLUMN
    if is_long and sum(abs(end - line.right) < 0.2 * line.size for end in ends) > 2:
        return 0
    if in_table and line.ems < _WIDEST_CELL:
        if line.ems < _NARROWEST_CELL or _FIGURES.fullmatch(line.text):
            return math.inf
        edge = max(end for end in ends if end < line.right + 4 * line.size)
        return (edge - line.right) / line.size
    # A long address or a wider block nearby does not move a ragged margin that many lines share.
    for end in sorted(ends) if is_long and not is_wide(line.text[-1]) else ():
        if end >= line.right and sum(0 <= end - other < 3 * line.size for other in ends) > 4:
            edge = end
            break
    is_margin = edge - line.left > NARROWEST_COLUMN * line.size and (
        sum(end > edge - 2 * line.size for end in ends) > 1
        or edge - line.left > _WIDE_COLUMN * line.size
        or INNER_PUNCTUATION.search(line.text)
    )
    # Otherwise the edge is only the end of a list's longest item.
    return (edge - line.right) / line.size if is_margin else math.inf


def share_column(line: Line, other: Line) -> bool:
    # A last line may be shorter than the first one's indent.
    return overlap(line, other) or abs(line.left - other.left) < 2.5 * line.size


def breaks_off(line: Line, below: Line) -> bool:
    """Whether the words themselves show that a sentence runs on from one line to the other."""
    if line.text[-1] == SOFT_HYPHEN:
        return True
    if line.has_ended or LIST_MARKER.match(below.text):
        return False
    goes_on = below.text[0].islower() or below.text[0] in "，。、；）"
    if DANGLING.search(line.text[-8:]):
        return goes_on or line.text[-1] in "-/" or is_full(line, below)
    return goes_on and line.face == below.face and (is_full(line, below) or line.ems > 15)


def is_full(line: Line, below: Line) -> bool:
    """Whether the next line's first word had no room on this one."""
    word = _FIRST_WORD.match(below.text)
    needed = 2.2 + 0.6 * (word.end() if word else 0)
    return line.room <= needed
