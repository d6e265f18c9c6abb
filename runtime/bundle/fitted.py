"""The numbers of a fitted ranking step, as a manifest holds them."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kse_edge.runtime.checks import is_number

if TYPE_CHECKING:
    from kse_edge.runtime.arrays import Floats

Weights = Mapping[str, float]

# A table's values are whole numbers of steps, from -127 to 127.
TABLE_STEP = 1 / 16
# The sums and the tables that each step needs.
PARTS = {
    "choosing": (("text", "general", "headline", "gate"), ("wording", "genre")),
    "answering": (("text", "answer"), ()),
}


@dataclass(frozen=True)
class Fitted:
    """Named sums of weighted features, and named tables with a value for each token."""

    sums: dict[str, dict[str, float]]
    tables: dict[str, str] = field(default_factory=dict)  # a signed byte a token, in base64

    def __post_init__(self) -> None:
        if not isinstance(self.sums, dict) or not all(map(_are_weights, self.sums.values())):
            raise ValueError("a fitted step's sums must give each feature a finite number")
        if not isinstance(self.tables, dict):
            raise ValueError("a fitted step's tables must have names")
        for table in self.tables.values():
            base64.b64decode(table, validate=True)

    def table(self, name: str) -> "Floats":
        import numpy as np  # not above, because the command line imports this module

        steps = np.frombuffer(base64.b64decode(self.tables[name]), np.int8)
        return steps.astype(np.float32) * TABLE_STEP


def encode_table(values: "Floats") -> str:
    steps = (values / TABLE_STEP).round().clip(-127, 127).astype("int8")
    return base64.b64encode(steps.tobytes()).decode()


def _are_weights(weights: object) -> bool:
    return isinstance(weights, dict) and all(map(is_number, weights.values()))
