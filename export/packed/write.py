"""Write the packed graphs for each device, and their one weights file."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from kse_edge.export.packed.arithmetic import (
    DequantizedArithmetic,
    FloatArithmetic,
    IntegerArithmetic,
)
from kse_edge.export.packed.builder import GraphBuilder, WeightsFile
from kse_edge.export.packed.calibration import observe_inputs
from kse_edge.export.packed.graphs import build_decoder, build_encoder
from kse_edge.export.packed.normaliser import sample_vocabulary
from kse_edge.export.packed.quantization import quantize
from kse_edge.export.packed.t5 import T5Weights
from kse_edge.runtime.bundle.manifest import Precision, Template
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.engine.packed import WEIGHTS_FILE, graph_files
from kse_edge.runtime.engine.sessions import Device
from kse_edge.runtime.tokens.windows import Window


def write_packed(
    model: Any,
    folder: Path,
    precision: Precision,
    template: Template,
    settings: Settings,
    samples: Sequence[Window],
    may_sample: bool,
) -> None:
    """`samples` calibrate int8. With `may_sample`, its softmax may sum over fewer tokens."""
    weights = T5Weights(model)
    arithmetic: dict[Device, Callable[[GraphBuilder, T5Weights], FloatArithmetic]]
    sample = None
    if precision == "int8":
        sample = sample_vocabulary(weights, template, samples) if may_sample else None
        matrices = quantize(weights, observe_inputs(weights, template, samples))
        arithmetic = {
            "cpu": partial(IntegerArithmetic, matrices=matrices),
            "cuda": partial(DequantizedArithmetic, matrices=matrices),
        }
    else:
        arithmetic = {"cpu": FloatArithmetic}
    decoder_length = len(template.decoder_prefix) + settings.candidate_tokens
    with (folder / WEIGHTS_FILE).open("wb") as file:
        weights_file = WeightsFile(file)
        for device, make_ops in arithmetic.items():
            encoder, decoder = GraphBuilder(weights_file), GraphBuilder(weights_file)
            build_encoder(make_ops(encoder, weights), settings.window_tokens)
            build_decoder(make_ops(decoder, weights), decoder_length, sample)
            for graph, name in zip((encoder, decoder), graph_files(precision, device), strict=True):
                graph.save(folder / name)
