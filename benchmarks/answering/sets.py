"""The question files, and the sample of each that every section and contender is given."""

import random
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from speed.report import Row

from kse_edge.runtime.compat import Self
from kse_edge.runtime.records.labelled import Labelled, Question
from kse_edge.runtime.records.pairs import read_examples


class Case(NamedTuple):
    text: str
    question: Question


@dataclass(frozen=True)
class QuestionSet:
    """`texts` are all the file's documents. Cases of one document stand together."""

    name: str
    texts: list[str]
    cases: list[Case]

    @classmethod
    def read(cls, path: Path, limit: int | None) -> Self:
        """Documents are drawn at random, with their questions, until there are `limit` of these."""
        documents = [each for each in read_examples(path) if isinstance(each, Labelled)]
        random.Random(0).shuffle(documents)
        cases = [
            Case(one.text, each) for one in documents for each in one.questions if each.answers
        ]
        if not cases:
            raise ValueError(f"{path} holds no questions with answers.")
        name = f"{path.resolve().parent.name}/{path.name.partition('.')[0]}"
        return cls(name, list(dict.fromkeys(each.text for each in documents)), cases[:limit])

    @property
    def is_english(self) -> bool:
        return fmean(fmean(map(str.isascii, each.question.query)) for each in self.cases) > 0.95

    def others(self, case: Case, count: int) -> list[str]:
        """Up to so many other documents, the same in every run."""
        texts = [text for text in self.texts if text != case.text]
        return random.Random(case.question.query).sample(texts, min(count, len(texts)))


def percent(outcomes: list[bool]) -> float:
    return 100 * fmean(outcomes)


def with_mean(rows: list[Row], title: str = "mean") -> list[Row]:
    """Every set counts alike in the mean. Whole numbers are counts, and are added."""
    if len(rows) < 2:
        return rows
    last = rows[0] | {"set": title}
    for key, value in last.items():
        if not isinstance(value, str):
            last[key] = (sum if isinstance(value, int) else fmean)(row[key] for row in rows)
    return [*rows, last]
