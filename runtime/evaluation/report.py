"""Write results as Markdown tables, which also read well in a terminal, or as JSON."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from kse_edge.runtime.evaluation.bootstrap import Estimate
from kse_edge.runtime.evaluation.comparison import verdict
from kse_edge.runtime.evaluation.measures import Measure
from kse_edge.runtime.evaluation.study import Result
from kse_edge.runtime.output.escaping import as_line

_TITLES = {
    Measure.ACCEPTANCE: "picks that a reader accepts",
    Measure.ANSWERS: "questions that the first pick answers",
    Measure.COVERAGE: "coverage and ROUGE",
    Measure.APPENDED: "headline appended to the candidates",
    Measure.INSERTED: "headline inserted into the text at random",
    Measure.FIRST: "headline put first in the text",
}
_HEADINGS = {
    "accuracy_minus_bm25": "accuracy - bm25",
    "coverage_minus_lead": "coverage - lead",
    "rouge_1": "ROUGE-1",
    "rouge_2": "ROUGE-2",
    "rouge_l": "ROUGE-L",
    "f1": "F1",
    "control_f1": "control F1",
    "own_above_control": "own above control",
}


def print_results(results: Iterable[Result], format_name: str) -> None:
    """Tables appear one by one, as they are measured."""
    if format_name == "json":
        print(as_json(results))
        return
    for result in results:
        print(as_table(result), flush=True)


def as_table(result: Result) -> str:
    title = f"{result.source or 'Mean over the sets'}: {_TITLES[result.measure]}"
    if result.measure == Measure.COVERAGE and result.budget:
        title += f" at {result.budget} units"
    counted = "questions" if result.measure == Measure.ANSWERS else "texts"
    title = as_line(f"{title} ({result.documents:,} {counted}, {result.skipped:,} skipped)")
    if not result.rankers:
        return f"{title}\n\nNothing to measure: it needs {_requirement(result.measure)}.\n"
    header = ["ranker", *(_HEADINGS.get(key, key) for key in next(iter(result.rankers.values())))]
    rows = [[name, *map(with_interval, each.values())] for name, each in result.rankers.items()]
    comparisons = (_comparison_table(result, name) for name in result.differences)
    return "\n".join([f"{title}\n", markdown_table(header, rows), *comparisons])


def as_json(results: Iterable[Result]) -> str:
    entries = [vars(result) for result in results]
    return json.dumps({"results": entries}, indent=2, default=_estimate_fields)


def with_interval(estimate: Estimate) -> str:
    # Adding zero turns -0.0 into 0.0.
    value, low, high = (round(each, 1) + 0.0 for each in (estimate.value, *estimate.interval))
    return f"{value:.1f} [{low:.1f}, {high:.1f}]"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[as_line(cell).replace("|", r"\|") for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in cells)


def _comparison_table(result: Result, name: str) -> str:
    header = ["figure", f"{name} - {next(iter(result.rankers))}", "verdict"]
    rows = [
        [_HEADINGS.get(key, key), with_interval(each), verdict(key, each, result.documents)]
        for key, each in result.differences[name].items()
    ]
    return markdown_table(header, rows)


def _requirement(measure: Measure) -> str:
    if measure == Measure.COVERAGE:
        return "summaries of two or more Han characters or Latin words"
    return "two different summaries, and a text of three clauses or more"


def _estimate_fields(estimate: Estimate) -> dict[str, Any]:
    low, high = estimate.interval
    return {"value": round(estimate.value, 3), "low": round(low, 3), "high": round(high, 3)}
