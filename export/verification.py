"""Run a finished bundle as a user would, and compare it with transformers."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.manifest import Precision
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.ranking.likelihoods import score_windows
from kse_edge.runtime.tokens.windows import Window

# The most that any candidate's mean log-probability may differ in fp32.
FP32_TOLERANCE = 1e-3
# int8 always moves a few candidates far, mostly junk, so it is judged by what it would choose.
INT8_MEAN_TOLERANCE = 0.1
INT8_MIN_AGREEMENT = 0.98
# Candidates that are closer than this are as good as each other.
_TIE = 0.1
_MEAN = Settings(formula="log-probability", length_exponent=1.0)


class Comparison(NamedTuple):
    """Of candidates' mean log-probabilities. Agreement is the share of pairs in the same order."""

    largest: float
    mean: float
    agreement: float

    def fault(self, precision: Precision) -> str | None:
        if precision == "fp32":
            accurate = self.largest <= FP32_TOLERANCE
            return None if accurate else _too_much(f"by {self.largest:.3g}", FP32_TOLERANCE)
        if self.mean > INT8_MEAN_TOLERANCE:
            return _too_much(f"by {self.mean:.2g} on average", INT8_MEAN_TOLERANCE)
        if self.agreement < INT8_MIN_AGREEMENT:
            swapped = f"so that {1 - self.agreement:.1%} of pairs of candidates changed places"
            return _too_much(swapped, f"{1 - INT8_MIN_AGREEMENT:.0%}")
        return None


def compare(
    windows: Sequence[Window], actual: Sequence[Floats], expected: Sequence[Floats]
) -> Comparison:
    ours, theirs = (score_windows(windows, each, _MEAN) for each in (actual, expected))
    is_ahead = theirs[:, None] - theirs > _TIE
    agreement = (ours[:, None] > ours)[is_ahead].mean() if is_ahead.any() else 1.0
    errors = np.nan_to_num(np.abs(ours - theirs), nan=np.inf, posinf=np.inf)
    return Comparison(float(errors.max()), float(errors.mean()), float(agreement))


def _too_much(how: str, limit: object) -> str:
    return f"moved scores {how}, and the limit is {limit}"


def bundle_log_probs(folder: Path, windows: Sequence[Window], threads: int) -> list[Floats]:
    return Extractor.load(folder, threads=threads).model.log_probs(windows)
