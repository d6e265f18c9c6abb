"""Group lines into paragraphs, by telling hard wraps from real line ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kse_edge.runtime.splitting.full_stops import starts_sentence
from kse_edge.runtime.splitting.spans import LIST_MARKER, SPEAKER, STOPS, columns, is_terminated
from kse_edge.runtime.splitting.wraps import Line, trimmed_lines

# Widths in columns. Nobody wraps text outside this range.
_NARROWEST, _WIDEST = 16, 200
# From this width, a full line is more likely wrapped prose than a title or a message.
_PROSE_WIDTH = 56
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
    proven = {run.width for run in runs if _proves_wrapping(run)}
    widest = max(run.width for run in runs)
    paragraphs = []
    for run in runs:
        if _is_wrapped(run, proven, widest):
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
        word = _first_word_length(following[1]) + 2 * first
        full = own + word + 2 >= _NEAR * width or len(line) + word >= length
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


def _first_word_length(line: str) -> int:
    word = _FIRST_WORD.match(line)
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
    is_title = first and line[-1].isalnum() and starts_sentence(following, 0)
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
        or any(_PUNCTUATION.search(line) for _, line in run.lines[:-1])
        or any(line[0].islower() or line[0] in STOPS + "，、" for _, line in run.lines[1:])
    )


def _proves_wrapping(run: _Run) -> bool:
    if len(run.lines) < 3 or len(open_lines := _open_lines(run)) < 2:
        return False
    if _reads_as_prose(run) and _has_mid_sentence_signs(run):
        return True
    if run.width < 30:  # verse has lines of equal length too
        return False
    if len({len(line) for line in open_lines}) == 1:
        return len(open_lines) > 2 or len(run.lines[-1][1]) < len(open_lines[0])
    return run.width >= _PROSE_WIDTH and all(line[0].islower() for _, line in run.lines[1:])


def _is_wrapped(run: _Run, proven: set[int], widest: int) -> bool:
    if len(run.lines) == 1:
        return False
    if not proven.isdisjoint(range(run.width - 4, int(run.width / _NEAR) + 5)):
        return True
    if run.width < max(24, _NEAR * widest) or not _reads_as_prose(run):
        return False
    ends_items = all(line[-1] in "：:；;…" for _, line in run.lines[:-1])
    return not ends_items and _has_mid_sentence_signs(run)
