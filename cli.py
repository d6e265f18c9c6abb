"""The `kse-edge` command: parse, call the library, print."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from kse_edge import __version__
from kse_edge.runtime.options import Order, Provider, Unit
from kse_edge.runtime.output import console
from kse_edge.runtime.output.escaping import as_json, as_line

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kse-edge {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the key sentences of Chinese or English documents, offline."""


@app.command()
def extract(
    paths: list[str],
    top_k: Annotated[int, typer.Option("-k", "--top-k")] = 3,
    unit: Unit = "sentence",
    order: Order = "rank",
    model: str | None = None,
    provider: Provider = "cpu",
    threads: int | None = None,
    format_name: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
) -> None:
    """Print the key sentences of text files."""
    from kse_edge import Extractor

    texts = [sys.stdin.read() if path == "-" else Path(path).read_text("utf-8") for path in paths]
    results = Extractor.load(model, provider, threads).extract_many(
        texts, top_k, unit=unit, order=order
    )
    for path, sentences in zip(paths, results, strict=True):
        if format_name == "json":
            print(as_json({"source": path, "sentences": list(map(asdict, sentences))}))
        else:
            print(*(as_line(sentence.text) for sentence in sentences), sep="\n")


def main() -> None:
    console.prepare_streams()
    try:
        app(prog_name="kse-edge")
    except (ValueError, OSError, ImportError) as error:
        console.report(console.describe(error))
        sys.exit(1)
