"""The `kse-edge` command: parse, call the library, print. Commands import what they need."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from kse_edge import __version__
from kse_edge.export.commands import export, restore
from kse_edge.export.fitting.commands import fit
from kse_edge.export.training.commands import train_app
from kse_edge.runtime.evaluation.commands import evaluate
from kse_edge.runtime.extras import requires_extra
from kse_edge.runtime.options import Options, Provider
from kse_edge.runtime.output import console
from kse_edge.runtime.output.escaping import as_text
from kse_edge.runtime.ranking.budget import Order
from kse_edge.runtime.tokens.request import Unit

ModelOption = Annotated[
    str | None,
    Option(metavar="BUNDLE", help="A bundle's folder or hub id.  [default: the bundled model]"),
]
ProviderOption = Annotated[
    Provider, Option(help="Where the model runs; auto takes CUDA if it works.")
]
ThreadsOption = Annotated[
    int | None, Option(metavar="N", help="CPU threads.  [default: the usable cores]")
]


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = as_text(error.message)  # a usage error can quote a file's name
            raise


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kse-edge {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the key sentences of Chinese or English documents, offline.

    Start with: kse-edge extract article.txt
    """


@app.command()
def extract(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH", help="Files and folders; - or nothing for standard input."),
    ] = None,
    query: Annotated[
        str | None,
        Option("-q", "--query", metavar="QUESTION", help="Find the sentences that answer this."),
    ] = None,
    query_field: Annotated[
        str | None, Option(metavar="NAME", help="The field or column with each record's question.")
    ] = None,
    top_k: Annotated[
        int | None,
        Option("-k", "--top-k", metavar="N", help="At most N sentences.  [default: 3]"),
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Every sentence, repeats and headings included.")
    ] = False,
    max_chars: Annotated[
        int | None, Option(metavar="N", help="At most N characters in all; lifts the default -k.")
    ] = None,
    ratio: Annotated[
        float | None,
        Option(metavar="R", help="This share of the sentences, as in 0.2; lifts the default -k."),
    ] = None,
    min_score: Annotated[
        float | None,
        Option(metavar="P", help="None that scores lower, as in 0.5; lifts the default -k."),
    ] = None,
    per_section: Annotated[
        int | None, Option(metavar="N", help="At most N under each heading; lifts the default -k.")
    ] = None,
    unit: Annotated[Unit, Option(help="What to rank.")] = "sentence",
    order: Annotated[Order, Option(help="Best first, or as in the document.")] = "rank",
    format_name: Annotated[
        Literal["text", "json", "jsonl", "html"] | None,
        Option("--format", help="[default: by --output's suffix; jsonl for records; else text]"),
    ] = None,
    output_name: Annotated[
        str | None,
        Option("-o", "--output", metavar="FILE", help="Write to a new file; run again to resume."),
    ] = None,
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="The field or column with each record's text.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as gb18030.  [default: detected]")
    ] = None,
    model: ModelOption = None,
    provider: ProviderOption = "cpu",
    threads: ThreadsOption = None,
) -> None:
    """Print the key sentences of documents or corpora.

    Reads text, Markdown, HTML, DOCX, PDF, PPTX, EPUB, e-mail and subtitle files, folders of them,
    and records in JSONL, JSON, CSV, TSV or XLSX.
    A document that fails is reported and the rest go on; the exit status is then 3.

    \b
    Examples:
      kse-edge extract article.txt
      kse-edge extract manual.pdf --query "How long is the warranty?"
      kse-edge extract report.pdf --ratio 0.1 -o report.html
      kse-edge extract news.jsonl --text-field body -o keys.jsonl
    """
    from kse_edge.runtime.corpus.inputs import find_inputs

    options = Options(
        top_k=... if top_k is None and not everything else top_k,
        max_chars=max_chars,
        ratio=ratio,
        min_score=min_score,
        per_section=per_section,
        order=order,
        unit=unit,
        query=query and console.as_typed(query),
    )
    if everything and not options.wants_all:
        raise ValueError("--all cannot be combined with -k or another limit.")
    if query is not None and query_field is not None:
        raise ValueError("Give either --query or --query-field, not both.")
    output = None if output_name is None or output_name == "-" else Path(output_name)
    inputs = find_inputs(
        paths or [], output, text_field=text_field, query_field=query_field, encoding=encoding
    )

    from kse_edge.runtime.corpus.run import extract_corpus
    from kse_edge.runtime.extractor import Extractor
    from kse_edge.runtime.output.formats import choose_format

    form = choose_format(format_name, output, inputs.name, inputs.is_corpus, inputs.any_records)
    extractor = Extractor.load(model, provider, threads)
    with console.exit_on_closed_pipe():
        raise typer.Exit(extract_corpus(extractor, inputs, options, form, output))


@app.command()
def serve(
    host: Annotated[
        str, Option(metavar="ADDRESS", help="There is no authentication: keep it private.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Also answer to this host name, as behind a proxy."),
    ] = None,
    model: ModelOption = None,
    provider: ProviderOption = "cpu",
    threads: ThreadsOption = None,
) -> None:
    """Serve POST /v1/extract, and a page to try it on."""
    with requires_extra("serve", "The server"):
        from kse_edge.runtime.server.run import run_server
    from kse_edge.runtime.extractor import Extractor

    run_server(Extractor.load(model, provider, threads), host, port, allow_host or [])


app.command()(evaluate)
app.command()(fit)
app.command()(export)
app.command()(restore)
app.add_typer(train_app, name="train")


def main() -> None:
    console.prepare_streams()
    try:
        app(prog_name="kse-edge")
    except (ValueError, OSError, ImportError) as error:
        console.report(console.describe(error))
        console.abandon_unwritable_stdout()
        sys.exit(1)
