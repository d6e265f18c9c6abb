"""How much of a ranking a caller wants."""

from dataclasses import dataclass
from types import EllipsisType
from typing import Literal, get_args

from kse_edge.runtime.checks import check_choice, check_positive, is_number

Order = Literal["rank", "document"]

DEFAULT_TOP_K = 3
_ORDERS = get_args(Order)


@dataclass(frozen=True, kw_only=True)
class Budget:
    """All the limits that are given apply. `top_k=...` means 3, unless there is another limit."""

    top_k: int | EllipsisType | None = ...
    max_chars: int | None = None
    ratio: float | None = None
    min_score: float | None = None
    per_section: int | None = None
    order: Order = "rank"

    def __post_init__(self) -> None:
        if self.top_k is not ... and self.top_k is not None:
            check_positive("top_k", self.top_k)
        if self.max_chars is not None:
            check_positive("max_chars", self.max_chars)
        if self.per_section is not None:
            check_positive("per_section", self.per_section)
        if self.ratio is not None and not (is_number(self.ratio) and 0 < self.ratio <= 1):
            raise ValueError(f"ratio must be above 0 and at most 1, not {self.ratio!r}")
        if self.min_score is not None and not is_number(self.min_score):
            raise ValueError(f"min_score must be a number, not {self.min_score!r}")
        check_choice("order", self.order, _ORDERS)

    @property
    def wants_all(self) -> bool:
        return self.top_k is None and not self._has_other_limit

    def count(self, candidates: int) -> int:
        """The most of so many candidates that may be chosen."""
        limit = candidates if self.ratio is None else max(1, int(self.ratio * candidates + 0.5))
        if self.top_k is ...:
            return limit if self._has_other_limit else DEFAULT_TOP_K
        return min(limit, self.top_k or limit)

    @property
    def _has_other_limit(self) -> bool:
        return (self.max_chars, self.ratio, self.min_score, self.per_section) != (None,) * 4
