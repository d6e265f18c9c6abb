"""Run a finished bundle as a user would, and compare it with transformers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.manifest import Precision
from kse_edge.runtime.scoring import score_candidates
from kse_edge.runtime.settings import Settings
from kse_edge.runtime.windows import Window

# The most that any candidate's mean log-probability may differ.
TOLERANCES: dict[Precision, float] = {"fp32": 1e-3, "int8": 0.15}

_MEAN = Settings(formula="log-probability", length_exponent=1.0)


def bundle_log_probs(folder: Path, windows: Sequence[Window]) -> list[Floats]:
    return Extractor.load(folder, threads=torch.get_num_threads()).model.log_probs(windows)


def largest_difference(
    windows: Sequence[Window], actual: Sequence[Floats], expected: Sequence[Floats]
) -> float:
    """Over all candidates' mean log-probabilities. A NaN counts as infinitely wrong."""
    differences = [
        score_candidates(ours - theirs, window.candidates, _MEAN)
        for window, ours, theirs in zip(windows, actual, expected, strict=True)
    ]
    largest = float(np.abs(np.concatenate(differences)).max())
    return np.inf if np.isnan(largest) else largest
