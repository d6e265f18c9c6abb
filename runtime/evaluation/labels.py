"""Measure against labelled documents: acceptance and junk, and how often a question is answered."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from kse_edge.runtime.evaluation.rankers import Answerer, Ranker
from kse_edge.runtime.records.labelled import Grade, Labelled

LONG_CHARS, LONG_ENGLISH_CHARS = 7_000, 21_000


def acceptance_and_junk(document: Labelled, picks: Sequence[Sequence[int]]) -> tuple[float, float]:
    """Percentages of the picks. A pick that was not made is not accepted."""
    grades, count = document.grade(picks), len(document.top)
    accepted = sum(grade >= Grade.GOOD for grade in grades)
    return 100 * accepted / count, 100 * grades.count(Grade.JUNK) / count


def judge_choices(ranker: Ranker, documents: Iterable[Labelled]) -> list[Sequence[float]]:
    return [
        acceptance_and_junk(each, ranker.choose(each.text, len(each.top))) for each in documents
    ]


def judge_answers(answerer: Answerer, documents: Iterable[Labelled]) -> list[Sequence[float]]:
    """For each question that has an answer: 100 if the first pick overlaps one, and else 0."""
    rows: list[Sequence[float]] = []
    for document in documents:
        questions = [each for each in document.questions if each.answers]
        picks = answerer.answer(document.text, [each.query for each in questions])
        for question, pick in zip(questions, picks, strict=True):
            rows.append([100 * (pick is not None and question.answered_by([pick])[0])])
    return rows


def groups(documents: Sequence[Labelled]) -> Iterator[tuple[str, list[int]]]:
    """The long documents and each field's, where these are only some of them."""
    members = {"long": [index for index, each in enumerate(documents) if is_long(each.text)]}
    for index, document in enumerate(documents):
        if document.field:
            members.setdefault(f"field {document.field}", []).append(index)
    return ((name, each) for name, each in members.items() if 0 < len(each) < len(documents))


def is_long(text: str) -> bool:
    is_english = fmean(map(str.isascii, text)) > 0.9
    return len(text) >= (LONG_ENGLISH_CHARS if is_english else LONG_CHARS)
