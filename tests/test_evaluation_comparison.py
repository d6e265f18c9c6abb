"""`evaluate` with several models gives their paired differences."""

import json
from pathlib import Path

import numpy as np
import pytest
from labelled import RECORDS
from running import write_jsonl
from typer.testing import CliRunner

from kse_edge.cli import app
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE
from kse_edge.runtime.evaluation.bootstrap import Estimate
from kse_edge.runtime.evaluation.comparison import verdict
from kse_edge.runtime.evaluation.measures import Measure

OTHER = Path(__file__).with_name("released") / "bundle-1"


@pytest.fixture
def evaluate(tmp_path):
    """On two files, each with graded sentences, questions and pairs."""
    pairs = [
        {"text": each["text"], "summary": each["top"][0][: 4 + number]}
        for number, each in enumerate(RECORDS)
    ]
    files = [
        write_jsonl(tmp_path / f"{start}.jsonl", RECORDS[start:][:3] + pairs[start:][:3])
        for start in (0, 3)
    ]

    def run(*options):
        arguments = ["evaluate", *files, "--threads", 1, *options]
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    return run


def results(output):
    return json.loads(output)["results"]


@pytest.mark.full
def test_every_measure_has_both_models_and_their_difference(evaluate):
    both = results(evaluate("--model", OTHER, "--model", "default", "--format", "json"))
    alone = results(evaluate("--model", OTHER, "--format", "json"))
    assert {each["measure"] for each in both} == {each.value for each in Measure}
    moved = 0
    for result, single in zip(both, alone, strict=True):
        first, second = result["rankers"][f"model {OTHER}"], result["rankers"]["model default"]
        assert (first, single["differences"]) == (single["rankers"]["model"], {})
        for key, difference in result["differences"]["model default"].items():
            expected = second[key]["value"] - first[key]["value"]
            assert difference["value"] == pytest.approx(expected, abs=0.002)
            moved += expected != 0
    assert moved


def test_a_model_differs_from_itself_in_no_resample(evaluate):
    options = ["--model", "default", "--model", DEFAULT_BUNDLE, "--measure", "coverage"]
    for result in results(evaluate(*options, "--format", "json")):
        own = result["rankers"]["model default"]["rouge_1"]
        assert own["low"] < own["high"]
        [figures] = result["differences"].values()
        assert figures["rouge_1"] == {"value": 0, "low": 0, "high": 0}


def test_the_table_names_the_direction(evaluate):
    table = evaluate("--model", "default", "--model", OTHER, "--measure", "answers")
    assert f"| model {OTHER} - model default | verdict" in table
    assert "too few to tell" in table


def test_a_repeated_model_is_refused(evaluate):
    with pytest.raises(ValueError, match="given twice"):
        evaluate("--model", OTHER, "--model", OTHER)


@pytest.mark.parametrize(
    ("figure", "low", "high", "expected"),
    [
        ("acceptance", 1, 5, "better"),
        ("acceptance", -5, -1, "worse"),
        ("acceptance", -1, 5, "no clear difference"),
        ("acceptance", 0, 0, "no clear difference"),
        ("junk", 1, 5, "worse"),
        ("control_f1", -5, -1, "better"),
    ],
)
def test_the_verdict_follows_the_interval_and_the_figures_sense(figure, low, high, expected):
    assert verdict(figure, Estimate(np.linspace(low, high, 100)), cases=50) == expected
