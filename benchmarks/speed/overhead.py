"""The share of `extract` that goes to splitting, tokenising, packing and selection."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle
from typing import Any
from unittest.mock import patch

from kse_edge.runtime.engine import packed
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.ranking.tasks import Task
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.request import Unit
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
    note = "A step's time is summed over threads, even where another core ran a graph meanwhile."
    return Section("Time outside onnxruntime", rows, [note])


def _row(bench: Bench, name: str, texts: list[str], unit: Unit) -> Row:
    extractor = bench.cpu
    settle()
    extractor.extract(bench.corpus.short_text, unit=unit)
    totals: list[float] = []
    extract, source = _timed(extractor.extract, totals), cycle(texts)
    with (
        _timing(Preparer, "prepare") as preparation,
        _timing(packed, "pack_windows", "pack_candidates") as packing,
        _timing(Task, "ranking") as scoring,
        _timing(Ranking, "select") as selection,
    ):
        while sum(totals) < BLOCK_SECONDS * bench.rounds:
            extract(next(source), unit=unit)
    percent = 100 * sum(preparation + packing + scoring + selection) / sum(totals)
    milliseconds = 1000 / len(totals)
    return {
        "work": name,
        "total_ms": milliseconds * sum(totals),
        "splitting_and_tokenising_ms": milliseconds * sum(preparation),
        "packing_ms": milliseconds * sum(packing),
        "scoring_and_selection_ms": milliseconds * sum(scoring + selection),
        "percent_outside": percent,
        **under((percent, _TARGET_PERCENT, "%")),
    }


@contextmanager
def _timing(owner: object, *methods: str) -> Iterator[list[float]]:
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
