"""A progress bar, for a corpus and on a terminal only."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from kse_edge.runtime.corpus.entries import read_entries
from kse_edge.runtime.corpus.inputs import STDIN, Inputs

# Larger files would keep the user waiting for a total; their bar shows the count and the rate.
_MAX_COUNTED_BYTES = 64 * 2**20


class Progress:
    def __init__(self, inputs: Inputs, done: int) -> None:
        self._bar: Any = None
        if inputs.is_corpus and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=_count_documents(inputs), initial=done, unit="doc", leave=False)

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def make_room(self) -> None:
        """Clear the bar's line for other text. It returns as it advances."""
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _count_documents(inputs: Inputs) -> int | None:
    tables = list(filter(inputs.holds_records, inputs.files))
    if any(file == STDIN or not Path(file).is_file() for file in tables):
        return None  # a pipe can be read only once
    if sum(Path(file).stat().st_size for file in tables) > _MAX_COUNTED_BYTES:
        return None
    records = sum(1 for _ in read_entries(replace(inputs, files=tables)))
    return len(inputs.files) - len(tables) + records
