"""Documents with graded sentences or questions, for training and evaluation."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import accumulate
from typing import Any, NamedTuple

from kse_edge.runtime.checks import check_query
from kse_edge.runtime.records.rows import Record

Range = tuple[int, int]


class Grade(IntEnum):
    JUNK = 0
    PLAIN = 1
    GOOD = 2
    TOP = 3


class Question(NamedTuple):
    query: str
    answers: list[Range]

    def answered_by(self, spans: Iterable[Sequence[int]]) -> list[bool]:
        """Whether each span overlaps an answer."""
        return [share > 0 for share in _shares(spans, self.answers)]


class Labelled(NamedTuple):
    """A document with no `top` is not graded, and has only questions."""

    text: str
    top: Sequence[Range] = ()
    good: Sequence[Range] = ()
    junk: Sequence[Range] = ()
    questions: Sequence[Question] = ()
    field: str = ""
    source: str = ""

    def grade(self, spans: Sequence[Sequence[int]]) -> list[Grade]:
        """A span has the grade of the marks that cover at least half of it."""
        marks = (self.top, [*self.top, *self.good], self.junk)
        return list(map(_grade, *(_shares(spans, each) for each in marks)))


def is_labelled(record: Record, summary_field: str) -> bool:
    """A pair may have a field of questions for some other purpose."""
    names = ["top"] if record.get(summary_field) else ["top", "good", "junk", "questions"]
    return any(isinstance(record.get(name), list) for name in names)


def parse_labelled(record: Record, text: str) -> Labelled:
    top, good, junk = (_ranges(record.get(name), text, name) for name in ("top", "good", "junk"))
    questions = [_question(each, text) for each in _list(record.get("questions"), "questions")]
    if not top and (good or junk or not questions):
        raise ValueError("it marks no 'top' sentence. Mark at least one, or remove the record")
    field, source = (str(record.get(name) or "") for name in ("field", "source"))
    return Labelled(text, top, good, junk, questions, field, source)


def _question(value: Any, text: str) -> Question:
    query = value.get("query") if isinstance(value, dict) else None
    if not isinstance(query, str) or "answers" not in value:
        raise ValueError("each of its 'questions' must be an object with a 'query' and 'answers'")
    try:
        check_query(query)
    except ValueError as error:  # the reader adds the line and the full stop
        raise ValueError(str(error).removesuffix(".")) from None
    return Question(query, _ranges(value["answers"], text, "answers"))


def _list(value: Any, name: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise ValueError(f"{name!r} must be a list")
    return value or []


def _ranges(value: Any, text: str, name: str) -> list[Range]:
    return [_range(mark, text, name) for mark in _list(value, name)]


def _range(mark: Any, text: str, name: str) -> Range:
    """A mark is a pair of offsets, or a passage copied from the text."""
    match mark:
        case str() if passage := mark.strip():
            start = text.find(passage)
            if start < 0:
                raise ValueError(f"{name!r} quotes {passage[:40]!r}, which is not in the text")
            return start, start + len(passage)
        case [int(start), int(end)] if 0 <= start < end <= len(text):
            return start, end
    raise ValueError(
        f"{name!r} holds {repr(mark)[:40]}; give a sentence copied from the text, "
        f"or [start, end] within its {len(text):,} characters"
    )


def _grade(top: float, accepted: float, junk: float) -> Grade:
    if accepted >= 0.5:
        return Grade.TOP if top >= 0.5 else Grade.GOOD
    return Grade.JUNK if junk >= 0.5 else Grade.PLAIN


def _shares(spans: Iterable[Sequence[int]], marks: Sequence[Range]) -> list[float]:
    """How much of each span the marks cover. Marks may overlap."""
    starts: list[int] = []
    ends: list[int] = []
    for start, end in sorted(marks):
        if ends and start <= ends[-1]:
            ends[-1] = max(ends[-1], end)
        else:
            starts.append(start)
            ends.append(end)
    totals = [0, *accumulate(end - start for start, end in zip(starts, ends, strict=True))]

    def covered_before(offset: int) -> int:
        count = bisect_left(starts, offset)
        return totals[count] - max(0, ends[count - 1] - offset) if count else 0

    return [
        (covered_before(end) - covered_before(start)) / (end - start) for start, end, *_ in spans
    ]
