"""Whole processes: cold start beside the peers, and long documents."""

import json
from itertools import pairwise
from statistics import median

from kse_edge import Extractor
from speed.bench import Bench, our_name
from speed.fresh import CAN_MEASURE, CANNOT_MEASURE_NOTE, Process, run_module
from speed.peers import LABELS
from speed.report import Row, Section, under

LONG_CHARS = (25_000, 50_000, 100_000)

_SHORT_SECONDS, _SHORT_MIB, _LONG_MIB = 0.8, 180, 260
# Twice the length costs twice the time if linear, and four times if quadratic.
_DOUBLING_COST = 2.2


def cold_start(bench: Bench) -> Section:
    section = Section("Cold start: a fresh process on one short text")
    if not CAN_MEASURE:
        return Section(section.title, notes=[CANNOT_MEASURE_NOTE])
    text = bench.corpus.short_text
    for extractor in bench.extractors:
        runs = [_extract(bench, extractor, text) for _ in range(bench.rounds)]
        seconds, peak = median(run.seconds for run in runs), max(run.peak_mib for run in runs)
        row = {"contender": our_name(extractor), "seconds": seconds, "peak_MiB": peak}
        if bench.is_default_model and extractor.provider == "cpu":
            row |= under((seconds, _SHORT_SECONDS, " s"), (peak, _SHORT_MIB, " MiB"))
        section.rows.append(row)
    job = bench.scratch / "job.json"
    prompt = bench.cpu.manifest.template.decoder_prefix
    job.write_text(json.dumps([prompt, bench.cpu.preparer.prepare(text).windows]))
    for name, folder in bench.peer_folders(section.notes).items():
        run = run_module("speed.cold_peer", name, folder, bench.cpu.threads, job)
        section.rows.append({"contender": LABELS[name], **_figures(run)})
    section.notes.append(
        f"kse-edge is the whole extract command (median time of {bench.rounds}). A peer runs once, "
        "from converted weights and ready tokens. Files are in the page cache; memory is peak RSS."
    )
    return section


def long_documents(bench: Bench) -> Section:
    section = Section("The whole extract command on long documents")
    if not CAN_MEASURE:
        return Section(section.title, notes=[CANNOT_MEASURE_NOTE])
    for chars in LONG_CHARS:
        run = _extract(bench, bench.cpu, bench.corpus.text_of(chars)[:chars])
        section.rows.append({"characters": chars, **_figures(run)})
    for half, row in pairwise(section.rows):
        row["cost_of_doubling"] = row["seconds"] / half["seconds"]
        limits = [(row["cost_of_doubling"], _DOUBLING_COST, "x")]
        if bench.is_default_model:
            limits.append((row["peak_MiB"], _LONG_MIB, " MiB"))
        row |= under(*limits)
    section.notes.append("One run each, start-up included. Linear time doubles with the length.")
    return section


def _extract(bench: Bench, extractor: Extractor, text: str) -> Process:
    path = bench.scratch / "document.txt"
    path.write_text(text, encoding="utf-8")
    return run_module(
        "kse_edge",
        *("extract", path),
        *("--model", extractor.folder),
        *("--provider", extractor.provider),
        *("--threads", extractor.threads),
    )


def _figures(run: Process) -> Row:
    return {"seconds": run.seconds, "peak_MiB": run.peak_mib}
