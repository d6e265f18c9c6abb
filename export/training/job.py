"""One `kse-edge train` command: from data files and a checkpoint to a new folder."""

import hashlib
import json
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from kse_edge.export.checkpoint import Checkpoint
from kse_edge.export.staging import check_vacant, staged_folder
from kse_edge.export.training.data import Dataset, Example, fingerprint
from kse_edge.export.training.loop import Objective, Report, train
from kse_edge.export.training.plan import Plan
from kse_edge.export.training.state import StateFile

REPORT_FILE = "training.json"


def run_job(
    objective: Objective[Example],
    checkpoint: Checkpoint,
    data: Dataset[Example],
    plan: Plan,
    out: Path,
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
    report = train(objective, data, plan, state)
    with staged_folder(out) as folder:
        checkpoint.save(folder)
        record = {**identity, "held_out": len(data.held_out), **asdict(report)}
        (folder / REPORT_FILE).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    state.remove()
    print(f"Saved {out}. Make a bundle of it with `kse-edge export`.", file=sys.stderr)
    return report


def _model_fingerprint(checkpoint: Checkpoint) -> str:
    vocabulary = sorted(checkpoint.tokenizer.get_vocab().items())
    digest = hashlib.sha256(repr((checkpoint.settings, checkpoint.template, vocabulary)).encode())
    for parameter in checkpoint.model.parameters():
        digest.update(parameter.detach().contiguous().numpy().data)
    return digest.hexdigest()
