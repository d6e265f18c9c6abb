"""Score each candidate as the answer to a question."""

from collections.abc import Sequence

import numpy as np

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.ranking.matching import Matches
from kse_edge.runtime.ranking.selection import Scored
from kse_edge.runtime.tokens.candidates import Candidates, model_text
from kse_edge.runtime.tokens.preparation import Preparer

SHORTLIST = 12
LIKELIHOOD_SHARPNESS = 2.0
MATCH_SHARPNESS = 6.0
# The logit at which a sentence answers half the time.
EVEN_ODDS = 7.0


class Inquiry:
    """Matching words make a shortlist, and the model says how likely each makes the question."""

    def __init__(self, preparer: Preparer, candidates: Candidates, query: str) -> None:
        self._candidates = candidates
        self._matches = Matches(query, candidates.texts, preparer.tokenizer.fold).bm25()
        self._shortlist = np.argsort(-self._matches, kind="stable")[:SHORTLIST]
        [question] = preparer.read([model_text(query)])
        sentences = preparer.read([candidates.texts[index] for index in self._shortlist])
        self.windows = preparer.ask(question, sentences) if sentences else []

    def score(self, log_probs: Sequence[Floats]) -> Scored:
        likelihoods = np.array([each.mean() for each in log_probs], np.float32)
        gains = np.zeros_like(self._matches)
        gains[self._shortlist] = likelihoods[:-1] - likelihoods[-1:]
        logits = LIKELIHOOD_SHARPNESS * gains + MATCH_SHARPNESS * self._matches - EVEN_ODDS
        return Scored(self._candidates, logits.tolist(), are_logits=True, prose_first=False)
