"""Divide the packed graphs' work into runs of bounded size, padding included."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.bundle.manifest import Manifest
from kse_edge.runtime.compat import Self
from kse_edge.runtime.engine.ort import VERSION
from kse_edge.runtime.engine.sessions import Device
from kse_edge.runtime.tokens.windows import Window

# A CPU is fastest while a run stays in its cache.
_CPU_TOKENS, _CPU_ROWS = 512, 320
# A GPU wants large runs. Each graph has an arena of its own, which grows by doubling, so this
# many float32 values in each reserve about 1 GB in all.
_GPU_FLOATS = 100_000_000
# The decoder's self-attention pads every candidate to the prompt and the longest of them. A cell
# of that grid is far cheaper than a row, which passes through every matrix.
_CELLS_PER_ROW = 8
# Fewer decoder rows than this are not worth a core of their own.
_MIN_PART_ROWS = 24


class _Size(NamedTuple):
    """The dimensions of a run's padded inputs."""

    windows: int = 0
    longest_window: int = 0
    most_rows: int = 0
    candidates: int = 0
    longest_candidate: int = 0

    def plus(self, window: Window) -> "_Size":
        lengths = [len(tokens) for tokens in window.candidates]
        return _Size(
            self.windows + 1,
            max(self.longest_window, len(window.tokens)),
            max(self.most_rows, sum(lengths)),
            self.candidates + len(lengths),
            max(self.longest_candidate, *lengths),
        )


@dataclass(frozen=True)
class Batcher:
    max_tokens: int  # of the encoder
    max_rows: int  # of the decoder
    prompt_rows: int
    windows_may_share: bool = True

    @classmethod
    def of(cls, folder: Path, manifest: Manifest, device: Device) -> Self:
        limits = (_CPU_TOKENS, _CPU_ROWS) if device == "cpu" else _gpu_limits(folder, manifest)
        # Older releases of onnxruntime apply one window's padding mask to another in the same run.
        windows_may_share = VERSION >= (1, 21, 1)
        return cls(*limits, len(manifest.template.decoder_prefix), windows_may_share)

    def batches(self, by_length: Sequence[Window]) -> Iterator[list[Window]]:
        """Neighbours that fit one run. A window that does not fit goes alone."""
        batch: list[Window] = []
        size = _Size()
        for window in by_length:
            size = size.plus(window)
            if batch and not (self.windows_may_share and self._fits(size)):
                yield batch
                batch, size = [], _Size().plus(window)
            batch.append(window)
        if batch:
            yield batch

    def parts(self, by_length: Sequence[Tokens], workers: int) -> list[list[Tokens]]:
        """One window's candidates, in runs that fit and that share out evenly among `workers`."""
        rows = sum(map(len, by_length))
        workers = max(1, min(workers, rows // _MIN_PART_ROWS))
        part_rows = rows / (workers * math.ceil(rows / workers / self.max_rows))
        parts: list[list[Tokens]] = []
        row, last_share = 0, -1.0
        for tokens in by_length:
            share = (row + len(tokens) / 2) // part_rows
            if share != last_share or not self._grid_fits(len(parts[-1]) + 1, len(tokens)):
                parts.append([])
            parts[-1].append(tokens)
            row, last_share = row + len(tokens), share
        return parts

    def _fits(self, size: _Size) -> bool:
        return (
            size.windows * size.longest_window <= self.max_tokens
            and size.windows * (self.prompt_rows + size.most_rows) <= self.max_rows
            and self._grid_fits(size.candidates, size.longest_candidate)
        )

    def _grid_fits(self, candidates: int, longest: int) -> bool:
        return candidates * (self.prompt_rows + longest) <= _CELLS_PER_ROW * self.max_rows


def share_out(windows: Sequence[Sequence[Tokens]], workers: int) -> list[slice]:
    """A run's windows, given by their candidates, in a share for each worker that is worth it."""
    rows = sum(len(tokens) for candidates in windows for tokens in candidates)
    count = max(1, min(workers, len(windows), rows // _MIN_PART_ROWS))
    cuts = (len(windows) * share // count for share in range(count + 1))
    return [slice(start, end) for start, end in pairwise(cuts)]


def _gpu_limits(folder: Path, manifest: Manifest) -> tuple[int, int]:
    """How many encoder tokens, and how many decoder rows, fill `_GPU_FLOATS` in this model."""
    config = json.loads((folder / "config.json").read_bytes())
    heads, settings = config["num_heads"], manifest.settings
    inner = heads * config["d_kv"]
    # A layer's intermediate results, and attention's bias, scores and weights over a window.
    layer = 4 * config["d_ff"] + 8 * max(inner, config["d_model"])
    attention = 3 * heads * settings.window_tokens
    keys_and_values = 2 * inner * config["num_decoder_layers"]
    cell = 8 * inner + 2 * heads * settings.candidate_tokens
    token = layer + attention + keys_and_values
    row = layer + max(attention, _CELLS_PER_ROW * cell)
    return max(1, _GPU_FLOATS // token), max(1, _GPU_FLOATS // row)
