"""Leave out what is printed on a PDF's pages but is no part of its text."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from kse_edge.runtime.documents.pdf_layout import PROSE_COLUMNS, Body, Line, Run, main_size
from kse_edge.runtime.splitting.spans import columns

_PAGE_NUMBER = re.compile(
    r"[-–—·\[(（ ]*(?:(?:page|p\.|第) ?)?(?:\d{1,6}|[ivx]{1,5}) ?[页頁]?"
    r"(?:[ ,，]*(?:/|of|共) ?共? ?\d{1,4} ?[页頁]?)?[-–—·\])） ]*",
    re.IGNORECASE,
)
_SPACE_OR_COUNTER = re.compile(r"\s+|(?<![\d.,])\d{1,6}(?![\d%]|[.,]\d)")
_LINE_NUMBER = re.compile(r" ?[0-9]{1,5}")
_YEARS = range(1800, 2100)
# Shares of the page's height: where furniture may be, and where body text hardly ever is.
_MARGIN, _EDGE = 0.15, 0.08
_MOST_FURNITURE_ROWS = 4
_MOST_WATERMARK_COLUMNS = 80


def without_watermarks(pages: list[list[Run]], heights: list[float]) -> list[list[Run]]:
    """Upright ones: pale and large, pale and tiled, or large and amid most pages."""
    runs = [run for page in pages for run in page]
    size = main_size(runs)
    pale_is_rare = 2 * sum(len(text) for text in {run.text for run in runs if run.faint}) < sum(
        len(text) for text in {run.text for run in runs}
    )
    pale = Counter(run.text.strip() for run in runs if run.faint and pale_is_rare)
    placed = Counter(key for page in pages for key in {_run_key(run) for run in page})

    def is_watermark(run: Run, height: float) -> bool:
        large = run.size > 1.8 * size
        if run.faint and pale_is_rare:
            tiled = pale[run.text.strip()] >= max(2, len(pages)) and columns(run.text) > 3
            return (large or tiled) and columns(run.text) <= _MOST_WATERMARK_COLUMNS
        amid = 0.25 < run.baseline / height < 0.75
        return large and amid and placed[_run_key(run)] > max(1, len(pages) / 2)

    return [
        [run for run in page if not is_watermark(run, height)]
        for page, height in zip(pages, heights, strict=True)
    ]


def _run_key(run: Run) -> tuple[str, int]:
    return run.text.strip(), round(run.baseline)


def without_line_numbers(pages: list[list[Run]]) -> list[list[Run]]:
    """One page that shows where the numbers stand settles it for pages with too few of them."""
    rulers = {place for page in pages for place in _rulers(page)}
    return [
        [
            run
            for run in page
            if not (_LINE_NUMBER.fullmatch(run.text) and rulers.intersection(_ruler_places(run)))
        ]
        for page in pages
    ]


def _ruler_places(run: Run) -> list[tuple[str, int, float]]:
    return [("left", round(run.left), run.size), ("right", round(run.right), run.size)]


def _rulers(page: list[Run]) -> Iterator[tuple[str, int, float]]:
    """The places of evenly rising numbers that have a strip beside prose to themselves."""
    stacks = defaultdict(list)
    words = []
    for run in page:
        if _LINE_NUMBER.fullmatch(run.text):
            for place in _ruler_places(run):
                stacks[place].append(run)
        else:
            words.append(run)
    for place in sorted(stacks, key=lambda place: -len(stacks[place]))[:8]:
        stack = sorted(stacks[place], key=lambda run: run.baseline)
        numbers = [int(run.text) for run in stack]
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        is_timeline = numbers[0] in _YEARS and len(numbers) < 20
        if len(numbers) < 4 or steps not in ({1}, {5}, {10}) or is_timeline:
            continue
        beside = [run for run in words if stack[0].baseline <= run.baseline <= stack[-1].baseline]
        in_prose = sum(len(run.text) for run in beside if columns(run.text) >= PROSE_COLUMNS)
        crossed = any(run.left < stack[-1].right and stack[-1].left < run.right for run in beside)
        if not crossed and 2 * in_prose > sum(len(run.text) for run in beside):
            yield place


def without_headers(pages: list[list[Line]], heights: list[float], body: Body) -> list[list[Line]]:
    """The pages without their headers, footers and numbers."""
    repeats = Counter(key for page in pages for key in set(map(_repeat_key, page)))

    def looks_like_furniture(line: Line) -> bool:
        return repeats[_repeat_key(line)] > 1 or bool(_PAGE_NUMBER.fullmatch(line.text))

    cleaned = []
    for page, height in zip(pages, heights, strict=True):
        rows = _rows(page)
        furniture = {
            line
            for inwards in (rows, rows[::-1])
            for row in _outer_rows(inwards, height, body, looks_like_furniture)
            for line in row
        }
        cleaned.append([line for line in page if line not in furniture])
    return cleaned


def _repeat_key(line: Line) -> tuple[str, int]:
    return _SPACE_OR_COUNTER.sub("", line.text) or line.text, round(line.baseline / 4)


def _rows(page: list[Line]) -> list[list[Line]]:
    downwards = sorted(page, key=lambda line: line.baseline)
    return [list(row) for _, row in groupby(downwards, lambda line: round(line.baseline))]


def _outer_rows(
    inwards: list[list[Line]], height: float, body: Body, is_furniture: Callable[[Line], bool]
) -> list[list[Line]]:
    """The outermost rows that look like furniture, up to a gap that sets them off the body."""
    count = 0
    for index, row in enumerate(inwards[:_MOST_FURNITURE_ROWS]):
        line = max(row, key=lambda line: len(line.text))
        from_edge = min(line.baseline, height - line.baseline) / height
        small = line.size < 0.95 * body.size and not line.opens_note
        # A running head changes with the section, but has the page's number beside it.
        known = is_furniture(line) or (len(row) <= 3 and any(map(is_furniture, row)) and not index)
        if from_edge > _MARGIN or not (known or (small and from_edge < _EDGE)):
            break
        inner = inwards[index + 1 : index + 2]
        gap = abs(inner[0][0].baseline - line.baseline) if inner else height
        differs = line.size != body.size or from_edge < _EDGE / 2
        is_plain = _PAGE_NUMBER.fullmatch(line.text) or (differs and all(map(is_furniture, row)))
        if is_plain or gap > 1.25 * body.pitch(body.size):
            count = index + 1
    return inwards[:count]
