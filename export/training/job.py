"""One `kse-edge train` command: from data files and a checkpoint to a new folder."""

import hashlib
import json
import sys
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path

from kse_edge.export.checkpoint import Checkpoint
from kse_edge.export.staging import check_vacant, staged_folder
from kse_edge.export.training.data import Dataset, Example, fingerprint
from kse_edge.export.training.loop import Objective, Report, train
from kse_edge.export.training.plan import Keep, Plan
from kse_edge.export.training.state import StateFile
from kse_edge.export.training.validation import total_loss

REPORT_FILE = "training.json"
LAST_FOLDER = "last"


def run_job(
    objective: Objective[Example],
    checkpoint: Checkpoint,
    data: Dataset[Example],
    plan: Plan,
    out: Path,
    keep: Keep,
    options: Mapping[str, object],
) -> Report:
    """Train and save `checkpoint`. `options` names the objective and its own settings."""
    check_vacant(out)
    out = out.expanduser().resolve()
    identity = {
        **options,
        **asdict(plan),
        "data": fingerprint(data),
        "starting_model": _model_fingerprint(checkpoint),
    }
    del identity["device"]  # a run may move to another machine
    state = StateFile(out.with_name(f"{out.name}.resume"), identity)
    sizes = f"{data.epoch_size:,} examples an epoch, {len(data.held_out):,} held out."
    print(sizes, file=sys.stderr)
    # A few held-out texts can mislead, so hours of training are never thrown away on their word.
    last: list[Checkpoint] = []

    def copy_last() -> None:
        last.append(replace(checkpoint, model=deepcopy(checkpoint.model)))

    report = train(objective, data, plan, state, keep, copy_last)
    with staged_folder(out) as folder:
        checkpoint.save(folder)
        for each in last:
            each.save(folder / LAST_FOLDER)
        record = {**identity, "held_out": len(data.held_out), **asdict(report)}
        (folder / REPORT_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    state.remove()
    print(_verdict(report, out), file=sys.stderr)
    if last:
        print(f"The weights of the last step are in {out / LAST_FOLDER}.", file=sys.stderr)
    return report


def _verdict(report: Report, out: Path) -> str:
    before, after = total_loss(report.before), total_loss(report.after)
    kept = f"the weights of step {report.kept_step} of {report.steps}"
    if after < before:
        return (
            f"The held-out loss fell from {before:.4f} to {after:.4f}. Saved {kept} in {out}.\n"
            "Make a bundle of it with `kse-edge export`, and compare that with the starting model "
            "by giving `kse-edge evaluate` a --model for each."
        )
    last = total_loss(report.checks[report.steps])
    return (
        f"Training did not help: the held-out loss was {before:.4f} at the start and {last:.4f} "
        f"at the end. {out} holds {kept if report.kept_step else 'the starting weights'}.\n"
        "Go on using the starting model, or try more examples or a lower --learning-rate."
    )


def _model_fingerprint(checkpoint: Checkpoint) -> str:
    vocabulary = sorted(checkpoint.tokenizer.get_vocab().items())
    digest = hashlib.sha256(repr((checkpoint.settings, checkpoint.template, vocabulary)).encode())
    for parameter in checkpoint.model.parameters():
        digest.update(parameter.detach().contiguous().numpy().data)
    return digest.hexdigest()
