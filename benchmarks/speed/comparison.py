"""Latency beside the peers, and the check that all of them compute the same scores."""

from collections.abc import Sequence
from functools import partial

from kse_edge.export import verification
from kse_edge.runtime.tokens.request import Unit
from speed.bench import Bench, our_name
from speed.contenders import Contender, Job, gather_contenders
from speed.documents import Workload
from speed.peers import LABELS
from speed.report import Row, Section, at_least
from speed.timing import Timings, interleave

# How far candidates' mean log-probabilities may move between floats, of which a GPU's TF32 is the
# coarsest. int8 is judged as export judges it, on average.
FLOAT_TOLERANCE = 0.02

_DEFAULT_MODEL_TARGETS = {
    "short text, clauses": 5.0,
    "full window, sentences": 4.5,
    "full window, clauses": 8.0,
}
_BASE_SIZE_TARGETS = {"full window, clauses": 6.5}
_CUDA_TARGET = 5.0


def compare(bench: Bench) -> Section:
    section = Section("Latency per document")
    contenders = gather_contenders(bench, section.notes)
    first = _job(bench, bench.corpus.short_text, "sentence")
    for contender in contenders:
        contender.run(first)  # some load dictionaries or kernels on their first call
    for workload in bench.corpus.workloads:
        _compare_on(bench, workload, contenders, section)
    weights = "the checkpoint's fp32 weights" if bench.checkpoint else "the bundle's own weights"
    section.notes += [
        "Speedup: kse-edge over that row, on the same device and documents. In kse-edge's own "
        "row it is over the fastest model peer.",
        "Score gap: the largest and the mean difference from kse-edge on the CPU in a "
        f"candidate's mean log-probability. Peers have {weights}.",
        "kse-edge is timed from text to sentences, and model peers from tokens to scores. "
        "Rankers without a model split the text their own way.",
    ]
    return section


def _compare_on(
    bench: Bench, workload: Workload, contenders: list[Contender], section: Section
) -> None:
    jobs = [_job(bench, text, workload.unit) for text in workload.texts]
    calls = {each.name: partial(_run, each, jobs) for each in contenders}
    timings = interleave(calls, len(jobs), bench.rounds)
    gaps = _score_gaps(bench, jobs, contenders, timings)
    for each in contenders:
        row = {"work": workload.name, "contender": each.name, **timings[each.name].latency()}
        row |= _speedup(each, contenders, timings)
        if each.kind == "ours" and "speedup" in row:
            row |= at_least(row["speedup"], _target(bench, workload, each.device, contenders), "x")
        if each.name in gaps:
            row["score_gap"], row["mean_score_gap"], _ = gaps[each.name]
            section.failures += _disagreement(contenders[0], each, gaps[each.name], workload)
        section.rows.append(row)
    section.notes.append(_describe(workload, jobs))


def _job(bench: Bench, text: str, unit: Unit) -> Job:
    return Job(text, unit, bench.cpu.preparer.prepare(text, unit).windows)


def _run(contender: Contender, jobs: Sequence[Job], index: int) -> object:
    return contender.run(jobs[index])


def _speedup(contender: Contender, contenders: list[Contender], timings: dict[str, Timings]) -> Row:
    alike = [each for each in contenders if each.device == contender.device]
    ours = next(timings[each.name] for each in alike if each.kind == "ours")
    rivals = [c for c in alike if c.kind == "peer"] if contender.kind == "ours" else [contender]
    if not rivals:
        return {}
    return {"speedup": min(ours.speedup_over(timings[each.name]) for each in rivals)}


def _target(
    bench: Bench, workload: Workload, device: str, contenders: list[Contender]
) -> float | None:
    base_size = (bench.config.get("d_model"), bench.config.get("num_layers")) == (768, 12)
    if not (bench.is_default_model or base_size):
        return None
    if device == "cuda":
        return _CUDA_TARGET if workload.size == "full window" else None
    if not {each.name for each in contenders}.issuperset(LABELS.values()):
        return None  # the targets are over the fastest of all the peers
    return (_BASE_SIZE_TARGETS if base_size else _DEFAULT_MODEL_TARGETS).get(workload.name)


def _score_gaps(
    bench: Bench, jobs: list[Job], contenders: list[Contender], timings: dict[str, Timings]
) -> dict[str, verification.Comparison]:
    """A peer is judged by what its timed calls returned."""
    results = {each.name: timings[each.name].results for each in contenders if each.kind == "peer"}
    for extractor in bench.extractors:
        log_probs = [extractor.model.log_probs(job.windows) for job in jobs]
        results[our_name(extractor)] = dict(enumerate(log_probs))
    ours = results.pop(our_name(bench.cpu))
    return {
        name: verification.compare(
            [window for index in theirs for window in jobs[index].windows],
            *([each for index in theirs for each in side[index]] for side in (ours, theirs)),
        )
        for name, theirs in results.items()
    }


def _disagreement(
    ours: Contender, other: Contender, comparison: verification.Comparison, workload: Workload
) -> list[str]:
    gap, tolerance = comparison.largest, FLOAT_TOLERANCE
    if int8_sides := ours.int8 + other.int8:
        gap, tolerance = comparison.mean, int8_sides * verification.INT8_MEAN_TOLERANCE
    if gap <= tolerance:
        return []
    return [
        f"{other.name} and {ours.name} disagree by {gap:.3f} on {workload.name}; "
        f"the tolerance is {tolerance:g}."
    ]


def _describe(workload: Workload, jobs: list[Job]) -> str:
    windows = [window for job in jobs for window in job.windows]
    chars = sum(len(job.text) for job in jobs) / len(jobs)
    tokens = sum(len(window.tokens) for window in windows) / len(jobs)
    candidates = sum(len(window.candidates) for window in windows) / len(jobs)
    return (
        f"{workload.name.capitalize()}: {len(jobs)} documents, on average {chars:,.0f} "
        f"characters, {tokens:,.0f} tokens and {candidates:,.0f} candidates."
    )
