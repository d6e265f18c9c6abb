"""What the model is asked to rank. Kept light, because the command line imports it."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from kse_edge.runtime.splitting import Document

Unit = Literal["sentence", "clause"]


class Request(NamedTuple):
    document: "str | Document"
    unit: Unit = "sentence"
    query: str | None = None
