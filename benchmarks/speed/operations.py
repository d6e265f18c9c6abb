"""Count the arithmetic that scoring a window with a T5 cannot do without."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.tokens.windows import Window


class Operations(NamedTuple):
    """A multiply and its add count as two."""

    weights: int  # activations by weights, in the bundle's precision
    attention: int  # activations by activations, always in fp32


def count_operations(
    config: Mapping[str, Any], prompt: Tokens, logits: int, window: Window
) -> Operations:
    """`logits` is the number of tokens that the softmax sums over."""
    width, heads_width = config["d_model"], config["num_heads"] * config["d_kv"]
    encoders, decoders = config["num_layers"], config["num_decoder_layers"]
    projection = width * heads_width
    feed_forward = width * config["d_ff"] * (3 if "gated" in config["feed_forward_proj"] else 2)

    # The prompt stands once, and a candidate's last token predicts nothing.
    tokens = len(window.tokens)
    lengths = [len(candidate) - 1 for candidate in window.candidates]
    rows = len(prompt) + sum(lengths)
    weights = (
        encoders * tokens * (4 * projection + feed_forward)
        + decoders * tokens * 2 * projection
        + decoders * rows * (6 * projection + feed_forward)
        + (1 + sum(lengths)) * width * logits
    )
    causal_pairs = _triangle(len(prompt)) + sum(len(prompt) * n + _triangle(n) for n in lengths)
    pairs = encoders * tokens**2 + decoders * (rows * tokens + causal_pairs)
    # Each pair is visited twice: for its score, and for its value.
    return Operations(2 * weights, 2 * 2 * pairs * heads_width)


def _triangle(count: int) -> int:
    return count * (count + 1) // 2
