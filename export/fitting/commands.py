"""`kse-edge fit`."""

from pathlib import Path
from typing import Annotated

import typer

from kse_edge.export.training.commands import Encoding, SummaryField, TextField
from kse_edge.runtime.extras import requires_extra

_STEPS = {"choosing": "key sentences", "answering": "questions"}


def fit(
    data: Annotated[
        list[str],
        typer.Argument(
            help="Labelled documents or pairs that the model was not trained on. "
            "FILE:2 makes a file count double."
        ),
    ],
    out: Annotated[Path, typer.Option(help="A new or empty folder for the bundle.")],
    model: Annotated[
        str | None, typer.Option(help="A bundle's folder or hub id. [default: the bundled model]")
    ] = None,
    background: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Thousands of other documents, to learn the text features anew. "
            "FILE:0.1 takes a tenth. Repeatable.",
        ),
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="CPU threads.")] = None,
    text_field: TextField = "text",
    summary_field: SummaryField = "summary",
    encoding: Encoding = None,
) -> None:
    """Refit the step that turns a bundle's likelihoods into probabilities."""
    with requires_extra("export", "Fitting"):
        from kse_edge.export.fitting.job import fit_bundle
        from kse_edge.export.training.data import read_sources
    from kse_edge.runtime.extractor import Extractor
    from kse_edge.runtime.records.pairs import read_examples

    reading = (text_field, summary_field, encoding, read_examples)
    sources, others = read_sources(data, *reading), read_sources(background or [], *reading)
    steps = fit_bundle(Extractor.load(model, threads=threads), sources, others, out)
    typer.echo(f"Wrote {out}, fitted for {' and for '.join(_STEPS[name] for name in steps)}.")
