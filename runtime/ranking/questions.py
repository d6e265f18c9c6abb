"""Score each candidate as the answer to a question."""

from collections.abc import Sequence

import numpy as np

from kse_edge.runtime.arrays import Doubles, Floats
from kse_edge.runtime.bundle.fitted import Fitted
from kse_edge.runtime.ranking.clues import find_clues
from kse_edge.runtime.ranking.features import Features, weighted_sum
from kse_edge.runtime.ranking.selection import Scored
from kse_edge.runtime.tokens.candidates import Candidates, model_text
from kse_edge.runtime.tokens.preparation import Preparer

# The model reads this many candidates, less those whose logit is this far behind the best one's.
SHORTLIST = 6
SHORTLIST_MARGIN = 3.0
# What training aims at, and so what a bundle with no fitted step for questions uses.
# There, the words of an FAQ's own question count for the sentence after it.
MATCH_SHARPNESS = 6.0
GAIN_SHARPNESS = 2.0
EVEN_ODDS = 7.0
UNFITTED = Fitted(
    {
        "text": {"bm25": MATCH_SHARPNESS, "asks": -MATCH_SHARPNESS, "pointed_at": MATCH_SHARPNESS},
        "answer": {"text_odds": 1.0, "gain": GAIN_SHARPNESS, "constant": -EVEN_ODDS},
    }
)


class Inquiry:
    """Matching words make a shortlist, and the model says how likely each makes the question."""

    def __init__(self, preparer: Preparer, candidates: Candidates, query: str) -> None:
        self._candidates = candidates
        self._sums = (preparer.settings.answering or UNFITTED).sums
        query = model_text(query)
        [question] = preparer.read([query])
        self.windows = []
        if candidates.spans:
            self._clues = find_clues(query, candidates, preparer.tokenizer.fold)
            odds = self._clues["text_odds"] = weighted_sum(self._sums["text"], self._clues)
            best = np.argsort(-odds, kind="stable")[:SHORTLIST]
            self.shortlist = best[odds[best] >= odds.max() - SHORTLIST_MARGIN]
            sentences = preparer.read([candidates.texts[index] for index in self.shortlist])
            self.windows = preparer.ask(question, sentences)

    def features(self, log_probs: Sequence[Floats]) -> Features:
        """A candidate's gain is how much likelier it makes the question than no text does."""
        *likelihoods, baseline = (float(each.mean()) for each in log_probs)
        gains: Doubles = np.zeros(len(self._candidates.spans))
        is_read = np.zeros_like(gains)
        gains[self.shortlist], is_read[self.shortlist] = np.array(likelihoods) - baseline, 1
        best = max(likelihoods) - baseline
        behind = (gains - best) * is_read
        return self._clues | {"gain": gains, "gain_behind": behind, "read": is_read}

    def score(self, log_probs: Sequence[Floats]) -> Scored:
        logits: list[float] = []
        if log_probs:
            logits = weighted_sum(self._sums["answer"], self.features(log_probs)).tolist()
        return Scored(self._candidates, logits, are_logits=True, prose_first=False)
