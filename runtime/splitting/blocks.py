"""A text together with the structure that its file gave it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# An aside is any other context: a byline, a footnote, a signature, a quoted reply.
Kind = Literal["paragraph", "item", "heading", "row", "caption", "aside"]

MAX_TEXT_CHARS = 2_000_000
PROSE_KINDS = frozenset({"paragraph", "item"})


class Block(NamedTuple):
    """`text[start:end]`. `level` counts from 1 for headings and list items, and is otherwise 0."""

    start: int
    end: int
    kind: Kind = "paragraph"
    level: int = 0


class Cue(NamedTuple):
    """The subtitle that starts at `offset` in the text, with its times in seconds."""

    offset: int
    appears: float
    vanishes: float


@dataclass(frozen=True)
class Document:
    """Blocks are in order, with a blank line between them. Plain text has none."""

    text: str
    blocks: Sequence[Block] = ()
    page_starts: Sequence[int] = ()
    cues: Sequence[Cue] = ()

    def page_at(self, offset: int) -> int | None:
        """Counted from 1."""
        return bisect_right(self.page_starts, offset) or None

    def time_of(self, start: int, end: int) -> tuple[float, float] | None:
        if not self.cues:
            return None
        first, last = (
            self.cues[max(bisect_right(self.cues, offset, key=lambda cue: cue.offset), 1) - 1]
            for offset in (start, end - 1)
        )
        return first.appears, last.vanishes
