"""How relevant each candidate is, from 0 to 1, going by the summary."""

from collections.abc import Hashable, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from kse_edge.runtime.splitting.units import bigrams, units
from kse_edge.runtime.tokens.preparation import Prepared

# Mostly recall of the summary, with enough precision that length alone does not win.
RECALL_WEIGHT = 0.8
# What a good lead gets from its headline, so that both kinds of label share one scale.
KEY_RELEVANCE = 0.7


class Labels(NamedTuple):
    relevance: list[float]  # of each sentence
    keys: list[int]  # the sentences that the summary copies, if it consists of such copies


def label_sentences(document: Prepared, summary: str) -> Labels:
    sentences = [units(document.text[start:end]) for start, end, _ in document.spans]
    summary_units = units(summary)
    keys = _copied_sentences(sentences, summary_units)
    # A title that the text repeats is still a headline, not a choice of key sentences.
    if all(document.spans[index].heading for index in keys):
        return Labels(relevance(sentences, [summary_units]), [])
    scores = relevance(sentences, [sentences[index] for index in keys])
    for index in keys:
        scores[index] = 1.0
    return Labels([KEY_RELEVANCE * score for score in scores], keys)


def relevance(
    candidates: Sequence[Sequence[Hashable]], references: Sequence[Sequence[Hashable]]
) -> list[float]:
    """Each candidate's overlap with its closest reference, in unigrams and bigrams."""
    reference_grams = [(set(each), bigrams(each)) for each in references]
    scores = []
    for candidate in candidates:
        ones, twos = set(candidate), bigrams(candidate)
        scores.append(
            max((_overlap(ones, one) + _overlap(twos, two)) / 2 for one, two in reference_grams)
        )
    return scores


def _overlap(candidate: AbstractSet[Hashable], reference: AbstractSet[Hashable]) -> float:
    shared = len(candidate & reference)
    return shared and shared / (
        RECALL_WEIGHT * len(reference) + (1 - RECALL_WEIGHT) * len(candidate)
    )


def _copied_sentences(sentences: Sequence[list[str]], summary: list[str]) -> list[int]:
    """The sentences that together spell the summary, punctuation aside. Empty if none do."""
    by_first_unit: dict[str, set[tuple[str, ...]]] = {}
    for sentence in filter(None, sentences):
        by_first_unit.setdefault(sentence[0], set()).add(tuple(sentence))
    copied = set()
    position = 0
    while position < len(summary):
        matches = [
            sentence
            for sentence in by_first_unit.get(summary[position], ())
            if tuple(summary[position : position + len(sentence)]) == sentence
        ]
        if not matches:
            return []
        longest = max(matches, key=len)
        copied.add(longest)
        position += len(longest)
    return [index for index, sentence in enumerate(sentences) if tuple(sentence) in copied]
