"""The one training loop. It knows neither the model's kind nor the examples'."""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Any, Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from kse_edge.export.training.data import Dataset, Example
from kse_edge.export.training.hardware import mixed_precision, prepare_device
from kse_edge.export.training.optimisers import Optimisers, schedule
from kse_edge.export.training.plan import Plan
from kse_edge.export.training.state import StateFile

Metrics = dict[str, float]
Example_contra = TypeVar("Example_contra", contravariant=True)

MAX_GRADIENT_NORM = 1.0


class Objective(Protocol[Example_contra]):
    @property
    def model(self) -> nn.Module:
        """Its parameters that require a gradient are trained, in place."""

    def losses(self, examples: Sequence[Example_contra], rng: Random) -> Iterator[Tensor]:
        """Parts that add up to one step's loss. Only one part's graph is alive at a time."""

    def validate(self, examples: Sequence[Example_contra]) -> Metrics:
        """Called without dropout or gradients."""


@dataclass(frozen=True)
class Report:
    steps: int
    before: Metrics
    after: Metrics


def train(
    objective: Objective[Example],
    data: Dataset[Example],
    plan: Plan,
    state: StateFile | None = None,
) -> Report:
    """Train `objective.model`, resuming from `state` if it exists. The model ends on the CPU."""
    trainer = _Trainer(objective, plan)
    steps = plan.steps or math.ceil(plan.epochs * data.steps_per_epoch(plan.batch_size))
    if state and (progress := state.read()):
        trainer.restore(progress)
        print(f"Resuming at step {trainer.step} of {steps}.", file=sys.stderr)
    else:
        trainer.before = trainer.validate(data.held_out)
    print(f"Held out, before: {describe(trainer.before)}", file=sys.stderr)

    saved_at = -math.inf
    batches = islice(data.batches(plan.batch_size, plan.seed), trainer.step, steps)
    # A log file gets a line now and then, not ten a second.
    interval = 0.1 if sys.stderr.isatty() else 30
    with tqdm(batches, total=steps, initial=trainer.step, unit="step", mininterval=interval) as bar:
        for examples in bar:
            loss = trainer.update(examples, plan.learning_rate * schedule(trainer.step, steps))
            bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            last = trainer.step == steps
            if state and (last or time.monotonic() - saved_at >= state.interval_seconds):
                state.write(trainer.progress())
                saved_at = time.monotonic()

    after = trainer.validate(data.held_out)
    print(f"Held out, after:  {describe(after)}", file=sys.stderr)
    objective.model.cpu()
    return Report(steps, trainer.before, after)


def describe(metrics: Metrics) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())


class _Trainer(Generic[Example]):
    def __init__(self, objective: Objective[Example], plan: Plan) -> None:
        self.step = 0
        self.before: Metrics = {}
        self._objective = objective
        self._seed = plan.seed
        self._device = prepare_device(plan.device)
        self._model = objective.model.to(self._device)
        self._trained = {
            name: each for name, each in self._model.named_parameters() if each.requires_grad
        }
        self._optimisers = Optimisers(self._model)
        _set_dropout(self._model, plan.dropout)

    def update(self, examples: Sequence[Example], learning_rate: float) -> float:
        # All of a step's randomness follows from its number, so none has to be saved.
        rng = Random(f"{self._seed}/step/{self.step}")
        torch.manual_seed(rng.getrandbits(63))
        self._model.train()
        loss = torch.zeros((), device=self._device)
        with mixed_precision(self._device):
            for part in self._objective.losses(examples, rng):
                with torch.autocast(self._device.type, enabled=False):
                    part.backward()
                loss += part.detach()
        norm = nn.utils.clip_grad_norm_(self._trained.values(), MAX_GRADIENT_NORM)
        if not (loss + norm).isfinite():
            raise ValueError(f"Training diverged at step {self.step}. Lower the learning rate.")
        self._optimisers.step(learning_rate)
        self.step += 1
        return loss.item()

    def validate(self, examples: Sequence[Example]) -> Metrics:
        self._model.eval()
        with torch.no_grad(), mixed_precision(self._device):
            return self._objective.validate(examples)

    def progress(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "before": self.before,
            "weights": {name: each.detach() for name, each in self._trained.items()},
            "optimisers": self._optimisers.state_dict(),
        }

    def restore(self, progress: dict[str, Any]) -> None:
        self.step, self.before = progress["step"], progress["before"]
        for name, parameter in self._trained.items():
            parameter.detach().copy_(progress["weights"][name])
        self._optimisers.load_state_dict(progress["optimisers"])


def _set_dropout(model: nn.Module, rate: float) -> None:
    """transformers keeps some rates in modules, and others in plain attributes."""
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate
        for name in ("dropout", "dropout_prob", "attention_dropout", "activation_dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, rate)
