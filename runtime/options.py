"""What a caller may ask of an extraction."""

from dataclasses import dataclass
from numbers import Integral, Real
from types import EllipsisType
from typing import Literal, get_args

Unit = Literal["sentence", "clause"]
Order = Literal["rank", "document"]
Provider = Literal["cpu", "cuda", "auto"]

DEFAULT_TOP_K = 3


@dataclass(frozen=True)
class Options:
    """Every budget that is given holds. `top_k=...` means 3, unless another budget is given."""

    top_k: int | EllipsisType | None = ...
    max_chars: int | None = None
    ratio: float | None = None
    unit: Unit = "sentence"
    order: Order = "rank"

    def __post_init__(self) -> None:
        if self.top_k is not ... and self.top_k is not None:
            check_positive("top_k", self.top_k)
        if self.max_chars is not None:
            check_positive("max_chars", self.max_chars)
        ratio: object = self.ratio
        if ratio is not None and not (isinstance(ratio, Real) and 0 < float(ratio) <= 1):
            raise ValueError(f"ratio must be above 0 and at most 1, not {ratio!r}")
        check_choice("unit", self.unit, _UNITS)
        check_choice("order", self.order, _ORDERS)

    @property
    def wants_all(self) -> bool:
        return self.top_k is None and self.max_chars is None and self.ratio is None


_UNITS = get_args(Unit)
_ORDERS = get_args(Order)


def check_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
