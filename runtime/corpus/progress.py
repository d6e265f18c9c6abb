"""A progress bar, for a corpus or one long document, on a terminal only."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from kse_edge.runtime.corpus.entries import read_entries
from kse_edge.runtime.corpus.inputs import Inputs

# Larger files would keep the user waiting for a total; their bar shows the count and the rate.
_MAX_COUNTED_BYTES = 64 * 2**20


class Progress:
    def __init__(self, inputs: Inputs, done: int) -> None:
        self._bar: Any = None
        self._is_corpus = inputs.is_corpus
        if inputs.is_corpus and sys.stderr.isatty():
            self._open(total=_count_documents(inputs), initial=done, unit="doc")

    def show_share(self, share: float) -> None:
        """Follow the model through a text that takes it several steps."""
        if not self._is_corpus and self._bar is None and share < 1 and sys.stderr.isatty():
            self._open(total=1, initial=share, bar_format="{l_bar}{bar}| {remaining} left")
        elif self._bar is not None and not self._is_corpus:
            self._bar.update(share - self._bar.n)
        elif self._bar is not None:
            self._bar.set_postfix_str(f"{share:.0%} of the next" * (share < 1), refresh=share < 1)

    def advance(self) -> None:
        if self._bar is not None and self._is_corpus:
            self._bar.update()

    def make_room(self) -> None:
        """Clear the bar's line for other text. It returns as it advances."""
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _open(self, **settings: Any) -> None:
        from tqdm import tqdm

        self._bar = tqdm(leave=False, **settings)


def _count_documents(inputs: Inputs) -> int | None:
    tables = list(filter(inputs.holds_records, inputs.files))
    if inputs.any_live or not all(Path(file).is_file() for file in tables):
        return None  # a pipe can be read only once
    if sum(Path(file).stat().st_size for file in tables) > _MAX_COUNTED_BYTES:
        return None
    records = sum(1 for _ in read_entries(replace(inputs, files=tables), remark=lambda _: None))
    return len(inputs.files) - len(tables) + records
