"""`kse-edge fit`, and the step that it writes into a bundle."""

import json
import pickle

import pytest
from labelled import RECORDS
from running import library, write_jsonl
from typer.testing import CliRunner

from kse_edge import Extractor
from kse_edge.cli import app
from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.runtime.bundle.manifest import Manifest

UNSEEN = RECORDS[-4:]


def fit(*arguments):
    arguments = ["fit", *arguments, "--threads", 1]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def fitted(tiny_bundle, tmp_path_factory):
    """A model with random weights, so that whatever it gets right is the fitted step's doing."""
    folder = tmp_path_factory.mktemp("fitted")
    pairs = [{"text": f"本报讯。{each['top'][0]}", "summary": "开放"} for each in RECORDS[:5]]
    data = write_jsonl(folder / "data.jsonl", RECORDS[14:26] + pairs)
    background = write_jsonl(folder / "background.jsonl", RECORDS[:14] + pairs)
    result = fit(data, "--background", background, "--model", tiny_bundle, "--out", folder / "out")
    assert result.stdout.endswith("fitted for key sentences and for questions.\n")
    return folder / "out"


def test_the_fitted_step_gives_probabilities_that_follow_the_labels(fitted):
    extractor = Extractor.load(fitted, threads=1)
    for record in UNSEEN:
        for query in (None, record["questions"][0]["query"]):
            likely = extractor.extract(record["text"], min_score=0.5, query=query)
            assert [each.text for each in likely] == record["top"]
            assert likely[0].score < 1


def test_fitting_changes_only_the_manifest(fitted, tiny_bundle):
    assert Manifest.read(fitted).checksums == Manifest.read(tiny_bundle).checksums


def test_the_step_travels_with_a_checkpoint_and_a_pickle(fitted):
    extractor = Extractor.load(fitted, threads=1)
    assert load_checkpoint(fitted).settings == extractor.manifest.settings
    text = UNSEEN[0]["text"]
    assert pickle.loads(pickle.dumps(extractor)).extract(text) == extractor.extract(text)


def test_a_prior_or_another_formula_sets_the_step_aside(fitted):
    text = UNSEEN[0]["text"]
    assert Extractor.load(fitted, threads=1, position_weight=0).extract(text)[0].score < 0
    assert Extractor.load(fitted, threads=1, formula="probability").chooser is None
    assert Extractor.load(fitted, threads=1, length_exponent=1, novelty_weight=1).chooser


def test_a_few_documents_adjust_the_default_step(tmp_path):
    graded = [{"text": each["text"], "top": each["top"]} for each in RECORDS[:12]]
    fit(write_jsonl(tmp_path / "mine.jsonl", graded), "--out", tmp_path / "out")
    before, after = library(), Extractor.load(tmp_path / "out", threads=1)
    old, new = before.manifest.settings, after.manifest.settings
    assert (new.answering, new.choosing.tables) == (old.answering, old.choosing.tables)
    text, [key] = UNSEEN[0]["text"], UNSEEN[0]["top"]
    was, now = ({s.text: s.score for s in each.extract(text, None)} for each in (before, after))
    assert now[key] > was[key]


def test_a_first_fit_needs_a_background(tiny_bundle, tmp_path):
    data = write_jsonl(tmp_path / "mine.jsonl", RECORDS[:3])
    with pytest.raises(ValueError, match="--background"):
        fit(data, "--model", tiny_bundle, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda step: step["sums"]["gate"].update(genre="high"),
        lambda step: step["sums"].pop("gate"),
        lambda step: step["tables"].update(wording="AAAA"),
        lambda step: step["tables"].update(wording="?"),
        lambda step: step["tables"].pop("genre"),
    ],
)
def test_a_damaged_step_is_refused_on_loading(fitted, tmp_path, damage):
    for path in fitted.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    manifest = json.loads((tmp_path / "manifest.json").read_bytes())
    damage(manifest["settings"]["choosing"])
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="damaged"):
        Extractor.load(tmp_path)
