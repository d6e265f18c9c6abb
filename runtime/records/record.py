"""One row or object of a file of records."""

from dataclasses import dataclass, field
from typing import Any

USUAL_TEXT_FIELDS = ("text", "content", "body", "正文", "内容", "文本")


@dataclass(frozen=True, slots=True)
class Record:
    """`line` is where it starts, from 1. With an `error`, there are no `fields`.

    In a sheet `line` is the row, and in a JSON array the position.
    """

    line: int
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None

    def key(self, name: str) -> str | None:
        """The name as this record spells it, in any case or padding."""
        if name in self.fields:
            return name
        return next((key for key in self.fields if fold(key) == fold(name)), None)

    def get(self, name: str) -> Any:
        key = self.key(name)
        return None if key is None else self.fields[key]


def fold(name: str) -> str:
    return name.strip().casefold()
