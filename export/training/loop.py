"""The one training loop. It knows neither the model's kind nor the examples'."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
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
from kse_edge.export.training.plan import Keep, Plan
from kse_edge.export.training.state import StateFile
from kse_edge.export.training.validation import History, Weights, describe, steps_between_checks
from kse_edge.export.training.validation import Metrics as Metrics

Example_contra = TypeVar("Example_contra", contravariant=True)

MAX_GRADIENT_NORM = 1.0


class Objective(Protocol[Example_contra]):
    @property
    def model(self) -> nn.Module:
        """Its parameters that require a gradient are trained, in place."""

    def losses(self, examples: Sequence[Example_contra], rng: Random) -> Iterator[Tensor]:
        """Parts that add up to one step's loss. Only one part's graph is alive at a time."""

    def validate(self, examples: Sequence[Example_contra]) -> Metrics:
        """Called without dropout or gradients. Figures named `…loss` decide the best step."""


@dataclass(frozen=True)
class Report:
    """`after` describes the weights that were kept, and `checks` every step that was validated."""

    steps: int
    before: Metrics
    after: Metrics
    kept_step: int
    checks: dict[int, Metrics]


def train(
    objective: Objective[Example],
    data: Dataset[Example],
    plan: Plan,
    state: StateFile | None = None,
    keep: Keep = "last",
    before_going_back: Callable[[], object] = lambda: None,
) -> Report:
    """Train `objective.model`, resuming from `state` if it exists. The model ends on the CPU.

    With `keep="best"` it ends with the weights that had the lowest held-out loss, which may be
    those that it started with. `before_going_back` is called while it still has the last ones.
    """
    trainer = _Trainer(objective, plan)
    steps = plan.steps or math.ceil(plan.epochs * data.steps_per_epoch(plan.batch_size))
    progress = state.read() if state else None
    history = History(**progress["history"]) if progress else History()

    def check() -> str:
        history.record(trainer.step, trainer.validate(data.held_out), trainer.weights)
        return f"Held out, step {trainer.step}: {describe(history.figures[trainer.step])}"

    if not history.figures:
        check()
    if progress:
        trainer.restore(progress)
        print(f"Resuming at step {trainer.step} of {steps}.", file=sys.stderr)
    print(f"Held out, before: {describe(history.figures[0])}", file=sys.stderr)

    saved_at = -math.inf
    batches = islice(data.batches(plan.batch_size, plan.seed), trainer.step, steps)
    check_every = steps_between_checks(
        steps, min(plan.batch_size, data.epoch_size), len(data.held_out)
    )
    # A log file gets a line now and then, not ten a second.
    interval = 0.1 if sys.stderr.isatty() else 30
    with tqdm(batches, total=steps, initial=trainer.step, unit="step", mininterval=interval) as bar:
        for examples in bar:
            loss = trainer.update(examples, plan.learning_rate * schedule(trainer.step, steps))
            bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            last = trainer.step == steps
            if trainer.step % check_every == 0 and not last:
                bar.write(check(), file=sys.stderr)
            if state and (last or time.monotonic() - saved_at >= state.interval_seconds):
                state.write(trainer.progress() | {"history": vars(history)})
                saved_at = time.monotonic()

    print(check(), file=sys.stderr)
    kept_step = history.best_step if keep == "best" else steps
    if kept_step != steps:
        before_going_back()
        trainer.load(history.best_weights)
    after = history.figures[kept_step]
    print(f"Held out, after:  {describe(after)} (step {kept_step})", file=sys.stderr)
    objective.model.cpu()
    return Report(steps, history.figures[0], after, kept_step, history.figures)


class _Trainer(Generic[Example]):
    def __init__(self, objective: Objective[Example], plan: Plan) -> None:
        self.step = 0
        self._objective = objective
        self._seed = plan.seed
        self._device = prepare_device(plan.device)
        self._model = objective.model.to(self._device)
        self._trained = {
            name: each for name, each in self._model.named_parameters() if each.requires_grad
        }
        self._optimisers = Optimisers(self._model)
        _set_dropout(self._model, plan.dropout)

    @property
    def weights(self) -> Weights:
        """Those that are trained. They share the model's memory."""
        return {name: each.detach() for name, each in self._trained.items()}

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
            "weights": self.weights,
            "optimisers": self._optimisers.state_dict(),
        }

    def restore(self, progress: dict[str, Any]) -> None:
        self.step = progress["step"]
        self.load(progress["weights"])
        self._optimisers.load_state_dict(progress["optimisers"])

    def load(self, weights: Weights) -> None:
        for name, each in self.weights.items():
            each.copy_(weights[name])


def _set_dropout(model: nn.Module, rate: float) -> None:
    """transformers keeps some rates in modules, and others in plain attributes."""
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate
        for name in ("dropout", "dropout_prob", "attention_dropout", "activation_dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, rate)
