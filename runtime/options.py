"""What a caller may ask of an extraction."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from kse_edge.runtime.checks import check_choice, check_query
from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.tokens.request import Request, Unit

if TYPE_CHECKING:
    from kse_edge.runtime.splitting import Document

Provider = Literal["cpu", "cuda", "auto"]

_UNITS = get_args(Unit)


@dataclass(frozen=True, kw_only=True)
class Options(Budget):
    """A budget, and what to rank in each document."""

    unit: Unit = "sentence"
    query: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("unit", self.unit, _UNITS)
        if self.query is not None:
            check_query(self.query)

    def request(self, document: "str | Document") -> Request:
        return Request(document, self.unit, self.query)
