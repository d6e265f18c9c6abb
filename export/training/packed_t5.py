"""The runtime's packed layout as a differentiable pass over a transformers T5's own modules.

transformers would repeat a window's keys and values for each candidate, and pad every candidate
to the longest. The modules are typed as Any, since torch's stubs cannot follow their attributes.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers.activations import NewGELUActivation

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.engine.packing import MASKED, pack_candidates, pack_windows
from kse_edge.runtime.tokens.windows import Window


def token_log_probs(model: Any, prompt: Tokens, windows: Sequence[Window]) -> Tensor:
    """The log-probability of every candidate token, one candidate after another."""
    input_ids, padding_bias = _tensors(pack_windows([each.tokens for each in windows]), model)
    *rows, targets = _tensors(pack_candidates(prompt, [each.candidates for each in windows]), model)
    memory = encode(model.encoder, input_ids, padding_bias)
    hidden = _decode(model.decoder, memory, padding_bias, *rows)
    if model.config.tie_word_embeddings:
        hidden = hidden * model.config.d_model**-0.5
    return _gather_log_probs(hidden, model.lm_head.weight, targets[:, 0], targets[:, 1])


def _gather_log_probs(hidden: Tensor, head: Tensor, rows: Tensor, ids: Tensor) -> Tensor:
    """`(hidden @ head.T).log_softmax(-1)[rows, ids]`, without a gradient as large as the logits.

    A log-probability has the gradient of its logit less the expected logit, the probabilities
    held fixed. Adding `x - x.detach()` gives the values that gradient and changes nothing else.
    """
    with torch.no_grad():
        probs = functional.linear(hidden, head).softmax(-1)
    values = probs[rows, ids].float().clamp(min=torch.finfo().tiny).log()
    if not torch.is_grad_enabled():
        return values
    direction = head.index_select(0, ids) - (_lower(probs) @ head).index_select(0, rows)
    surrogate = (hidden.index_select(0, rows) * direction).sum(-1)
    return values + (surrogate - surrogate.detach())


def _tensors(arrays: Sequence[Any], model: Any) -> list[Tensor]:
    return [torch.from_numpy(array).to(model.device) for array in arrays]


def encode(stack: Any, input_ids: Tensor, padding_bias: Tensor) -> Tensor:
    hidden = stack.dropout(stack.embed_tokens(input_ids))  # [windows, length, width]
    bias = _lower(_position_bias(stack, input_ids.shape[1])) + _lower(padding_bias)
    for block in stack.block:
        own, feed_forward = block.layer
        attention, normed = own.SelfAttention, _norm(own.layer_norm, hidden)
        mixed = _attend(attention, *_project(attention, normed), bias=bias)
        hidden = hidden + own.dropout(attention.o(mixed))
        hidden = hidden + _feed_forward(feed_forward, hidden)
    memory: Tensor = stack.dropout(_norm(stack.final_layer_norm, hidden))
    return memory


def _decode(
    stack: Any,
    memory: Tensor,
    padding_bias: Tensor,
    input_ids: Tensor,
    candidate_rows: Tensor,
    candidate_slots: Tensor,
    window_rows: Tensor,
    window_slots: Tensor,
) -> Tensor:
    hidden = stack.dropout(stack.embed_tokens(input_ids))  # [rows, width]
    bias = _position_bias(stack, candidate_rows.shape[1])
    causal_bias = _lower(bias + torch.full_like(bias, MASKED).triu(1))
    for block in stack.block:
        own, cross, feed_forward = block.layer

        attention, normed = own.SelfAttention, _norm(own.layer_norm, hidden)
        grids = [_to_grid(each, candidate_rows) for each in _project(attention, normed)]
        mixed = _attend(attention, *grids, bias=causal_bias)
        hidden = hidden + own.dropout(attention.o(_from_grid(mixed, candidate_slots)))

        attention, normed = cross.EncDecAttention, _norm(cross.layer_norm, hidden)
        grids = [
            _to_grid(attention.q(normed), window_rows),
            attention.k(memory),
            attention.v(memory),
        ]
        mixed = _attend(attention, *grids, bias=_lower(padding_bias))
        hidden = hidden + cross.dropout(attention.o(_from_grid(mixed, window_slots)))

        hidden = hidden + _feed_forward(feed_forward, hidden)
    output: Tensor = stack.dropout(_norm(stack.final_layer_norm, hidden))
    return output


def _position_bias(stack: Any, length: int) -> Tensor:
    bias: Tensor = stack.block[0].layer[0].SelfAttention.compute_bias(length, length)
    return bias.contiguous()  # [1, heads, length, length]


def _project(attention: Any, hidden: Tensor) -> list[Tensor]:
    return [attention.q(hidden), attention.k(hidden), attention.v(hidden)]


def _attend(attention: Any, *inputs: Tensor, bias: Tensor) -> Tensor:
    """`inputs` are the queries, keys and values, each [batch, length, heads * size]."""
    query, key, value = (
        each.view(*each.shape[:2], attention.n_heads, -1).transpose(1, 2) for each in inputs
    )
    # A CPU would spend longer on drawing these masks than on the attention.
    dropout = attention.dropout if attention.training and not query.is_cpu else 0.0
    if query.is_cpu and query.dtype == torch.bfloat16:
        # In this one case plain products beat the fused kernel, on short rows several times over.
        mixed = (query @ key.mT).add_(bias).softmax(-1) @ value
    else:
        mixed = functional.scaled_dot_product_attention(query, key, value, bias, dropout, scale=1.0)
    return mixed.transpose(1, 2).flatten(2)


def _feed_forward(layer: Any, hidden: Tensor) -> Tensor:
    dense, normed = layer.DenseReluDense, _norm(layer.layer_norm, hidden)
    if hasattr(dense, "wi"):
        inner = _activate(dense.act, dense.wi(normed))
    else:
        inner = _activate(dense.act, dense.wi_0(normed)) * dense.wi_1(normed)
    output: Tensor = layer.dropout(dense.wo(dense.dropout(inner)))
    return output


def _activate(activation: Any, hidden: Tensor) -> Tensor:
    if isinstance(activation, NewGELUActivation):  # the same function, in one kernel and not eight
        return functional.gelu(hidden, approximate="tanh")
    output: Tensor = activation(hidden)
    return output


def _norm(norm: Any, hidden: Tensor) -> Tensor:
    return _lower(
        functional.rms_norm(hidden, norm.weight.shape, norm.weight, norm.variance_epsilon)
    )


def _lower(tensor: Tensor) -> Tensor:
    """Cast once what autocast would cast at each use."""
    device = tensor.device.type
    if torch.is_autocast_enabled(device):
        return tensor.to(torch.get_autocast_dtype(device))
    return tensor


def _to_grid(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.index_select(0, indices.flatten()).view(*indices.shape, -1)


def _from_grid(grid: Tensor, slots: Tensor) -> Tensor:
    return grid.flatten(0, 1).index_select(0, slots)
