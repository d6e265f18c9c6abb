"""Lay windows and candidates out as the packed graphs' inputs."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from kse_edge.runtime.arrays import Floats, Ints, Tokens

# Added to an attention score, it leaves a weight of exactly zero.
MASKED = -1e9


class EncoderBatch(NamedTuple):
    input_ids: Ints  # [windows, length], padded at the end
    padding_bias: Floats  # [windows, 1, 1, length], 0 or MASKED


class DecoderBatch(NamedTuple):
    """The decoder's rows, without padding: per window, the prompt once and then each candidate.

    A candidate's last token predicts nothing, so it has no row. Attention gathers the rows into a
    grid with `*_rows` and takes them back from the flattened grid with `*_slots`. A candidate
    always starts at the same column, so its sums round alike whatever shares its batch.
    """

    input_ids: Ints  # [rows]
    candidate_rows: Ints  # [candidates, length]: the prompt, the candidate, then filler
    candidate_slots: Ints  # [rows]
    window_rows: Ints  # [windows, length]: the window's rows, then filler
    window_slots: Ints  # [rows]
    targets: Ints  # [tokens, 2]: the row that predicts each candidate token, and its id


def pad(sequences: Sequence[Tokens]) -> Ints:
    longest = max(map(len, sequences))
    flat: list[int] = []
    for ids in sequences:
        flat += ids + [0] * (longest - len(ids))
    return _array(flat).reshape(len(sequences), longest)


def _array(values: list[int]) -> Ints:
    return np.fromiter(values, np.int64, len(values))  # twice as fast as np.array


def pack_windows(windows: Sequence[Tokens]) -> EncoderBatch:
    input_ids = pad(windows)
    padding_bias = np.zeros((len(windows), 1, 1, input_ids.shape[1]), np.float32)
    for index, tokens in enumerate(windows):
        padding_bias[index, 0, 0, len(tokens) :] = MASKED
    return EncoderBatch(input_ids, padding_bias)


def pack_candidates(prompt: Tokens, windows: Sequence[Sequence[Tokens]]) -> DecoderBatch:
    """`windows` holds each window's candidates: at least one, each of at least one token."""
    # Plain lists: a document has few candidates, and each numpy call costs as much as 50 items.
    grid_width = len(prompt) + max(map(len, chain.from_iterable(windows))) - 1
    filler = [0] * grid_width
    input_ids: Tokens = []
    candidate_rows: list[int] = []
    candidate_slots: list[int] = []
    predictors: list[int] = []
    target_ids: Tokens = []
    window_ranges = []
    for candidates in windows:
        first_row = len(input_ids)
        input_ids += prompt
        prompt_rows = list(range(first_row, len(input_ids)))
        candidate_slots += range(len(candidate_rows), len(candidate_rows) + len(prompt))
        for tokens in candidates:
            rows = list(range(len(input_ids), len(input_ids) + len(tokens) - 1))
            input_ids += tokens[:-1]
            first_slot = len(candidate_rows) + len(prompt)
            candidate_slots += range(first_slot, first_slot + len(rows))
            candidate_rows += (prompt_rows + rows + filler)[:grid_width]
            predictors.append(prompt_rows[-1])
            predictors += rows
            target_ids += tokens
        window_ranges.append(list(range(first_row, len(input_ids))))

    window_rows = pad(window_ranges)
    window_slots: list[int] = []
    for index, rows in enumerate(window_ranges):
        first_slot = index * window_rows.shape[1]
        window_slots += range(first_slot, first_slot + len(rows))
    return DecoderBatch(
        _array(input_ids),
        _array(candidate_rows).reshape(-1, grid_width),
        _array(candidate_slots),
        window_rows,
        _array(window_slots),
        _array(predictors + target_ids).reshape(2, -1).T.copy(),
    )
