"""Run the packed graphs, in batches of bounded size."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from kse_edge.runtime.arrays import Floats, Tokens
from kse_edge.runtime.bundle.manifest import Manifest, Precision
from kse_edge.runtime.engine.batches import Batcher, share_out
from kse_edge.runtime.engine.packing import pack_candidates, pack_windows
from kse_edge.runtime.engine.sessions import Device, Graph
from kse_edge.runtime.engine.workers import parallel_map
from kse_edge.runtime.tokens.windows import Window

WEIGHTS_FILE = "weights.bin"

# Up to this size, a second copy of the encoder's weights is a fair price for throughput.
_SMALL_WEIGHTS_BYTES = 64_000_000
_MIN_BATCHES_PER_THREAD = 2


def graph_files(precision: Precision, device: Device) -> tuple[str, str]:
    """The encoder's and the decoder's file. Only int8 needs a separate pair for CUDA."""
    suffix = ".cuda.onnx" if (precision, device) == ("int8", "cuda") else ".onnx"
    return f"encoder{suffix}", f"decoder{suffix}"


class PackedModel:
    """Cores that share an operator keep passing rows between their caches, so wherever the work
    divides, into batches or into candidates, each core gets a single-threaded run of its own.
    """

    def __init__(self, folder: Path, manifest: Manifest, device: Device, threads: int) -> None:
        encoder_file, decoder_file = graph_files(manifest.precision, device)
        self._open_encoder = partial(Graph, folder / encoder_file, device)
        self._encoder = self._open_encoder(threads)
        self._decoder = Graph(folder / decoder_file, device, threads=1)
        self._workers = threads if device == "cpu" else 1
        self._weights = folder / WEIGHTS_FILE
        self._loaded = self._weights.stat()
        self._is_small = self._loaded.st_size <= _SMALL_WEIGHTS_BYTES
        self._prompt = manifest.template.decoder_prefix
        self._batcher = Batcher.of(folder, manifest, device)

    def log_probs(self, windows: Sequence[Window]) -> list[Floats]:
        order = sorted(range(len(windows)), key=lambda index: len(windows[index].tokens))
        batches = list(self._batcher.batches([windows[index] for index in order]))
        if self._is_small and 1 < self._workers <= len(batches) / _MIN_BATCHES_PER_THREAD:
            run = partial(self._run, encoder=self._single_threaded_encoder, workers=1)
            # The shortest go last, so that no core waits long for the others.
            scored = parallel_map(run, batches[::-1], self._workers)[::-1]
        else:
            scored = [self._run(batch, self._encoder, self._workers) for batch in batches]
        return _unsort(order, scored)

    @cached_property
    def _single_threaded_encoder(self) -> Graph:
        # A bundle that was removed or replaced since loading must not be mixed in.
        with suppress(OSError):
            if self._weights.stat().st_mtime_ns == self._loaded.st_mtime_ns:
                return self._open_encoder(1)
        return self._encoder

    def _run(self, windows: Sequence[Window], encoder: Graph, workers: int) -> list[Floats]:
        inputs = pack_windows([window.tokens for window in windows])
        memory = encoder.run_on_device(inputs._asdict())
        memory["padding_bias"] = inputs.padding_bias
        groups = [window.candidates for window in windows]
        shares = share_out(groups, workers)

        def decode(share: slice) -> list[Floats]:
            own, owned = memory if len(shares) == 1 else _rows_of(memory, share), groups[share]
            if len(owned) == 1:
                return [self._decode_in_parts(own, owned[0], workers // len(shares))]
            return _cut(self._decode(own, owned), [sum(map(len, group)) for group in owned])

        return list(chain.from_iterable(parallel_map(decode, shares, workers)))

    def _decode_in_parts(
        self, memory: dict[str, Any], candidates: Sequence[Tokens], workers: int
    ) -> Floats:
        """Score one window's candidates in even parts of like length, which need less filler."""
        order = sorted(range(len(candidates)), key=lambda index: len(candidates[index]))
        parts = self._batcher.parts([candidates[index] for index in order], workers)

        def decode(part: list[Tokens]) -> list[Floats]:
            return _cut(self._decode(memory, [part]), [len(tokens) for tokens in part])

        return np.concatenate(_unsort(order, parallel_map(decode, parts, workers)))

    def _decode(self, memory: dict[str, Any], groups: Sequence[Sequence[Tokens]]) -> Floats:
        return self._decoder.run(memory | pack_candidates(self._prompt, groups)._asdict())


def _rows_of(memory: dict[str, Any], windows: slice) -> dict[str, Any]:
    return {
        name: (value if isinstance(value, np.ndarray) else value.numpy())[windows]
        for name, value in memory.items()
    }


def _cut(values: Floats, lengths: Sequence[int]) -> list[Floats]:
    return [values[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]


def _unsort(order: Sequence[int], groups: Sequence[Sequence[Floats]]) -> list[Floats]:
    """Undo a sort by `order`, whose results came back in groups."""
    placed = dict(zip(order, chain.from_iterable(groups), strict=True))
    return [placed[index] for index in range(len(order))]
