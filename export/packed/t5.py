"""Where things are in a transformers T5: its weights by name, and which of them share an input."""

from typing import Any

import numpy as np
import torch

from kse_edge.runtime.arrays import Floats

T5_FAMILY = ("t5", "mt5")
EMBEDDING = "shared"
HEAD = "lm_head"
ACTIVATIONS = {"relu": "Relu", "gelu": "Gelu", "gelu_new": "FastGelu"}


def supports_packed(config: Any) -> bool:
    if config.model_type not in T5_FAMILY:
        return False
    # Int8 scales channels ahead of an ungated activation, and only ReLU lets a scale through.
    return config.dense_act_fn in (ACTIVATIONS if config.is_gated_act else ["relu"])


def sublayer(stack: str, block: int, kind: str) -> str:
    """The module name of an attention or feed-forward sublayer."""
    position = {"SelfAttention": 0, "EncDecAttention": 1}.get(kind, 1 + (stack == "decoder"))
    return f"{stack}.block.{block}.layer.{position}.{kind}"


def norm_of(sublayer_name: str) -> str:
    return sublayer_name.rpartition(".")[0] + ".layer_norm"


def position_table(stack: str) -> str:
    return sublayer(stack, 0, "SelfAttention") + ".relative_attention_bias"


class T5Weights:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.config = model.config
        self.tied = torch.equal(model.lm_head.weight, model.shared.weight)
        # T5 v1.0 scales the decoder's output, and transformers keys that on this flag.
        self.head_scale = self.config.d_model**-0.5 if self.config.tie_word_embeddings else 1.0
        self.head = EMBEDDING if self.tied else HEAD

    def __getitem__(self, name: str) -> Floats:
        """A module's weight. Matrices are [outputs, inputs]."""
        return np.asarray(self.model.get_submodule(name).weight.detach().numpy(), np.float32)

    def input_groups(self) -> list[list[str]]:
        """The matrices, grouped by the activation that they multiply."""
        groups = []
        memory = []
        blocks = {"encoder": self.config.num_layers, "decoder": self.config.num_decoder_layers}
        for stack, count in blocks.items():
            for block in range(count):
                own = sublayer(stack, block, "SelfAttention")
                groups += [[f"{own}.q", f"{own}.k", f"{own}.v"], [f"{own}.o"]]
                if stack == "decoder":
                    cross = sublayer(stack, block, "EncDecAttention")
                    groups += [[f"{cross}.q"], [f"{cross}.o"]]
                    memory += [f"{cross}.k", f"{cross}.v"]
                dense = sublayer(stack, block, "DenseReluDense")
                groups += [self.expansions(dense), [f"{dense}.wo"]]
        return [*groups, memory, [self.head]]

    def expansions(self, dense: str) -> list[str]:
        return [f"{dense}.wi_0", f"{dense}.wi_1"] if self.config.is_gated_act else [f"{dense}.wi"]

    def position_buckets(self, stack: str, distances: range) -> list[int]:
        """The bias table's row for each key position minus query position."""
        attention = self.model.get_submodule(sublayer(stack, 0, "SelfAttention"))
        buckets: list[int] = attention._relative_position_bucket(
            torch.tensor(distances),
            bidirectional=stack == "encoder",
            num_buckets=attention.relative_attention_num_buckets,
            max_distance=attention.relative_attention_max_distance,
        ).tolist()
        return buckets
