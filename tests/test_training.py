"""The `train` commands, end to end on tiny models."""

import json
import signal
import subprocess
import sys
from itertools import product

import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

from kse_edge.cli import app
from kse_edge.export.training import job, loop
from kse_edge.export.training.state import StateFile

PLACES = ["东城", "西港", "南山", "北湖", "新桥", "河口"]
THINGS = ["图书馆", "体育场", "菜市场", "火车站", "养老院"]
SMALL_MODEL = ["--width", 64, "--encoder-layers", 1, "--decoder-layers", 1, "--vocabulary", 700]
OPTIONS = {
    "rank": ["--dropout", 0.1, "--train-embeddings"],
    "contrastive": ["--positives", "esimcse"],
    "pretrain": SMALL_MODEL,
}
KILLED_AT_STEP_4 = """
import functools, os, signal
from kse_edge.cli import main
from kse_edge.export.training import job, loop

def update(trainer, *rest, update=loop._Trainer.update):
    if trainer.step == 4:
        os.kill(os.getpid(), signal.SIGKILL)
    return update(trainer, *rest)

loop._Trainer.update = update
job.StateFile = functools.partial(job.StateFile, interval_seconds=0)
main()
"""


def text_about(place, thing):
    return f"今天天气不错，街上人很多。{place}的{thing}下月开放。大家都很高兴，纷纷前来打听。"


@pytest.fixture
def data(tmp_path):
    lines = [
        json.dumps({"text": text_about(place, thing), "summary": f"{place}{thing}将开放"})
        for place, thing in product(PLACES, THINGS)
    ]
    path = tmp_path / "pairs.jsonl"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def command(data, tiny_checkpoint):
    def build(objective, out, *more):
        start = [] if objective == "pretrain" else ["--from", tiny_checkpoint]
        sizes = ["--steps", 6, "--batch-size", 8, "--held-out", 6, "--device", "cpu"]
        return ["train", objective, data, "--out", out, *start, *sizes, *OPTIONS[objective], *more]

    return build


def run(arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def interrupt(arguments, at_step):
    """Stop a run with a state saved after every step."""
    update = loop._Trainer.update

    def update_until(trainer, *rest):
        if trainer.step == at_step:
            raise KeyboardInterrupt
        return update(trainer, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop._Trainer, "update", update_until)
        patch.setattr(job, "StateFile", lambda *fields: StateFile(*fields, interval_seconds=0))
        assert run(arguments).exit_code != 0


@pytest.mark.parametrize("objective", OPTIONS)
def test_training_lowers_the_held_out_loss(objective, command, tmp_path):
    out = tmp_path / "out"
    more = ["--positives", "headline"] if objective == "contrastive" else []
    result = run(command(objective, out, "--steps", 20, "--learning-rate", 0.005, *more))
    report = json.loads((out / "training.json").read_text())
    assert report["after"]["loss"] < 0.9 * report["before"]["loss"]
    assert f"after:  loss {report['after']['loss']:.4f}" in result.stderr
    assert "Make a bundle" in result.stderr
    assert result.stdout == ""


def test_training_that_did_not_help_says_so_and_keeps_the_start(command, tiny_checkpoint, tmp_path):
    result = run(command("rank", tmp_path / "best", "--learning-rate", 3))
    assert "Training did not help" in result.stderr
    assert "holds the starting weights" in result.stderr
    assert "export" not in result.stderr
    result = run(command("rank", tmp_path / "last", "--learning-rate", 3, "--keep", "last"))
    assert "Training did not help" in result.stderr
    assert "holds the weights of step 6 of 6" in result.stderr
    start, best, last = (
        load_file(each / "model.safetensors")
        for each in (tiny_checkpoint, tmp_path / "best", tmp_path / "last")
    )
    torch.testing.assert_close(best, start, rtol=0, atol=0)
    spared = load_file(tmp_path / "best" / "last" / "model.safetensors")
    torch.testing.assert_close(spared, last, rtol=0, atol=0)
    assert not torch.equal(last["lm_head.weight"], start["lm_head.weight"])


@pytest.mark.parametrize("objective", OPTIONS)
def test_a_resumed_run_equals_an_unbroken_one(objective, command, tmp_path):
    run(command(objective, tmp_path / "unbroken"))
    interrupt(command(objective, tmp_path / "broken"), at_step=4)  # in the second epoch
    assert not (tmp_path / "broken").exists()
    assert "Resuming at step 4 of 6" in run(command(objective, tmp_path / "broken")).stderr
    assert contents(tmp_path / "broken") == contents(tmp_path / "unbroken")
    assert {path.name for path in tmp_path.iterdir()} == {"broken", "unbroken", "pairs.jsonl"}


def test_a_killed_process_resumes(command, tmp_path):
    arguments = command("pretrain", tmp_path / "killed")
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STEP_4, *map(str, arguments)])
    assert killed.returncode == -signal.SIGKILL
    assert "Resuming at step 4 of 6" in run(arguments).stderr
    run(command("pretrain", tmp_path / "unbroken"))
    assert contents(tmp_path / "killed") == contents(tmp_path / "unbroken")


def test_the_seed_changes_the_result(command, tmp_path):
    for seed in "12":
        run(command("rank", tmp_path / seed, "--steps", 1, "--seed", seed))
    one, two = (load_file(tmp_path / seed / "model.safetensors") for seed in "12")
    assert not torch.equal(one["lm_head.weight"], two["lm_head.weight"])


def test_a_changed_run_is_refused_and_its_state_kept(command, data, tmp_path):
    out, state = tmp_path / "out", tmp_path / "out.resume"
    interrupt(command("rank", out), at_step=1)
    saved = state.read_bytes()
    with pytest.raises(ValueError, match=r"differs in: learning rate\."):
        run(command("rank", out, "--learning-rate", 0.1))
    run(command("rank", tmp_path / "other", "--steps", 1))
    with pytest.raises(ValueError, match=r"differs in: starting model\."):
        run(command("rank", out, "--from", tmp_path / "other"))
    data.write_text(data.read_text().replace("\\u5c06", "\\u8981", 1))
    with pytest.raises(ValueError, match=r"differs in: data\."):
        run(command("rank", out))
    assert state.read_bytes() == saved


@pytest.mark.parametrize("objective", OPTIONS)
def test_an_existing_folder_is_left_alone(objective, command, tmp_path):
    with pytest.raises(FileExistsError):
        run(command(objective, tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["pairs.jsonl"]


@pytest.mark.parametrize(
    ("objective", "option", "value", "message"),
    [
        ("rank", "--steps", 0, "steps must be positive"),
        ("rank", "--learning-rate", "nan", "learning rate must be positive"),
        ("rank", "--learning-rate", 1e30, "diverged"),
        ("rank", "--dropout", 1, "below 1"),
        ("rank", "--held-out", 29, "too few"),
        ("contrastive", "--batch-size", 1, "at least 2"),
        ("pretrain", "--width", 100, "multiple of 64"),
        ("pretrain", "--vocabulary", 200, "more than 291"),
    ],
)
def test_bad_options_are_refused(objective, option, value, message, command, tmp_path):
    with pytest.raises(ValueError, match=message):
        run(command(objective, tmp_path / "out", option, value))
    assert not (tmp_path / "out").exists()


def test_pretrain_rank_export_and_extract(command, tmp_path):
    base, ranked, bundle = tmp_path / "base", tmp_path / "ranked", tmp_path / "bundle"
    run(command("pretrain", base))
    run(command("rank", ranked, "--from", base, "--steps", 30, "--learning-rate", 0.005))
    run(["export", ranked, bundle, "--precision", "fp32"])
    document = tmp_path / "news.txt"
    document.write_text(text_about("北湖", "体育场"), encoding="utf-8")
    result = run(["extract", document, "--model", bundle, "-k", 1, "--format", "json"])
    assert json.loads(result.stdout)["sentences"][0]["text"] == "北湖的体育场下月开放。"


def test_the_bundled_model_is_the_default_start(data, tmp_path):
    run(["train", "rank", data, "--out", tmp_path / "out", "--steps", 1, "--batch-size", 2])
    report = json.loads((tmp_path / "out" / "training.json").read_text())
    assert report["before"]["first choice's relevance"] > 0.5


def test_blend_takes_a_share_of_each_checkpoint(command, tiny_checkpoint, tmp_path):
    tuned, out = tmp_path / "tuned", tmp_path / "blend"
    run(command("rank", tuned))
    run(["train", "blend", tuned, "--from", tiny_checkpoint, "--share", 0.25, "--out", out])
    new, old, mixed = (
        load_file(each / "model.safetensors") for each in (tuned, tiny_checkpoint, out)
    )
    assert any(not torch.equal(new[name], old[name]) for name in new)
    torch.testing.assert_close(mixed, {name: 0.25 * new[name] + 0.75 * old[name] for name in new})


def test_blend_refuses_unrelated_checkpoints(tiny_checkpoint, tmp_path):
    with pytest.raises(ValueError, match="was not trained from the bundled model"):
        run(["train", "blend", tiny_checkpoint, "--out", tmp_path / "blend"])
    assert not (tmp_path / "blend").exists()
