"""What a request asks for, and how far it has come."""

from dataclasses import dataclass, field
from typing import Literal

from kse_edge.runtime.options import Options
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.ranking.tasks import Task
from kse_edge.runtime.records.entry import Entry

# An entry's ranking, or the reason why it has none.
Outcome = Ranking | str


@dataclass(frozen=True)
class Job:
    """A batch is answered entry by entry. Any other job has one entry, and fails with it."""

    entries: list[Entry]
    options: Options
    is_batch: bool
    file_name: str = ""


@dataclass
class Progress:
    stage: Literal["receiving", "reading", "waiting"] = "receiving"
    tasks: list[Task] = field(default_factory=list)

    @property
    def share_done(self) -> float:
        total = sum(task.chars for task in self.tasks)
        return sum(task.chars * task.share_done for task in self.tasks) / total if total else 0
