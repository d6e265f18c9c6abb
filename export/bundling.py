"""From a checkpoint to a checked bundle, and back."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from transformers import PretrainedConfig, PreTrainedTokenizerFast

from kse_edge.export.checkpoint import Checkpoint, load_checkpoint, load_prompting, make_preparer
from kse_edge.export.packed import supports_packed, write_packed
from kse_edge.export.packed.head import sample_size
from kse_edge.export.quiet import quiet_libraries
from kse_edge.export.reference import reference_log_probs
from kse_edge.export.sample_windows import sample_windows
from kse_edge.export.sources import CONFIG_FILE, has_torch_weights, locate_source
from kse_edge.export.staging import staged_folder
from kse_edge.export.standard import copy_optimum_graphs, has_optimum_graphs, write_standard
from kse_edge.export.verification import bundle_log_probs, compare
from kse_edge.export.vocabulary import write_tokenizer
from kse_edge.export.weights import load_config
from kse_edge.runtime.bundle.locating import locate_bundle
from kse_edge.runtime.bundle.manifest import Layout, Manifest, Precision, Template, folder_checksums
from kse_edge.runtime.bundle.settings import Settings
from kse_edge.runtime.checks import check_choice
from kse_edge.runtime.engine.packed import graph_files


@dataclass(frozen=True)
class Exported:
    """Differences from transformers are in a candidate's mean log-probability, at worst."""

    layout: Layout
    precision: Precision
    difference: float | None  # None for graphs that came without weights to compare with
    int8_fault: str | None = None  # if int8 was tried first, and failed
    agreement: float | None = None  # the share of pairs of candidates in transformers' order


def export_bundle(
    source: str | Path | None,
    out: str | Path,
    layout: Layout | None = None,
    precision: Precision | None = None,
    **overrides: Any,
) -> Exported:
    """Write a bundle at `out`, which must be new or empty, if it agrees with transformers.

    By default a T5 or mT5 is packed, in int8 if that is accurate enough, and any other model is
    standard. `overrides` replace fields of the checkpoint's settings.
    """
    if layout is not None:
        check_choice("layout", layout, get_args(Layout))
    if precision is not None:
        check_choice("precision", precision, get_args(Precision))
    with staged_folder(Path(out)) as stage, quiet_libraries():
        folder = locate_source(source)
        if has_optimum_graphs(folder) and not has_torch_weights(folder):
            if layout == "packed" or precision == "int8":
                raise ValueError(
                    f"{source} holds ONNX graphs, which can only become a standard fp32 bundle. "
                    "Export the checkpoint that they came from."
                )
            return _adopt_graphs(folder, stage, overrides)
        layout = _choose_layout(load_config(folder), layout, precision)
        return _export(load_checkpoint(folder, **overrides), stage, layout, precision)


def restore_checkpoint(bundle: str | Path | None, out: str | Path) -> None:
    """Write a packed bundle, or for None the bundled model, as a transformers folder."""
    with staged_folder(Path(out)) as stage, quiet_libraries():
        load_checkpoint(locate_bundle(bundle)).save(stage)


def _choose_layout(
    config: PretrainedConfig, layout: Layout | None, precision: Precision | None
) -> Layout:
    if not supports_packed(config) and (layout == "packed" or precision == "int8"):
        raise ValueError(
            f"This {config.model_type} model cannot have the packed layout, which int8 needs too. "
            "Leave out the layout and the precision to get a standard fp32 bundle."
        )
    if layout == "standard" and precision == "int8":
        raise ValueError("The standard layout is fp32 only. Use the packed layout for int8.")
    return layout or ("packed" if supports_packed(config) else "standard")


def _export(
    checkpoint: Checkpoint, stage: Path, layout: Layout, precision: Precision | None
) -> Exported:
    model, template, settings = checkpoint.model, checkpoint.template, checkpoint.settings
    calibration, check = sample_windows(checkpoint.tokenizer, checkpoint.preparer())
    expected = [reference_log_probs(model, template, window) for window in check]
    if not np.isfinite(np.concatenate(expected)).all():
        raise ValueError("This checkpoint's scores are not finite: its weights are damaged.")

    def attempt(precision: Precision, may_sample: bool = False) -> tuple[Exported, str | None]:
        for path in list(stage.iterdir()):
            path.unlink()
        if layout == "packed":
            write_packed(model, stage, precision, template, settings, calibration, may_sample)
        else:
            write_standard(model, stage)
        _describe(stage, layout, precision, model.config, checkpoint.tokenizer, settings, template)
        comparison = compare(
            check, bundle_log_probs(stage, check, torch.get_num_threads()), expected
        )
        exported = Exported(layout, precision, comparison.largest, agreement=comparison.agreement)
        return exported, comparison.fault(precision)

    first = precision or ("int8" if layout == "packed" else "fp32")
    exported, fault = attempt(first, may_sample=True)
    if fault and first == "int8" and sample_size(stage / graph_files(first, "cpu")[1]):
        exported, fault = attempt(first)
    if fault and precision is None and first == "int8":
        int8_fault = fault
        exported, fault = attempt("fp32")
        exported = replace(exported, int8_fault=int8_fault)
    if fault:
        remedy = "Export it in fp32." if exported.precision == "int8" else "Try the other layout."
        raise ValueError(f"In {exported.precision}, exporting this model {fault}. {remedy}")
    return exported


def _adopt_graphs(folder: Path, stage: Path, overrides: dict[str, Any]) -> Exported:
    config = load_config(folder)
    tokenizer, settings, template = load_prompting(folder, config, **overrides)
    copy_optimum_graphs(folder, stage)
    _describe(stage, "standard", "fp32", config, tokenizer, settings, template)
    check = sample_windows(tokenizer, make_preparer(tokenizer, template, settings)).check
    try:
        log_probs = np.concatenate(bundle_log_probs(stage, check, torch.get_num_threads()))
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ValueError(f"The graphs in {folder} do not run: {error}") from error
    if not np.isfinite(log_probs).all():
        raise ValueError(f"The graphs in {folder} give scores that are not finite.")
    return Exported("standard", "fp32", None)


def _describe(
    stage: Path,
    layout: Layout,
    precision: Precision,
    config: PretrainedConfig,
    tokenizer: PreTrainedTokenizerFast,
    settings: Settings,
    template: Template,
) -> None:
    """Make a bundle of the graphs in `stage`."""
    write_tokenizer(tokenizer, stage)
    config.to_json_file(stage / CONFIG_FILE)
    checksums = folder_checksums(stage)
    Manifest(layout, precision, config.vocab_size, settings, template, checksums).write(stage)
