"""Let threads take short turns at one model."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.tokens.windows import Window

# Enough to keep each core, or a GPU, busy to the end of a turn.
_TOKENS_PER_THREAD = 3_000
_GPU_TOKENS = 64_000


class TakingTurns:
    """Stands in for an extractor's model. Runs side by side would each need their own memory."""

    def __init__(self, extractor: Extractor) -> None:
        self._model = extractor.model
        on_cpu = extractor.provider == "cpu"
        self._turn_tokens = _TOKENS_PER_THREAD * extractor.threads if on_cpu else _GPU_TOKENS
        self._queue = ThreadPoolExecutor(1)  # unlike a lock, it serves in order of arrival

    def log_probs(self, windows: Sequence[Window]) -> list[Floats]:
        results = []
        for turn in self._turns(windows):
            results += self._queue.submit(self._model.log_probs, turn).result()
        return results

    def _turns(self, windows: Sequence[Window]) -> Iterator[Sequence[Window]]:
        """Even parts, so that the last is no scrap."""
        total = sum(len(window.tokens) for window in windows)
        count = math.ceil(total / self._turn_tokens)
        for turn in range(count):
            yield windows[turn * len(windows) // count : (turn + 1) * len(windows) // count]
