"""A data file's weight, given after its name."""

import math
from pathlib import Path

MAX_WEIGHT = 1000


def path_and_weight(argument: str) -> tuple[Path, float]:
    path, _, suffix = argument.rpartition(":")
    if Path(argument).exists() or not Path(path).is_file():
        return Path(argument), 1.0
    try:
        weight = float(suffix)
    except ValueError:
        weight = math.nan
    if not 0 < weight <= MAX_WEIGHT:
        raise ValueError(
            f"The weight of {path} must be a number above 0 and at most {MAX_WEIGHT}, "
            f"not {suffix!r}."
        )
    return Path(path), weight
