"""How long, how fast and where a run trains."""

import math
from dataclasses import dataclass
from typing import Literal

Device = Literal["auto", "cpu", "cuda"]
Keep = Literal["best", "last"]
Positives = Literal["headline", "simcse", "esimcse"]
Pool = Literal["encoder-mean", "decoder-first"]


@dataclass(frozen=True)
class Plan:
    learning_rate: float
    batch_size: int
    epochs: float = 1.0
    steps: int | None = None  # overrides epochs
    dropout: float = 0.0
    seed: int = 0
    device: Device = "auto"

    def __post_init__(self) -> None:
        for name in ("learning_rate", "batch_size", "epochs", "steps"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"The {name.replace('_', ' ')} must be positive, not {value}.")
        if not 0 <= self.dropout < 1:
            raise ValueError(f"Dropout must be at least 0 and below 1, not {self.dropout}.")
