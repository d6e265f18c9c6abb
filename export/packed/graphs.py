"""T5's encoder and decoder, over the inputs that `runtime.packing` lays out."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from kse_edge.export.packed.arithmetic import FloatArithmetic
from kse_edge.export.packed.head import target_log_probs
from kse_edge.export.packed.normaliser import VocabularySample
from kse_edge.export.packed.t5 import ACTIVATIONS, norm_of, position_table, sublayer
from kse_edge.runtime.engine.packing import MASKED

_PADDING_SHAPE = ("windows", 1, 1, "length")


def build_encoder(ops: FloatArithmetic, max_length: int) -> None:
    """Returns every decoder layer's cross-attention keys and values, not its own state."""
    graph, config = ops.graph, ops.weights.config
    input_ids = graph.input("input_ids", ("windows", "length"), TensorProto.INT64)
    padding_bias = graph.input("padding_bias", _PADDING_SHAPE)
    grid_shape = graph("Shape", input_ids)
    bias = graph("Add", _position_bias(ops, "encoder", max_length, input_ids), padding_bias)

    def to_grid(rows: str) -> str:
        return graph("Reshape", rows, graph("Concat", grid_shape, [-1], axis=0))

    hidden = ops.embed(graph("Reshape", input_ids, [-1]))
    for block in range(config.num_layers):
        name = sublayer("encoder", block, "SelfAttention")
        hidden = _self_attention(ops, name, hidden, bias, to_grid, slots=None)
        hidden = _feed_forward(ops, sublayer("encoder", block, "DenseReluDense"), hidden)

    readers = [sublayer("decoder", n, "EncDecAttention") for n in range(config.num_decoder_layers)]
    state = ops.norm(hidden, "encoder.final_layer_norm", f"{readers[0]}.k")
    heads_shape = graph("Concat", grid_shape, [config.num_heads, config.d_kv], axis=0)
    for block, name in enumerate(readers):
        keys = ops.linear(state, f"{name}.k")
        values = ops.linear(state, f"{name}.v", f"{name}.o")
        for output, rows in ((f"keys_{block}", keys), (f"values_{block}", values)):
            by_head = graph("Transpose", graph("Reshape", rows, heads_shape), perm=[0, 2, 1, 3])
            graph.output(output, _memory_shape(ops), by_head)


def build_decoder(ops: FloatArithmetic, max_length: int, sample: VocabularySample | None) -> None:
    """Returns the targets' log-probabilities, so that logits never leave the device."""
    graph, weights = ops.graph, ops.weights
    input_ids, candidate_rows, candidate_slots, window_rows, window_slots, targets = (
        graph.input(name, shape, TensorProto.INT64)
        for name, shape in {
            "input_ids": ("rows",),
            "candidate_rows": ("candidates", "candidate_length"),
            "candidate_slots": ("rows",),
            "window_rows": ("windows", "window_length"),
            "window_slots": ("rows",),
            "targets": ("tokens", 2),
        }.items()
    )
    own_bias = _position_bias(ops, "decoder", max_length, candidate_rows)
    queries_shape = graph("Concat", graph("Shape", window_rows, start=1), [1], axis=0)
    memory_bias = graph("Expand", graph.input("padding_bias", _PADDING_SHAPE), queries_shape)

    def to_grid(rows: str) -> str:
        return graph("Gather", rows, candidate_rows)

    hidden = ops.embed(input_ids)
    for block in range(weights.config.num_decoder_layers):
        name = sublayer("decoder", block, "SelfAttention")
        hidden = _self_attention(ops, name, hidden, own_bias, to_grid, candidate_slots)

        name = sublayer("decoder", block, "EncDecAttention")
        queries = ops.linear(ops.norm(hidden, norm_of(name), f"{name}.q"), f"{name}.q")
        keys = graph.input(f"keys_{block}", _memory_shape(ops))
        values = graph.input(f"values_{block}", _memory_shape(ops))
        grids = [graph("Gather", queries, window_rows), keys, values]
        hidden = graph("Add", hidden, _attend(ops, name, grids, memory_bias, window_slots))

        hidden = _feed_forward(ops, sublayer("decoder", block, "DenseReluDense"), hidden)

    graph.output("log_probs", ("tokens",), target_log_probs(ops, hidden, targets, sample))


def _self_attention(
    ops: FloatArithmetic,
    name: str,
    hidden: str,
    bias: str,
    to_grid: Callable[[str], str],
    slots: str | None,
) -> str:
    rows = ops.norm(hidden, norm_of(name), f"{name}.q")
    queries, keys = ops.linear(rows, f"{name}.q"), ops.linear(rows, f"{name}.k")
    values = ops.linear(rows, f"{name}.v", f"{name}.o")
    grids = [to_grid(queries), to_grid(keys), to_grid(values)]
    return ops.graph("Add", hidden, _attend(ops, name, grids, bias, slots))


def _attend(ops: FloatArithmetic, name: str, grids: list[str], bias: str, slots: str | None) -> str:
    graph, config = ops.graph, ops.weights.config
    # T5 does not scale its attention scores.
    grid = graph("MultiHeadAttention", *grids, "", "", bias, num_heads=config.num_heads, scale=1.0)
    rows = graph("Reshape", grid, [-1, config.num_heads * config.d_kv])
    return ops.linear(graph("Gather", rows, slots) if slots else rows, f"{name}.o")


def _feed_forward(ops: FloatArithmetic, name: str, hidden: str) -> str:
    graph = ops.graph
    activation = ACTIVATIONS[ops.weights.config.dense_act_fn]
    *gate, expansion = ops.weights.expansions(name)
    rows = ops.norm(hidden, norm_of(name), expansion)
    inner = ops.linear(rows, expansion, f"{name}.wo")
    if gate:
        inner = graph("Mul", graph(activation, ops.linear(rows, gate[0])), inner)
    else:
        inner = graph(activation, inner)
    return graph("Add", hidden, ops.linear(inner, f"{name}.wo"))


def _position_bias(ops: FloatArithmetic, stack: str, max_length: int, grid: str) -> str:
    """[1, heads, length, length] for the grid's length: built at load time, then only sliced."""
    graph = ops.graph
    distances = range(1 - max_length, max_length)
    buckets = ops.weights.position_buckets(stack, distances)
    by_distance = graph("Transpose", graph("Gather", ops.parameter(position_table(stack)), buckets))
    if stack == "decoder":
        by_distance = graph("Add", by_distance, np.where(np.array(distances) > 0, MASKED, 0.0))
    positions = graph("Range", 0, max_length, 1)
    offsets = graph("Sub", max_length - 1, graph("Reshape", positions, [-1, 1]))
    full = graph("Gather", by_distance, graph("Add", offsets, positions), axis=1)
    length = graph("Shape", grid, start=1)
    ends = graph("Concat", length, length, axis=0)
    return graph("Slice", graph("Unsqueeze", full, [0]), [0, 0], ends, [2, 3])


def _memory_shape(ops: FloatArithmetic) -> tuple[str | int, ...]:
    return ("windows", ops.weights.config.num_heads, "length", ops.weights.config.d_kv)
