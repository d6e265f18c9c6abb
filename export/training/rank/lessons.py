"""Divide a labelled document into examples of about a window's work each."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from kse_edge.export.training.data import Dataset, Source
from kse_edge.runtime.records.labelled import Labelled, Question
from kse_edge.runtime.records.pairs import Pair

_BYTES_PER_TOKEN = 2000 / 512  # roughly, in Chinese or in English
# A document gives all its windows up to this length, and then in proportion to its length's root.
_WHOLE_BYTES = 8000

Made = TypeVar("Made")

logger = logging.getLogger(__name__)


class Passage(NamedTuple):
    """Some window from the `part`-th of a graded document's `parts`."""

    document: Labelled
    part: int
    parts: int

    @property
    def text(self) -> str:
        return self.document.text


class Asked(NamedTuple):
    text: str
    question: Question


Lesson = Pair | Passage | Asked


def kind_of(example: Pair | Labelled) -> tuple[bool, ...]:
    """Which of the three losses it teaches."""
    if isinstance(example, Pair):
        return ()
    return bool(example.top), bool(example.questions)


def as_lessons(data: Dataset[Pair | Labelled], window_tokens: int) -> Dataset[Lesson]:
    divide = partial(_lessons, window_tokens * _BYTES_PER_TOKEN)
    sources = [Source(divide(examples), weight) for examples, weight in data.sources]
    return Dataset(sources, divide(data.held_out))


def skipping_unreadable(make: Callable[[Any], Made], lessons: Iterable[Lesson]) -> Iterator[Made]:
    """One bad text must not end hours of training."""
    for lesson in lessons:
        try:
            yield make(lesson)
        except ValueError as error:
            logger.warning("Skipped the text that starts %r: %s", lesson.text[:30], error)


def _lessons(window_bytes: float, examples: Sequence[Pair | Labelled]) -> list[Lesson]:
    lessons: list[Lesson] = []
    for example in examples:
        if isinstance(example, Pair):
            lessons.append(example)
            continue
        if example.top:
            size = len(example.text.encode(errors="replace"))
            parts = math.ceil(min(size, math.sqrt(_WHOLE_BYTES * size)) / window_bytes)
            lessons += [Passage(example, part, parts) for part in range(parts)]
        lessons += [Asked(example.text, each) for each in example.questions if each.answers]
    return lessons
