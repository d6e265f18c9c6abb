"""The `evaluate` command, and the options that the quality benchmark shares with it."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from kse_edge.runtime.bundle.settings import Formula
from kse_edge.runtime.evaluation.measures import DEFAULT_BUDGET, Measure
from kse_edge.runtime.options import Provider
from kse_edge.runtime.records import MIN_HUMAN_SCORE

PairFiles = Annotated[
    list[Path], Argument(metavar="FILE...", help="Labelled documents, or (text, summary) pairs.")
]
Budgets = Annotated[
    list[int] | None,
    Option(
        "--budget",
        min=1,
        help="Han characters or Latin words to select. Give it once, or once for each file. "
        f"[default: {DEFAULT_BUDGET}]",
    ),
]
Measures = Annotated[
    list[Measure] | None,
    Option(
        "--measure",
        help="The last three are the paper's protocol, with the headline in that place. "
        "Repeatable. [default: all that the files have labels for]",
    ),
]
TextField = Annotated[str, Option(help="The field or column of the text.")]
SummaryField = Annotated[str, Option(help="The field or column of the summary.")]
MinScore = Annotated[int, Option(min=1, max=5, help="The lowest human score to keep, in LCSTS.")]
Encoding = Annotated[str | None, Option(help="The files' encoding. [default: detected]")]
Limit = Annotated[int | None, Option(min=1, help="Read only so many pairs of each file.")]
Seed = Annotated[int, Option(min=0, help="Seeds every random choice.")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads. [default: all usable cores]")]
FormulaOverride = Annotated[
    Formula | None,
    Option(help="'probability' is the paper's equation 4. [default: the bundle's]"),
]
Format = Annotated[Literal["table", "json"], Option("--format", help="How to print the results.")]


def evaluate(
    paths: PairFiles,
    budgets: Budgets = None,
    measures: Measures = None,
    names: Annotated[
        list[str] | None,
        Option(
            "--model",
            help="A bundle's folder or hub id, or 'default' for the bundled model. Repeat it to "
            "compare each later model with the first. [default: the bundled model]",
        ),
    ] = None,
    formula: FormulaOverride = None,
    length_exponent: Annotated[
        float | None, Option(help="The power of length in the score. [default: the bundle's]")
    ] = None,
    provider: Annotated[Provider, Option(help="Where the model runs.")] = "cpu",
    threads: Threads = None,
    text_field: TextField = "text",
    summary_field: SummaryField = "summary",
    min_score: MinScore = MIN_HUMAN_SCORE,
    encoding: Encoding = None,
    limit: Limit = None,
    seed: Seed = 0,
    format_name: Format = "table",
) -> None:
    """Measure a model on your labelled documents, questions or pairs, beside simple methods."""
    from kse_edge.runtime.evaluation.comparison import with_differences
    from kse_edge.runtime.evaluation.rankers import load_models
    from kse_edge.runtime.evaluation.report import print_results
    from kse_edge.runtime.evaluation.study import read_sets, run_study

    sets = read_sets(
        paths,
        budgets or [DEFAULT_BUDGET],
        limit,
        text_field=text_field,
        summary_field=summary_field,
        min_score=min_score,
        encoding=encoding,
    )
    loaded = load_models(
        names or [None],
        provider=provider,
        threads=threads,
        formula=formula,
        length_exponent=length_exponent,
    )
    results = run_study(sets, loaded, measures or list(Measure), seed)
    print_results((with_differences(each, list(loaded)) for each in results), format_name)
