"""Bundles agree with transformers, appear whole or not at all, and turn back into checkpoints."""

import shutil
from functools import cache

import numpy as np
import onnx
import pytest
import tiny
import torch
import typer
from typer.testing import CliRunner

from kse_edge import Extractor
from kse_edge.export import bundling, commands
from kse_edge.export.bundling import export_bundle, restore_checkpoint
from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.export.reference import reference_log_probs
from kse_edge.export.verification import FP32_TOLERANCE, compare
from kse_edge.runtime.bundle.manifest import Manifest
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.tokens.windows import Window

SETTINGS = Settings(window_tokens=192, context_tokens=16, position_weight=0.0)
DOCUMENT = "".join(
    f"第{day}天，水位又涨了{day * 3}厘米，好。{'村民把粮食搬上山坡，' * (day % 5)}没有人受伤。"
    f"The river rose again on day {day}, and the road stayed shut.\n"
    for day in range(1, 9)
)


@pytest.fixture(scope="module")
def checkpoint_of(tmp_path_factory):
    return cache(lambda version: tiny.write_t5(tmp_path_factory.mktemp("t5"), version, SETTINGS))


@pytest.fixture(scope="module")
def bundle_of(checkpoint_of, tmp_path_factory):
    @cache
    def export(version, layout, precision="fp32"):
        bundle = tmp_path_factory.mktemp("bundle") / "new"
        export_bundle(checkpoint_of(version), bundle, layout, precision)
        return bundle

    return export


def run(*arguments):
    app = typer.Typer()
    app.command()(commands.export)
    app.command()(commands.restore)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def transformers_scores(folder, unit):
    checkpoint = load_checkpoint(folder)
    windows = checkpoint.preparer().prepare(DOCUMENT, unit).windows
    assert len(windows) > 2
    scores = []
    for window in windows:
        log_probs = reference_log_probs(checkpoint.model, checkpoint.template, window)
        ends = np.cumsum([len(tokens) for tokens in window.candidates])
        scores += [part.mean() for part in np.split(log_probs, ends[:-1])]
    return scores


def bundle_scores(bundle, unit):
    everything = Extractor.load(bundle, threads=1).extract(DOCUMENT, None, unit=unit)
    return [each.score for each in sorted(everything, key=lambda each: each.start)]


def test_the_reference_is_transformers_own_loss(checkpoint_of):
    checkpoint = load_checkpoint(checkpoint_of("1.1"))
    [window] = checkpoint.preparer().pair("水位涨了。", ["没有人受伤。"])
    prompt, [candidate] = checkpoint.template.decoder_prefix, window.candidates
    loss = checkpoint.model(
        input_ids=torch.tensor([window.tokens]),
        decoder_input_ids=torch.tensor([prompt + candidate[:-1]]),
        labels=torch.tensor([[-100] * (len(prompt) - 1) + candidate]),
    ).loss
    log_probs = reference_log_probs(checkpoint.model, checkpoint.template, window)
    assert log_probs.mean() == pytest.approx(-loss.item(), abs=1e-5)


@pytest.mark.parametrize("unit", ["sentence", "clause"])
@pytest.mark.parametrize("layout", ["packed", "standard"])
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_fp32_agrees_with_transformers(version, layout, unit, checkpoint_of, bundle_of):
    expected = transformers_scores(checkpoint_of(version), unit)
    np.testing.assert_allclose(bundle_scores(bundle_of(version, layout), unit), expected, atol=1e-3)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_the_default_is_packed_int8(version, checkpoint_of, bundle_of):
    bundle = bundle_of(version, None, None)
    manifest = Manifest.read(bundle)
    assert (manifest.layout, manifest.precision, manifest.settings) == ("packed", "int8", SETTINGS)
    expected = transformers_scores(checkpoint_of(version), "sentence")
    np.testing.assert_allclose(bundle_scores(bundle, "sentence"), expected, atol=0.15)


@pytest.fixture(scope="module")
def too_sharp_for_int8(checkpoint_of, tmp_path_factory):
    checkpoint = load_checkpoint(checkpoint_of("1.1"))
    checkpoint.model.lm_head.weight.data *= 30
    folder = tmp_path_factory.mktemp("sharp")
    checkpoint.save(folder)
    return folder


def test_inaccurate_int8_gives_way_to_fp32(too_sharp_for_int8, bundle_of, tmp_path):
    result = run("export", too_sharp_for_int8, tmp_path / "out")
    assert "int8 moved scores" in result.stderr
    assert result.stdout.startswith(f"Wrote {tmp_path / 'out'}: packed, fp32")
    ours, plain = Manifest.read(tmp_path / "out"), Manifest.read(bundle_of("1.1", "packed"))
    assert (ours.precision, set(ours.checksums)) == ("fp32", set(plain.checksums))


def test_inaccurate_int8_that_was_asked_for_is_an_error(too_sharp_for_int8, tmp_path):
    with pytest.raises(ValueError, match=r"In int8.*Export it in fp32"):
        export_bundle(too_sharp_for_int8, tmp_path / "out", precision="int8")
    assert list(tmp_path.iterdir()) == []


def test_int8_is_judged_by_its_choices_and_not_by_one_candidate():
    windows = [Window([1], [[2]] * 40)]
    exact = np.linspace(-12, -5, 40, dtype=np.float32)
    one_far_off = exact.copy()
    one_far_off[0] -= 0.5
    assert compare(windows, [one_far_off], [exact]).fault("int8") is None
    assert "by 0.5" in compare(windows, [one_far_off], [exact]).fault("fp32")
    close = np.repeat(np.float32([-7, -7.11]), 20)
    swapped = np.repeat(np.float32([-7.06, -7.05]), 20)
    assert "100.0% of pairs" in compare(windows, [swapped], [close]).fault("int8")
    assert compare(windows, [exact * np.nan], [exact]).fault("int8")


def test_graphs_that_disagree_with_transformers_are_not_kept(checkpoint_of, tmp_path, monkeypatch):
    other_model, write = load_checkpoint(checkpoint_of("1.0")).model, bundling.write_packed
    monkeypatch.setattr(bundling, "write_packed", lambda _, *rest: write(other_model, *rest))
    with pytest.raises(ValueError, match=f"the limit is {FP32_TOLERANCE}"):
        export_bundle(checkpoint_of("1.1"), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_weights_that_are_not_numbers_are_refused(checkpoint_of, tmp_path):
    checkpoint = load_checkpoint(checkpoint_of("1.1"))
    checkpoint.model.lm_head.weight.data[7, 7] = torch.nan
    checkpoint.save(tmp_path / "diverged")
    with pytest.raises(ValueError, match="not finite"):
        export_bundle(tmp_path / "diverged", tmp_path / "out")


def test_ctrl_c_during_the_check_leaves_nothing(checkpoint_of, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(bundling, "bundle_log_probs", interrupt)
    with pytest.raises(KeyboardInterrupt):
        export_bundle(checkpoint_of("1.1"), tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_checkpoint_cannot_be_exported_over_itself(checkpoint_of):
    folder = checkpoint_of("1.1")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(FileExistsError, match="not empty"):
        export_bundle(folder, folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layout": "standard", "precision": "int8"}, "fp32 only"),
        ({"layout": "compact"}, "layout must be one of"),
        ({"precision": "fp16"}, "precision must be one of"),
        ({"candidate_tokens": 0}, "candidate_tokens"),
    ],
)
def test_bad_options_are_refused(options, cause, checkpoint_of, tmp_path):
    with pytest.raises(ValueError, match=cause):
        export_bundle(checkpoint_of("1.1"), tmp_path / "out", **options)


def test_a_mistyped_path_is_not_taken_for_a_hub_id(tmp_path):
    with pytest.raises(FileNotFoundError, match="no checkpoint folder"):
        export_bundle(str(tmp_path / "missing"), tmp_path / "out")


def test_options_override_the_checkpoints_settings(checkpoint_of, tmp_path):
    options = ["--decoder-prompt", "", "--formula", "probability", "--position-weight", 1]
    result = run("export", checkpoint_of("1.0"), tmp_path / "out", *options)
    assert "% of pairs of candidates as transformers does" in result.stdout
    manifest = Manifest.read(tmp_path / "out")
    assert manifest.template.decoder_prefix == [0]
    assert manifest.settings == Settings(
        **vars(SETTINGS) | {"decoder_prompt": "", "formula": "probability", "position_weight": 1}
    )


@pytest.mark.parametrize("layout", ["packed", "standard"])
def test_a_bundle_holds_no_local_path(layout, bundle_of, tmp_path_factory):
    for path in bundle_of("1.1", layout).iterdir():
        for local in (tmp_path_factory.getbasetemp().name, "site-packages", ".partial"):
            assert local.encode() not in path.read_bytes(), path.name


def test_external_weights_come_along_with_optimums_graphs(bundle_of, tmp_path):
    graphs = shutil.copytree(bundle_of("1.1", "standard"), tmp_path / "graphs")
    (graphs / "manifest.json").unlink()
    SETTINGS.write(graphs)
    for path in list(graphs.glob("*.onnx")):
        onnx.save(onnx.load(path), path, save_as_external_data=True, location=f"{path.name}_data")
    export_bundle(graphs, tmp_path / "out")
    shutil.rmtree(graphs)
    expected = bundle_scores(bundle_of("1.1", "standard"), "sentence")
    np.testing.assert_allclose(bundle_scores(tmp_path / "out", "sentence"), expected, atol=1e-5)


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("int8", 0.15)])
@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_packed_bundle_turns_back_into_its_checkpoint(
    version, precision, tolerance, checkpoint_of, bundle_of, tmp_path
):
    run("restore", tmp_path / "restored", "--model", bundle_of(version, "packed", precision))
    assert Settings.read(tmp_path / "restored") == SETTINGS
    np.testing.assert_allclose(
        transformers_scores(tmp_path / "restored", "sentence"),
        transformers_scores(checkpoint_of(version), "sentence"),
        atol=tolerance,
    )


def test_a_small_update_to_restored_weights_survives_each_new_rounding(bundle_of, tmp_path):
    def matrices(checkpoint):
        return [each.data for each in checkpoint.model.encoder.block.parameters() if each.dim() > 1]

    def flat(checkpoint):
        return torch.cat([each.flatten() for each in matrices(checkpoint)])

    bundle = bundle_of("1.1", "packed", "int8")
    torch.manual_seed(0)
    for generation in ("first", "second"):
        tuned = load_checkpoint(bundle)
        start = flat(tuned)
        for matrix in matrices(tuned):
            matrix += 0.004 * matrix.std() * torch.randn_like(matrix)  # about 0.15 of a step
        tuned.save(tmp_path / generation)
        bundle = tmp_path / f"{generation}-bundle"
        export_bundle(tmp_path / generation, bundle, precision="int8")
        update, kept = flat(tuned) - start, flat(load_checkpoint(bundle)) - start
        assert (kept @ update / (update @ update)).item() == pytest.approx(1, abs=0.1)


def test_only_a_bundle_is_restored(checkpoint_of, tmp_path):
    with pytest.raises(ValueError, match="not a bundle"):
        restore_checkpoint(checkpoint_of("1.1"), tmp_path / "out")
