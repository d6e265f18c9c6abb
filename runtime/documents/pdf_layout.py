"""What the steps of reading a PDF share. Lengths are in points, from a page's top left corner."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from kse_edge.runtime.splitting.blocks import Kind
from kse_edge.runtime.splitting.spans import columns, is_terminated

SOFT_HYPHEN = "\xad"
SMALL = 0.93  # times the size of the body: below this is small print
PROSE_COLUMNS = 24  # a line that is narrower is likely a label or a table's cell
_INNER_STOP = re.compile(r"。|[a-z]{3}\. [A-Z]")


class Run(NamedTuple):
    """Words in one style on one baseline. `face` is "bold", "code", a symbol font or empty."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    face: str = ""
    faint: bool = False


class Line(NamedTuple):
    """A line of a column, or of a table's cell. It has a `face` only if all of it does."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    face: str
    page: int
    opens_note: bool = False
    room: float = 0.0  # left free at its end, in ems

    @property
    def ems(self) -> float:
        return (self.right - self.left) / self.size

    @property
    def has_ended(self) -> bool:
        return self.text[-1] in "：:；;" or is_terminated(self.text)


@dataclass(slots=True)
class Passage:
    """The lines of one block."""

    lines: list[Line]
    kind: Kind = "paragraph"
    level: int = 0

    @property
    def first(self) -> Line:
        return self.lines[0]

    @property
    def last(self) -> Line:
        return self.lines[-1]

    @property
    def columns(self) -> int:
        return sum(columns(line.text) for line in self.lines)

    @property
    def is_terminated(self) -> bool:
        return is_terminated(self.last.text)

    @property
    def has_inner_stop(self) -> bool:
        return any(_INNER_STOP.search(line.text) for line in self.lines)

    @property
    def is_sentence(self) -> bool:
        """Whether it is more than a lone label."""
        return len(self.lines) > 1 or self.last.has_ended


class Body:
    """The style of most of the prose."""

    def __init__(self, lines: list[Line]) -> None:
        prose = [line for line in lines if columns(line.text) >= PROSE_COLUMNS] or lines
        self.size = main_size(prose)
        faces: Counter[str] = Counter()
        for line in prose:
            faces[line.face] += len(line.text)
        self.face = max(faces, key=faces.__getitem__, default="")
        steps = defaultdict(list)
        for above, below in pairwise(lines):
            step = below.baseline - above.baseline
            # Only a line that breaks off is sure to be followed by one of its own paragraph.
            wraps = columns(above.text) >= PROSE_COLUMNS and not is_terminated(above.text)
            if wraps and above.size == below.size and above.size / 2 < step < 4 * above.size:
                steps[above.size].append(step / above.size)
        self._leadings = {size: median_low(found) for size, found in steps.items()}

    def pitch(self, size: float) -> float:
        """The usual distance between the baselines of a paragraph in this size."""
        return size * (self._leadings.get(size) or self._leadings.get(self.size, 1.5))


def main_size(pieces: Iterable[Run | Line]) -> float:
    """The font size of most characters."""
    characters: Counter[float] = Counter()
    for piece in pieces:
        characters[piece.size] += len(piece.text)
    return max(characters, key=characters.__getitem__, default=1.0)


def same_size(line: Line, other: Line) -> bool:
    return abs(line.size - other.size) < 0.07 * line.size


def overlap(line: Run | Line, other: Run | Line) -> bool:
    """Whether one lies above the other, at least in part."""
    return line.left < other.right and other.left < line.right
