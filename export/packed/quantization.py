"""Round a T5's matrices to integers, and choose how each one's input is scaled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kse_edge.export.packed.calibration import InputStatistics
from kse_edge.export.packed.t5 import EMBEDDING, T5Weights
from kse_edge.runtime.arrays import Floats

# An input's crest is its largest value over its typical one. Up to the first limit, one fixed
# step serves every row, which saves measuring each. Past the second, a typical value would round
# to nothing beside the largest, so the matrix stays out of int8.
_FIXED_STEP_CREST = 10
_INT8_CREST = 127
# A wider model spends its time in the matmuls, so a fixed step would only cost it accuracy.
_FIXED_STEP_WIDTH = 384
# Room for text that drives a channel harder than the samples did.
_HEADROOM = 1.15
_MIN_PEAK_OVER_RMS = 4
_TINY = 1e-12
# A step that is 3% wider shares no pattern with the first, and adds only 3% to the noise.
_STRETCHES = (1.0, 1.03, 1.06)
_CHANCE_ALIGNMENT = 0.02


@dataclass(frozen=True)
class QuantizedMatrix:
    """The original is about `output_scale[:, None] * values * input_scale`."""

    values: NDArray[np.int8 | np.int16]  # [outputs, inputs]
    output_scale: Floats
    input_scale: Floats
    input_step: float | None = None  # None: each row of the input finds its own


def quantize(
    weights: T5Weights, statistics: dict[str, InputStatistics]
) -> dict[str, QuantizedMatrix]:
    matrices: dict[str, QuantizedMatrix] = {}
    for group in weights.input_groups():
        matrices |= _quantize_group({name: weights[name] for name in group}, statistics[group[0]])
    if not weights.tied:
        # A table that is only looked up gains no speed from int8, and flan-T5's loses accuracy.
        table = weights[EMBEDDING]
        matrices[EMBEDDING] = _round_to_int16(table, np.ones(table.shape[1], np.float32))
    return matrices


def _quantize_group(group: dict[str, Floats], seen: InputStatistics) -> dict[str, QuantizedMatrix]:
    rms = seen.rms.numpy()
    peaks = np.maximum(seen.peaks.numpy(), _MIN_PEAK_OVER_RMS * rms)
    peaks = np.maximum(peaks, max(np.median(peaks) / 10, peaks.max() * 1e-6, _TINY))
    input_scale = _smoothing(np.concatenate(list(group.values())), peaks)
    peak = float((peaks * input_scale).max())
    crest = peak / (float(_rms(rms * input_scale, axis=0)) + _TINY)
    if crest > _INT8_CREST:
        return {name: _round_to_int16(matrix, input_scale) for name, matrix in group.items()}
    fixed = crest <= _FIXED_STEP_CREST and len(peaks) <= _FIXED_STEP_WIDTH
    step = peak * _HEADROOM / 127 if fixed else None
    return {name: _round_to_int8(matrix, input_scale, step) for name, matrix in group.items()}


def _smoothing(matrix: Floats, peaks: Floats) -> Floats:
    """Per-channel factors that share an input's outliers evenly with the weights (SmoothQuant)."""
    strength = _rms(matrix / (_rms(matrix, axis=1)[:, None] + _TINY), axis=0)
    return np.sqrt(np.maximum(strength, 1e-3) / peaks, dtype=np.float32)


def _round_to_int8(matrix: Floats, input_scale: Floats, step: float | None) -> QuantizedMatrix:
    smoothed = matrix / input_scale
    # Without VNNI, x86 adds the products of neighbouring weights in 16 bits, and saturates.
    # Bounding each pair's sum prevents that, and costs less precision than 7-bit weights.
    pair_sums = np.add.reduceat(smoothed, range(0, smoothed.shape[1], 2), axis=1)
    reach = np.maximum(np.abs(smoothed).max(axis=1), np.abs(pair_sums).max(axis=1))
    output_scale = _away_from_earlier_rounding(smoothed, reach / 127 + _TINY)
    values = np.rint(smoothed / output_scale[:, None]).astype(np.int8)
    return QuantizedMatrix(values, output_scale, input_scale, step)


def _away_from_earlier_rounding(matrix: Floats, steps: Floats) -> Floats:
    """Widen the rows' steps if the weights lie close to their multiples.

    Weights that were restored from int8 do, and fine-tuning moves most by less than half a step.
    Rounding by the same steps would put them back where they were, and so undo the training.
    """

    def alignment(stretch: float) -> float:
        phases = 2 * np.pi * matrix / (stretch * steps[:, None])
        return max(abs(float(np.cos(phases).mean())), _CHANCE_ALIGNMENT)

    return np.asarray(steps * min(_STRETCHES, key=alignment), np.float32)


def _round_to_int16(matrix: Floats, input_scale: Floats) -> QuantizedMatrix:
    smoothed = matrix / input_scale
    output_scale = np.abs(smoothed).max(axis=1) / 32767 + _TINY
    values = np.rint(smoothed / output_scale[:, None]).astype(np.int16)
    return QuantizedMatrix(values, output_scale, input_scale)


def _rms(values: Floats, axis: int) -> Floats:
    return np.asarray(np.sqrt(np.square(values).mean(axis=axis)), np.float32)
