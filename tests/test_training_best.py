"""The loop keeps the weights with the lowest held-out loss, through a resume too."""

import math

import pytest
import torch

from kse_edge.export.training.data import Dataset, Source
from kse_edge.export.training.loop import train
from kse_edge.export.training.plan import Plan
from kse_edge.export.training.state import StateFile
from kse_edge.export.training.validation import History, steps_between_checks, total_loss

DATA = Dataset([Source(range(20))], [20, 21])
PLAN = Plan(learning_rate=0.1, batch_size=10, steps=10, device="cpu")


class Drift:
    """Training raises one weight from 0 by about 0.1 a step. Validation wants it at `ideal`."""

    def __init__(self, ideal, name="loss", dies_after=math.inf):
        self.model = torch.nn.ParameterDict({"weight": torch.nn.Parameter(torch.zeros(()))})
        self.ideal, self.name, self.steps_left = ideal, name, dies_after

    @property
    def weight(self):
        return self.model["weight"].item()

    def losses(self, examples, rng):
        if not self.steps_left:
            raise KeyboardInterrupt
        self.steps_left -= 1
        yield -self.model["weight"]

    def validate(self, examples):
        return {self.name: abs(self.weight - self.ideal)}


@pytest.mark.parametrize(("ideal", "step"), [(-1, 0), (0.3, 3), (5, 10)])
def test_the_best_step_is_kept_wherever_it_lies(ideal, step):
    objective = Drift(ideal, "graded loss")
    report = train(objective, DATA, PLAN, keep="best")
    assert report.kept_step == step
    assert objective.validate([]) == report.after == report.checks[step]


@pytest.mark.parametrize(("name", "keep"), [("loss", "last"), ("distance", "best")])
def test_the_last_step_is_kept_on_request_or_without_a_loss(name, keep):
    objective = Drift(0.3, name)
    assert train(objective, DATA, PLAN, keep=keep).kept_step == 10
    assert objective.weight == pytest.approx(0.7)


@pytest.mark.parametrize("ideal", [-1, 0.3, 5])
@pytest.mark.parametrize("dies_after", [2, 6])
def test_the_best_weights_survive_a_resume(ideal, dies_after, tmp_path):
    state = StateFile(tmp_path / "out.resume", {}, interval_seconds=0)
    with pytest.raises(KeyboardInterrupt):
        train(Drift(ideal, dies_after=dies_after), DATA, PLAN, state, "best")
    resumed, unbroken = Drift(ideal, dies_after=10 - dies_after), Drift(ideal)
    assert train(resumed, DATA, PLAN, state, "best") == train(unbroken, DATA, PLAN, keep="best")
    assert resumed.weight == unbroken.weight


def test_a_loss_that_is_not_a_number_is_never_the_best():
    assert History({0: {"loss": math.nan}, 1: {"loss": 9.0}, 2: {"loss": math.nan}}).best_step == 1


def test_checks_are_few_and_small_beside_the_training():
    assert steps_between_checks(steps=24_000, batch_size=192, held_out=500) == 2400
    assert steps_between_checks(steps=18, batch_size=32, held_out=64) == 10


def test_a_total_is_not_added_to_its_own_parts():
    assert total_loss({"loss": 2.2, "span loss": 2, "headline loss": 3}) == 2.2
    assert total_loss({"loss": 3, "graded loss": 1, "mean loss": 1.5}) == 1.5
    assert total_loss({"span loss": 2, "headline loss": 3, "accuracy": 1}) == 5
