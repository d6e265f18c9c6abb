"""A scored document, and the sentences that are chosen from it."""

from dataclasses import dataclass

from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.selection import Choice, Scored, select
from kse_edge.runtime.splitting import unwrap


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
        if self.scored.are_logits and not 0 <= (budget.min_score or 0) <= 1:
            raise ValueError(f"min_score must be between 0 and 1, not {budget.min_score}")
        choices = enumerate(select(self.scored, budget), start=1)
        chosen = [self._key_sentence(choice, rank) for rank, choice in choices]
        if budget.order == "document":
            chosen.sort(key=lambda sentence: sentence.start)
        return chosen

    def _key_sentence(self, choice: Choice, rank: int) -> KeySentence:
        candidates = self.scored.candidates
        document = candidates.document
        start, end, _ = candidates.spans[choice.candidate]
        heading = candidates.sections[candidates.owners[choice.candidate]]
        return KeySentence(
            document.text[start:end],
            start,
            end,
            choice.score,
            rank,
            unwrap(document.text[heading.start : heading.end]).lstrip("# ") if heading else None,
            document.page_at(start),
            document.time_of(start, end),
        )
