"""The share of `extract` that is spent outside onnxruntime."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from typing import Any
from unittest.mock import patch

from kse_edge.runtime.options import Unit
from kse_edge.runtime.sessions import Graph
from speed.bench import Bench
from speed.processes import LONG_CHARS
from speed.report import Row, Section, under
from speed.timing import BLOCK_SECONDS, settle

_TARGET_PERCENT = 5


def share_outside_graphs(bench: Bench) -> Section:
    rows = [_row(bench, each.name, each.texts, each.unit) for each in bench.corpus.workloads]
    for chars in (LONG_CHARS[0], LONG_CHARS[-1]):
        text = bench.corpus.text_of(chars)
        rows.append(_row(bench, f"{chars:,} characters, sentences", [text], "sentence"))
    note = "The rest is packing, scoring and selection: all else outside the graphs' run calls."
    return Section("Time outside onnxruntime", rows, [note])


def _row(bench: Bench, name: str, texts: list[str], unit: Unit) -> Row:
    extractor = bench.cpu
    settle()
    extractor.extract(bench.corpus.short_text, unit=unit)
    totals: list[float] = []
    extract, source = _timed(extractor.extract, totals), cycle(texts)
    with (
        _timing(Graph, "run", "run_on_device") as graphs,
        _timing(type(extractor.preparer), "prepare") as preparation,
    ):
        while sum(totals) < BLOCK_SECONDS * bench.rounds:
            extract(next(source), unit=unit)
    outside = sum(totals) - sum(graphs)
    percent = 100 * outside / sum(totals)
    milliseconds = 1000 / len(totals)
    return {
        "work": name,
        "total_ms": milliseconds * sum(totals),
        "splitting_and_tokenising_ms": milliseconds * sum(preparation),
        "the_rest_ms": milliseconds * (outside - sum(preparation)),
        "percent_outside": percent,
        **under((percent, _TARGET_PERCENT, "%")),
    }


@contextmanager
def _timing(owner: type, *methods: str) -> Iterator[list[float]]:
    """Collects the seconds of every call to these methods."""
    seconds: list[float] = []
    with ExitStack() as stack:
        for name in methods:
            stack.enter_context(patch.object(owner, name, _timed(getattr(owner, name), seconds)))
        yield seconds


def _timed(function: Callable[..., Any], seconds: list[float]) -> Callable[..., Any]:
    def timed(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments, **options)
        seconds.append(time.perf_counter() - start)
        return result

    return timed
