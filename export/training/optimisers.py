"""Muon for the hidden matrices, AdamW for the rest, and their schedule."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from kse_edge.export.training.hardware import has_bfloat16

WEIGHT_DECAY = 0.1
MAX_WARM_UP_STEPS = 100
DECAY_FROM = 0.3


class Optimisers:
    """Updates those of the model's parameters that require a gradient."""

    def __init__(self, model: nn.Module) -> None:
        scales = _t5_scales(model)
        hidden = _hidden_matrices(model)
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._has_bfloat16 = has_bfloat16(trained[0].device.type)
        self._optimisers: list[torch.optim.Optimizer] = []
        if groups := _groups((each for each in trained if each in hidden), scales, WEIGHT_DECAY):
            self._optimisers.append(torch.optim.Muon(groups, adjust_lr_fn="match_rms_adamw"))
        if groups := _groups((each for each in trained if each not in hidden), scales, 0.0):
            self._optimisers.append(torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=True))

    def step(self, learning_rate: float) -> None:
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = learning_rate * group["scale"]
            if self._has_bfloat16:
                optimiser.step()
            else:
                with _StayInFloat32():
                    optimiser.step()
            optimiser.zero_grad()

    def state_dict(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(state)


def schedule(step: int, steps: int) -> float:
    """The share of the full learning rate: warm up, hold, then fall linearly to zero."""
    warm_up = min(MAX_WARM_UP_STEPS, max(1, steps // 10))
    return min((step + 1) / warm_up, 1.0, (1 - step / steps) / (1 - DECAY_FROM))


class _StayInFloat32(TorchFunctionMode):
    """Muon always multiplies in bfloat16, which takes minutes a step where it is emulated."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return (Tensor.clone if func is Tensor.bfloat16 else func)(*args, **(kwargs or {}))


def _groups(
    parameters: Iterable[Tensor], scales: dict[Tensor, float], decay: float
) -> list[dict[str, Any]]:
    by_scale: dict[float, list[Tensor]] = {}
    for parameter in parameters:
        by_scale.setdefault(scales.get(parameter, 1.0), []).append(parameter)
    # torch multiplies the decay by the learning rate, so the scale is taken out of it again.
    return [
        {"params": group, "scale": scale, "weight_decay": decay / scale}
        for scale, group in by_scale.items()
    ]


def _hidden_matrices(model: nn.Module) -> set[Tensor]:
    """Embeddings and output heads are not hidden, and Muon does not suit them."""
    modules = list(model.modules())
    heads = {
        module.weight
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and (name.endswith("lm_head") or module.out_features <= 2)
    }
    return {each.weight for each in modules if isinstance(each, nn.Linear)} - heads


def _t5_scales(model: nn.Module) -> dict[Tensor, float]:
    """T5 folds constants into some weights, whose learning rates need the same factors."""
    scales: dict[Tensor, float] = {}
    modules: list[Any] = list(model.modules())
    for attention in modules:
        if hasattr(attention, "has_relative_attention_bias"):
            scales[attention.q.weight] = attention.key_value_proj_dim**-0.5
            if attention.has_relative_attention_bias:
                scales[attention.relative_attention_bias.weight] = attention.key_value_proj_dim**0.5
    if scales:
        for stack in modules:
            if hasattr(stack, "embed_tokens"):
                scales[stack.embed_tokens.weight] = stack.embed_tokens.embedding_dim**0.5
    return scales
