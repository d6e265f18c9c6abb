"""One document of a corpus, and where it came from."""

from dataclasses import dataclass, field
from typing import Any

from kse_edge.runtime.splitting import Document


@dataclass(frozen=True, slots=True)
class Entry:
    """A document. A record also has its `line`, its other `fields` and perhaps its `query`."""

    source: str
    document: Document = field(default_factory=lambda: Document(""))
    line: int | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    query: str | None = None

    @property
    def place(self) -> str:
        return self.source if self.line is None else f"{self.source}:{self.line}"
