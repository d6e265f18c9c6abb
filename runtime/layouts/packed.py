"""Run the packed graphs, in batches of bounded size."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from kse_edge.runtime.arrays import Floats, Tokens
from kse_edge.runtime.manifest import Manifest, Precision
from kse_edge.runtime.packing import pack_candidates, pack_windows
from kse_edge.runtime.sessions import Device, Graph
from kse_edge.runtime.windows import Window

# Encoder tokens, decoder rows and logits in one run. A CPU is fastest while a run stays in its
# cache, and a GPU when a run is large enough to hide the kernel launches.
_LIMITS = {"cpu": (512, 320, 32_000_000), "cuda": (16_384, 16_384, 256_000_000)}


def graph_files(precision: Precision, device: Device) -> tuple[str, str]:
    """The encoder's and the decoder's file. Only int8 needs a separate pair for CUDA."""
    suffix = ".cuda.onnx" if (precision, device) == ("int8", "cuda") else ".onnx"
    return f"encoder{suffix}", f"decoder{suffix}"


class PackedModel:
    def __init__(self, folder: Path, manifest: Manifest, device: Device, threads: int) -> None:
        encoder_file, decoder_file = graph_files(manifest.precision, device)
        self._encoder = Graph(folder / encoder_file, device, threads)
        self._decoder = Graph(folder / decoder_file, device, threads)
        self._prompt = manifest.template.decoder_prefix
        self._max_tokens, rows, logits = _LIMITS[device]
        self._max_rows = min(rows, logits // manifest.vocabulary_size)

    def log_probs(self, windows: Sequence[Window]) -> list[Floats]:
        results: dict[int, Floats] = {}
        for batch in self._batches(windows):
            scored = self._run([windows[index] for index in batch])
            results.update(zip(batch, scored, strict=True))
        return [results[index] for index in range(len(windows))]

    def _batches(self, windows: Sequence[Window]) -> Iterator[list[int]]:
        """Windows of like length that fit one run. A window that does not fit goes alone."""
        batch: list[int] = []
        rows = 0
        for index in sorted(range(len(windows)), key=lambda index: len(windows[index].tokens)):
            tokens, candidates = windows[index]
            own_rows = self._count_rows(candidates)
            too_wide = (len(batch) + 1) * len(tokens) > self._max_tokens
            if batch and (too_wide or rows + own_rows > self._max_rows):
                yield batch
                batch, rows = [], 0
            batch.append(index)
            rows += own_rows
        if batch:
            yield batch

    def _run(self, windows: Sequence[Window]) -> list[Floats]:
        inputs = pack_windows([window.tokens for window in windows])
        memory = self._encoder.run_on_device(inputs._asdict())
        memory["padding_bias"] = inputs.padding_bias
        groups = [window.candidates for window in windows]
        if self._count_rows(groups[0]) > self._max_rows:
            return [self._decode_in_parts(memory, groups[0])]
        log_probs = self._decode(memory, groups)
        return _cut(log_probs, [sum(map(len, group)) for group in groups])

    def _decode_in_parts(self, memory: dict[str, Any], candidates: Sequence[Tokens]) -> Floats:
        """Score one window's candidates in even parts of like length, which need less filler."""
        rows = self._count_rows(candidates)
        part_rows = rows / math.ceil(rows / self._max_rows)
        parts: dict[int, list[int]] = {}
        row = 0
        for index in sorted(range(len(candidates)), key=lambda index: len(candidates[index])):
            parts.setdefault(int(row / part_rows), []).append(index)
            row += len(candidates[index])
        results: dict[int, Floats] = {}
        for part in parts.values():
            group = [candidates[index] for index in part]
            pieces = _cut(self._decode(memory, [group]), [len(tokens) for tokens in group])
            results.update(zip(part, pieces, strict=True))
        return np.concatenate([results[index] for index in range(len(candidates))])

    def _decode(self, memory: dict[str, Any], groups: Sequence[Sequence[Tokens]]) -> Floats:
        return self._decoder.run(memory | pack_candidates(self._prompt, groups)._asdict())

    def _count_rows(self, candidates: Sequence[Tokens]) -> int:
        """An upper bound, as a candidate's last token has no row."""
        return len(self._prompt) + sum(map(len, candidates))


def _cut(values: Floats, lengths: Sequence[int]) -> list[Floats]:
    return [values[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
