"""The log-softmax gather: from the decoder's last rows to the scored tokens' log-probabilities."""

from pathlib import Path

import numpy as np
import onnx

from kse_edge.export.packed.arithmetic import FloatArithmetic
from kse_edge.export.packed.builder import GraphBuilder
from kse_edge.export.packed.normaliser import VocabularySample
from kse_edge.runtime.engine.packing import MASKED

_VOCABULARY_SLICE = 4096
_FINAL_NORM = "decoder.final_layer_norm"


def target_log_probs(
    ops: FloatArithmetic, hidden: str, targets: str, sample: VocabularySample | None
) -> str:
    rows, ids = (ops.graph("Gather", targets, [column], axis=1) for column in (0, 1))  # [tokens, 1]
    if sample is None:
        log_probs = _among_all(ops, hidden, rows, ids)
    else:
        log_probs = _among_sample(ops, ops.graph("GatherND", hidden, rows), ids, sample)
    return ops.graph("Reshape", log_probs, [-1])


def sample_size(decoder: Path) -> int | None:
    """None for the whole vocabulary. A sample's ids are the only constant that is scattered."""
    graph = onnx.load(decoder, load_external_data=False).graph
    scattered = {node.input[1] for node in graph.node if node.op_type == "ScatterElements"}
    return next((each.dims[0] for each in graph.initializer if each.name in scattered), None)


def _among_all(ops: FloatArithmetic, hidden: str, rows: str, ids: str) -> str:
    """A slice of the vocabulary at a time, so that logits stay small."""
    graph, head = ops.graph, ops.weights.head
    state = ops.norm(hidden, _FINAL_NORM, head, ops.weights.head_scale)
    vocabulary = len(ops.weights[head])
    width = min(_VOCABULARY_SLICE, vocabulary)
    picks, totals = [], []
    for start in range(0, vocabulary, width):
        outputs = range(start, min(start + width, vocabulary))
        logits = ops.linear(state, head, outputs=outputs)
        places = graph("Concat", rows, graph("Mod", graph("Mod", ids, width), len(outputs)), axis=1)
        picks.append(graph("Unsqueeze", graph("GatherND", logits, places), [1]))
        totals.append(_log_sum_exp(graph, logits))
    picked = graph(
        "GatherElements", graph("Concat", *picks, axis=1), graph("Div", ids, width), axis=1
    )
    total = graph("GatherND", _log_sum_exp(graph, graph("Concat", *totals, axis=1)), rows)
    return graph("Sub", picked, total)


def _among_sample(ops: FloatArithmetic, hidden: str, ids: str, sample: VocabularySample) -> str:
    """The scored token counts once, in its own column if it was drawn, or else in a spare one."""
    graph, weights = ops.graph, ops.weights
    state = ops.norm(hidden, _FINAL_NORM, weights.head, weights.head_scale)
    logits = ops.linear(state, weights.head, outputs=np.append(sample.ids, 0))
    logits = graph("Add", logits, np.append(sample.log_weights, MASKED))

    spare = len(sample.ids)
    all_spare = graph("Expand", spare, [len(weights[weights.head])])
    columns = graph("ScatterElements", all_spare, sample.ids, graph("Range", 0, spare, 1))
    own_column = graph("Gather", columns, ids)
    products = graph(
        "Mul",
        ops.norm(hidden, _FINAL_NORM, None, weights.head_scale),
        ops.embed(graph("Reshape", ids, [-1])),
    )
    logits = graph("ScatterElements", logits, own_column, graph("ReduceSum", products, [1]), axis=1)
    return graph("GatherElements", graph("LogSoftmax", logits), own_column, axis=1)


def _log_sum_exp(graph: GraphBuilder, logits: str) -> str:
    """[rows, 1]. onnxruntime's LogSoftmax is ten times as fast as its ReduceLogSumExp."""
    first, normalised = (
        graph("Slice", each, [0], [1], [1]) for each in (logits, graph("LogSoftmax", logits))
    )
    return graph("Sub", first, normalised)
