"""Reduce token log-probabilities to one length-normalised score per candidate."""

from collections.abc import Sequence

import numpy as np

from kse_edge.runtime.arrays import Floats, Tokens
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.tokens.windows import Window


def score_candidates(log_probs: Floats, candidates: Sequence[Tokens], settings: Settings) -> Floats:
    """`log_probs` holds the candidates' tokens one after another."""
    lengths = np.array([len(tokens) for tokens in candidates])
    starts = lengths.cumsum() - lengths
    if settings.formula == "probability":
        # The paper's equation 4 divides by log(n), which is zero for a single token.
        scores = np.add.reduceat(np.exp(log_probs), starts) / np.log1p(lengths)
    else:
        scores = np.add.reduceat(log_probs, starts) / lengths**settings.length_exponent
    return np.asarray(scores, np.float32)


def score_windows(
    windows: Sequence[Window], log_probs: Sequence[Floats], settings: Settings
) -> Floats:
    """Every window's candidates, one after another."""
    candidates = [tokens for window in windows for tokens in window.candidates]
    return score_candidates(np.concatenate(log_probs), candidates, settings)
