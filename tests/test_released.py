"""What users stored with 0.1.0 still opens. That release wrote everything in `released/`."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kse_edge import Extractor
from kse_edge.cli import app

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("unit", ["sentence", "clause"])
def test_a_version_1_bundle_ranks_as_it_did(unit):
    then = json.loads((RELEASED / "ranked-1.json").read_bytes())
    extractor = Extractor.load(RELEASED / "bundle-1", threads=1)
    now = extractor.extract(then["text"], None, unit=unit)[: len(then[unit])]
    assert [[each.start, each.end] for each in now] == [each[:2] for each in then[unit]]
    assert [each.score for each in now] == pytest.approx([each[2] for each in then[unit]], abs=1e-3)


@pytest.mark.full
def test_a_version_1_training_state_resumes(tmp_path):
    shutil.copy(RELEASED / "state-1.resume", tmp_path / "tuned.resume")
    files = [RELEASED / "pairs.jsonl", "--from", RELEASED / "bundle-1", "--out", tmp_path / "tuned"]
    options = ["--steps", 3, "--batch-size", 4, "--device", "cpu"]
    result = CliRunner().invoke(app, list(map(str, ["train", "rank", *files, *options])))
    assert "Resuming at step 1 of 3" in result.stderr
    assert (tmp_path / "tuned" / "model.safetensors").is_file()
    # That state holds no best weights. The starting model, and not step 1, must be step 0.
    files[-1] = tmp_path / "fresh"
    CliRunner().invoke(app, list(map(str, ["train", "rank", *files, *options])))
    resumed, fresh = (
        json.loads((tmp_path / name / "training.json").read_bytes()) for name in ("tuned", "fresh")
    )
    assert resumed["checks"]["0"] == fresh["checks"]["0"]
