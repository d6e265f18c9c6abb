"""A scored document, and the sentences that are chosen from it."""

from collections.abc import Iterator
from dataclasses import dataclass

from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.selection import Choice, Scored, select
from kse_edge.runtime.tokens.candidates import Candidates


@dataclass(frozen=True, slots=True)
class KeySentence:
    """`text` is `document[start:end]`; `rank` is the order of selection, from 1."""

    text: str
    start: int
    end: int
    score: float
    rank: int
    section: str | None = None  # the heading that it stands under
    page: int | None = None  # in a PDF, from 1
    time: tuple[float, float] | None = None  # in subtitles, from and to, in seconds


@dataclass(frozen=True)
class Ranking:
    """Selects by any budget, without running the model again."""

    scored: Scored

    @property
    def text(self) -> str:
        return self.scored.candidates.document.text

    def select(self, budget: Budget) -> list[KeySentence]:
        chosen = [
            key_sentence(self.scored.candidates, index, score, rank)
            for rank, (index, score) in enumerate(self.choices(budget), start=1)
        ]
        if budget.order == "document":
            chosen.sort(key=lambda sentence: sentence.start)
        return chosen

    def choices(self, budget: Budget) -> Iterator[Choice]:
        if self.scored.are_logits and not 0 <= (budget.min_score or 0) <= 1:
            raise ValueError(f"min_score must be between 0 and 1, not {budget.min_score}")
        return select(self.scored, budget)


def key_sentence(candidates: Candidates, index: int, score: float, rank: int) -> KeySentence:
    document = candidates.document
    start, end, _ = candidates.spans[index]
    section = candidates.section_name(index)
    page, time = document.page_at(start), document.time_of(start, end)
    return KeySentence(document.text[start:end], start, end, score, rank, section, page, time)
