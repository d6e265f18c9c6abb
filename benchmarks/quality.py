"""Compare bundles with other methods on your pairs, in Markdown tables.

    python benchmarks/quality.py news.jsonl rulings.jsonl --budget 50 --budget 150

The methods and the measures are in docs/evaluation.md.
"""

import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from baselines.choices import DEFAULT_ENCODER, TRAINED, Baseline, Builder

from kse_edge.runtime.evaluation import commands as shared
from kse_edge.runtime.evaluation.measures import DEFAULT_BUDGET, Measure
from kse_edge.runtime.evaluation.rankers import Ranker, load_models
from kse_edge.runtime.evaluation.report import markdown_table, print_results, with_interval
from kse_edge.runtime.evaluation.study import Result, read_sets, run_study
from kse_edge.runtime.output import console
from kse_edge.runtime.records import MIN_HUMAN_SCORE
from kse_edge.runtime.records.pairs import read_pairs

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def main(
    paths: shared.PairFiles,
    budgets: shared.Budgets = None,
    measures: shared.Measures = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help="A bundle, or 'default'. Repeatable. [default: default]"),
    ] = None,
    formula: shared.FormulaOverride = None,
    baselines: Annotated[
        list[Baseline] | None, typer.Option("--baseline", help="Another method. Repeatable.")
    ] = None,
    encoder: Annotated[str, typer.Option(help="The neural baselines' BERT.")] = DEFAULT_ENCODER,
    train: Annotated[Path | None, typer.Option(help="Pairs for the trained baselines.")] = None,
    train_limit: Annotated[int | None, typer.Option(min=1, help="Use only so many.")] = None,
    threads: shared.Threads = None,
    text_field: shared.TextField = "text",
    summary_field: shared.SummaryField = "summary",
    min_score: shared.MinScore = MIN_HUMAN_SCORE,
    encoding: shared.Encoding = None,
    limit: shared.Limit = None,
    seed: shared.Seed = 0,
    format_name: shared.Format = "table",
) -> None:
    """Compare bundles with other methods, beside lead, random and oracle."""
    baselines = list(dict.fromkeys(baselines or []))
    if not train and (untrained := TRAINED.intersection(baselines)):
        raise ValueError(f"{min(untrained)} must be trained. Give it pairs with --train.")
    reading: dict[str, Any] = {
        "text_field": text_field,
        "summary_field": summary_field,
        "min_score": min_score,
        "encoding": encoding,
    }
    sets = read_sets(paths, budgets or [DEFAULT_BUDGET], limit, **reading)
    rankers: dict[str, Ranker] = {**load_models(models or [None], threads=threads, formula=formula)}
    training_pairs = list(islice(read_pairs(train, **reading), train_limit)) if train else []
    builder = Builder(encoder, training_pairs, seed)
    rankers |= {str(baseline): builder.build(baseline) for baseline in baselines}

    results = list(run_study(sets, rankers, measures or list(Measure), seed))
    print_results(results, format_name)
    coverage = [each for each in results if each.measure == Measure.COVERAGE and each.rankers]
    if format_name == "table" and len(coverage) > 1:
        print(f"Coverage by set\n\n{by_set(coverage, 'coverage')}")
        print(f"Coverage minus the lead's, by set\n\n{by_set(coverage, 'coverage_minus_lead')}")


def by_set(results: Sequence[Result], figure: str) -> str:
    rows = [
        [
            Path(result.source).stem if result.source else "mean",
            str(result.budget or ""),
            f"{result.documents:,}",
            *(with_interval(figures[figure]) for figures in result.rankers.values()),
        ]
        for result in results
    ]
    return markdown_table(["set", "budget", "texts", *results[0].rankers], rows)


if __name__ == "__main__":
    console.prepare_streams()
    try:
        app()
    except (ValueError, OSError, ImportError) as error:
        console.report(console.describe(error))
        sys.exit(1)
