"""Lines on pages, and which of them are headers, footers and page numbers."""

import re
from collections import Counter
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

_PAGE_NUMBER = re.compile(
    r"[-–—·\[(（ ]*(?:(?:page|p\.|第) ?)?(?:\d{1,4}|[ivx]{1,5}) ?[页頁]?"
    r"(?:[ ,，]*(?:/|of|共) ?共? ?\d{1,4} ?[页頁]?)?[-–—·\])） ]*",
    re.IGNORECASE,
)
# Shares of the page's height: where furniture may be, and where body text hardly ever is.
_MARGIN, _EDGE = 0.15, 0.08
_MOST_FURNITURE_LINES = 4


class Line(NamedTuple):
    """Lengths are in points, from the page's top left corner."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


class Page(NamedTuple):
    lines: list[Line]
    height: float


class BodyStyle(NamedTuple):
    """The font size of most of the text, and its usual distance between baselines."""

    size: float
    pitch: float


def body_style(pages: list[Page]) -> BodyStyle:
    characters: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            characters[line.size] += len(line.text)
    size = max(characters, key=characters.__getitem__, default=1.0)
    steps = [
        below.baseline - above.baseline
        for page in pages
        for above, below in pairwise(page.lines)
        if above.size == size and size / 2 < below.baseline - above.baseline < 4 * size
    ]
    return BodyStyle(size, median_low(steps or [1.5 * size]))


def without_furniture(pages: list[Page], body: BodyStyle) -> list[Page]:
    """The pages without their headers, footers and numbers."""
    repeats = Counter(key for page in pages for key in set(map(_repeat_key, page.lines)))
    cleaned = []
    for page in pages:
        downwards = sorted(page.lines, key=lambda line: line.baseline)
        furniture = _outer_furniture(downwards, page.height, body, repeats)
        furniture += _outer_furniture(downwards[::-1], page.height, body, repeats)
        cleaned.append(Page([line for line in page.lines if line not in furniture], page.height))
    return cleaned


def _repeat_key(line: Line) -> tuple[str, int]:
    return re.sub(r"[\d\s]+", "", line.text), round(line.baseline / 4)


def _outer_furniture(
    inwards: list[Line], height: float, body: BodyStyle, repeats: Counter[tuple[str, int]]
) -> list[Line]:
    """The outermost lines that look like furniture, up to a gap that sets them off the body."""
    count = 0
    for index, line in enumerate(inwards[:_MOST_FURNITURE_LINES]):
        from_edge = min(line.baseline, height - line.baseline)
        numbered = bool(_PAGE_NUMBER.fullmatch(line.text))
        small = line.size < 0.95 * body.size
        repeated = repeats[_repeat_key(line)] > 1
        if from_edge > _MARGIN * height:
            break
        if not (numbered or repeated or (small and from_edge < _EDGE * height)):
            break
        inner = inwards[index + 1 : index + 2]
        set_off = not inner or abs(inner[0].baseline - line.baseline) > 1.25 * body.pitch
        if numbered or small or set_off:
            count = index + 1
    return inwards[:count]
