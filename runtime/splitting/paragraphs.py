"""Group lines into paragraphs, by telling hard wraps from real line ends."""

import re
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from kse_edge.runtime.splitting.full_stops import starts_sentence
from kse_edge.runtime.splitting.spans import LIST_MARKER, SPEAKER, STOPS, columns, is_terminated
from kse_edge.runtime.splitting.wraps import Line, trimmed_lines

# Widths in columns. Nobody wraps text outside this range.
_NARROWEST, _WIDEST = 16, 200
# From this width, a full line is more likely wrapped prose than a title or a message.
_PROSE_WIDTH = 56
# Below this width, lines of equal length may be verse or slogans.
_VERSE_WIDTH = 30
_NEAR = 0.88
_FIRST_WORD = re.compile(r"[!-~]*")
_PUNCTUATION = re.compile(r"[，。！？；,;]|[.!?．](?![\dA-Za-z])")
_INNER_STOP = re.compile(r"。|[a-z]{2}\. [A-Z]")


class _Run(NamedTuple):
    """Lines that are all near the full width of their block, except perhaps the last."""

    lines: list[Line]
    width: int


def split_paragraphs(text: str) -> list[list[Line]]:
    """The lines of each paragraph: several where it is hard-wrapped, otherwise one."""
    runs = [run for block in _blocks(text) for run in _runs(block)]
    if all(len(run.lines) == 1 for run in runs):
        return [run.lines for run in runs]
    widest = max(run.width for run in runs)
    wrapped = [len(run.lines) > 1 and _shows_wrapping(run, widest) for run in runs]
    # One paragraph that is plainly wrapped settles it for the others of about its width.
    widths = {run.width for run in compress(runs, wrapped) if _open_lines(run)}
    alike = {near for width in widths for near in range(int(_NEAR * width) - 4, width + 5)}
    paragraphs = []
    for run, is_wrapped in zip(runs, wrapped, strict=True):
        if is_wrapped or run.width in alike:
            paragraphs.append(run.lines)
        else:
            paragraphs += [[line] for line in run.lines]
    return paragraphs


def _blocks(text: str) -> Iterator[list[Line]]:
    block: list[Line] = []
    for line in trimmed_lines(text):
        if line[1]:
            block.append(line)
        elif block:
            yield block
            block = []
    if block:
        yield block


def _runs(block: list[Line]) -> list[_Run]:
    widths = [columns(line) for _, line in block]
    width = _full_width(block, widths)
    if not _NARROWEST <= width <= _WIDEST:
        return [_Run([line], width) for line in block]
    length = max(len(line) for (_, line), own in zip(block, widths, strict=True) if own <= width)
    runs = [_Run([block[0]], width)]
    for (_, line), own, following in zip(block, widths, block[1:], strict=False):
        first = len(runs[-1].lines) == 1
        # Wrappers count either columns or characters, and a first line may have been indented.
        word = _next_word_length(line, following[1], first) + 2 * first
        # Chinese wraps evenly, so what may be a title must fill its line exactly.
        exact = first and own > 1.5 * len(line) and not _PUNCTUATION.search(line)
        full = own + word + 2 >= (1 if exact else _NEAR) * width or len(line) + word >= length
        fits = own * _NEAR <= width or "://" in line
        if full and fits and _may_continue(line, following[1], first):
            runs[-1].lines.append(following)
        else:
            runs.append(_Run([following], width))
    return runs


def _full_width(block: list[Line], widths: list[int]) -> int:
    """The widest line's width, leaving out one that sticks out of lines that agree."""
    if len(block) < 4:
        return max(widths)
    first, second, third, fourth = sorted(widths, reverse=True)[:4]
    agree = fourth >= 0.95 * second or (
        third >= _NEAR * second and "://" in block[widths.index(first)][1]
    )
    return second if agree and second < _NEAR * first else first


def _next_word_length(line: str, following: str, first: bool) -> int:
    """The length of what a wrapper could not break, and so moved to the following line."""
    at_space = line[-1].isascii() != following[0].isascii() and line[-1].isalnum()
    if at_space and " " in line + following and (not first or _PUNCTUATION.search(line)):
        # Editors made for English break mixed text at spaces only.
        return len(following.partition(" ")[0])
    word = _FIRST_WORD.match(following)
    return word.end() if word else 0


def _may_continue(line: str, following: str, first: bool) -> bool:
    if "\t" in line or line[0] == "|":
        return False
    if LIST_MARKER.match(following) or SPEAKER.match(following):
        # A wrap may put "12." or "他说：" first by chance, but only in mid-sentence.
        ended = line[-1] in "；;：:" or is_terminated(line)
        if ended or following[0] in "-*•●" or (first and not _PUNCTUATION.search(line)):
            return False
        return not (first and (LIST_MARKER.match(line) or SPEAKER.match(line)))
    is_title = first and line.isascii() and line[-1].isalnum() and starts_sentence(following, 0)
    return not is_title or bool(_PUNCTUATION.search(line))


def _open_lines(run: _Run) -> list[str]:
    """The lines that break off in mid-sentence."""
    return [
        line for _, line in run.lines[:-1] if line[-1] not in "：:；;" and not is_terminated(line)
    ]


def _reads_as_prose(run: _Run) -> bool:
    """Whether stops end its sentences. In chat and in lists, line ends do that."""
    last = run.lines[-1][1]
    return (
        last[-1] in "：:；;"
        or is_terminated(last)
        or any(_INNER_STOP.search(line) for _, line in run.lines)
    )


def _has_mid_sentence_signs(run: _Run) -> bool:
    return (
        run.width >= _PROSE_WIDTH
        or (run.width >= _VERSE_WIDTH and columns(run.lines[-1][1]) < run.width / 2)
        or any(_PUNCTUATION.search(line) for _, line in run.lines[:-1])
        or any(line[0].islower() or line[0] in STOPS + "，、" for _, line in run.lines[1:])
    )


def _shows_wrapping(run: _Run, widest: int) -> bool:
    """Whether the run is wrapped text, and not a title, a list or messages of similar length."""
    open_lines = _open_lines(run)
    if _reads_as_prose(run) and _has_mid_sentence_signs(run):
        ends_items = all(line[-1] in "：:；;…" for _, line in run.lines[:-1])
        return len(open_lines) > 1 or (run.width >= max(24, _NEAR * widest) and not ends_items)
    if len(open_lines) < 2 or run.width < _VERSE_WIDTH:
        return False
    if len({len(line) for line in open_lines}) == 1:
        return len(open_lines) > 2 or len(run.lines[-1][1]) < len(open_lines[0])
    return run.width >= _PROSE_WIDTH and all(line[0].islower() for _, line in run.lines[1:])
