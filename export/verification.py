"""Run a finished bundle as a user would, and compare it with transformers."""

from collections.abc import Sequence
from pathlib import Path

import torch

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.manifest import Precision
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.tokens.windows import Window

# The most that any candidate's mean log-probability may differ.
TOLERANCES: dict[Precision, float] = {"fp32": 1e-3, "int8": 0.15}


def bundle_log_probs(folder: Path, windows: Sequence[Window]) -> list[Floats]:
    return Extractor.load(folder, threads=torch.get_num_threads()).model.log_probs(windows)
