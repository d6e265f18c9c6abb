"""What the model cannot see from inside one window: a candidate's form, place and topic."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from kse_edge.runtime.arrays import Doubles, Ints, Tokens, Truths
from kse_edge.runtime.bundle.fitted import Weights
from kse_edge.runtime.compat import Self
from kse_edge.runtime.ranking.terms import Terms
from kse_edge.runtime.splitting.spans import final_mark
from kse_edge.runtime.tokens.candidates import Candidates

# A value for each candidate, or one for the whole document.
Features = dict[str, Doubles | float]

# In tokens. Nothing grows past these, so a book is ranked as a long report is.
_OPENING, _FAR_OFFSET, _LONG_SENTENCE, _LONG_DOCUMENT = 100, 1500, 128, 20_000
_HAS_DIGIT = re.compile(r"\d").search


class Flattened(NamedTuple):
    """All the candidates' tokens in one array."""

    ids: Ints
    rows: Ints  # the candidate that each belongs to
    lengths: Ints

    @classmethod
    def of(cls, tokens: Sequence[Tokens]) -> Self:
        lengths = np.array([len(each) for each in tokens])
        ids = np.fromiter(chain.from_iterable(tokens), np.int64)
        return cls(ids, np.arange(len(tokens)).repeat(lengths), lengths)


def weighted_sum(weights: Weights, features: Mapping[str, Doubles | float]) -> Doubles:
    try:
        return np.asarray(sum(weight * features[name] for name, weight in weights.items()))
    except KeyError as error:
        raise ValueError(
            f"This bundle ranks by the feature {error}, which is unknown. Upgrade kse-edge."
        ) from None


def describe(candidates: Candidates, tokens: Flattened) -> Features:
    """There must be a candidate."""
    is_context = np.array([span.heading for span in candidates.spans])
    return {
        "constant": 1.0,
        **_form(candidates, tokens.lengths, is_context),
        **_place(candidates, tokens.lengths * ~is_context),
        **_topic(candidates, tokens),
    }


def _form(candidates: Candidates, lengths: Ints, is_context: Truths) -> Features:
    # A clause has lost its punctuation, so its sentence's counts.
    stops = [final_mark(text) in "。.．｡！!；;" for text in candidates.sentence_texts]
    has_stop = np.array(stops, float)[candidates.owners]
    return {
        "length": np.log(lengths.clip(1, _LONG_SENTENCE)),
        "short": np.exp(lengths / -8),
        "stop": has_stop,
        "digit": np.array([bool(_HAS_DIGIT(text)) for text in candidates.texts], float),
        "context": is_context.astype(float),
        "stop_share": float(has_stop.mean()),
        "context_share": float(is_context.mean()),
    }


def _place(candidates: Candidates, prose_lengths: Ints) -> Features:
    ends = prose_lengths.cumsum()
    offsets, total = ends - prose_lengths, int(ends[-1])
    paragraphs = np.array([each.paragraph for each in candidates.sentences])[candidates.owners]
    first, after_last = (paragraphs.searchsorted(paragraphs, side) for side in ("left", "right"))
    offset = np.log1p(np.minimum(offsets, _FAR_OFFSET) / _OPENING)
    return {
        "offset": offset,
        "offset_if_long": offset * min(total / (2 * _FAR_OFFSET), 1),
        "lead": np.exp(offsets / -30),
        "near_end": np.exp((ends - total) / 400),
        "opens_paragraph": 1 / (1 + np.arange(len(paragraphs)) - first),
        "paragraph_size": np.log(np.minimum(after_last - first, 20)),
        "document_length": float(np.log(min(max(total, _OPENING), _LONG_DOCUMENT))),
    }


def _topic(candidates: Candidates, tokens: Flattened) -> Features:
    ids, rows, lengths = tokens
    count, sizes = len(lengths), np.maximum(lengths, 1)
    words = Terms(ids, rows, count)
    joined = rows[1:] == rows[:-1]
    pair_ids = ids[:-1] * (ids.max(initial=0) + 1) + ids[1:]
    pairs = Terms(pair_ids[joined], rows[1:][joined], count)
    in_opening = lengths.cumsum() - lengths < _OPENING
    is_heading = np.array([each.kind == "heading" for each in candidates.sentences])
    centrality = words.likeness(np.ones(count, bool))
    word_recurrence = np.minimum(words.recurrence() / sizes, 4)
    return {
        "centrality": ((centrality - centrality.mean()) / (centrality.std() + 1e-3)).clip(-4, 4),
        "like_opening": words.likeness(in_opening),
        "like_headings": pairs.likeness(is_heading[candidates.owners]),
        "like_previous": words.likeness_to_previous(),
        "introduces": np.log1p(pairs.introductions()),
        "word_recurrence": word_recurrence,
        # Beyond 1, shared wording is a template's, as in a table or a log, and not a topic's.
        "phrase_recurrence": np.minimum(pairs.recurrence() / sizes, 1),
        "opening_recurrence": float(
            np.average(word_recurrence[in_opening], weights=sizes[in_opening])
        ),
    }
