"""The `export` and `restore` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kse_edge.runtime.bundle.manifest import Layout, Precision
from kse_edge.runtime.bundle.settings import Formula
from kse_edge.runtime.extras import requires_extra


def _setting(description: str) -> Any:
    return typer.Option(help=description, rich_help_panel="Prompts and scoring")


def export(
    checkpoint: Annotated[
        str, typer.Argument(help="A transformers folder, a hub id, or a folder that optimum wrote.")
    ],
    out: Annotated[Path, typer.Argument(help="A new or empty folder for the bundle.")],
    layout: Annotated[
        Layout | None, typer.Option(help="By default packed for T5 and mT5, else standard.")
    ] = None,
    precision: Annotated[
        Precision | None, typer.Option(help="By default int8 if it is accurate enough, else fp32.")
    ] = None,
    encoder_prompt: Annotated[
        str | None, _setting("Stands before the document, or around {text}. May hold {sentinel}.")
    ] = None,
    decoder_prompt: Annotated[
        str | None, _setting("Stands before each candidate. May hold {sentinel}.")
    ] = None,
    window_tokens: Annotated[int | None, _setting("Tokens that the encoder reads at once.")] = None,
    context_tokens: Annotated[
        int | None, _setting("Tokens of the document's opening that each later window repeats.")
    ] = None,
    candidate_tokens: Annotated[int | None, _setting("Tokens of a candidate to score.")] = None,
    formula: Annotated[
        Formula | None, _setting("Σ log p / n^α, or the paper's Σ p / log(n + 1).")
    ] = None,
    length_exponent: Annotated[float | None, _setting("The α of log-probability.")] = None,
    position_weight: Annotated[
        float | None, _setting("How much earlier sentences are favoured; 0 for not at all.")
    ] = None,
) -> None:
    """Turn a checkpoint into a bundle, and check it against transformers.

    Prompts and scoring come from the checkpoint's kse_edge.json, or else suit its tokenizer.
    """
    with requires_extra("export", "Exporting"):
        from kse_edge.export.bundling import export_bundle

    settings = {
        "encoder_prompt": encoder_prompt,
        "decoder_prompt": decoder_prompt,
        "window_tokens": window_tokens,
        "context_tokens": context_tokens,
        "candidate_tokens": candidate_tokens,
        "formula": formula,
        "length_exponent": length_exponent,
        "position_weight": position_weight,
    }
    overrides = {name: value for name, value in settings.items() if value is not None}
    exported = export_bundle(checkpoint, out, layout, precision, **overrides)
    if exported.int8_fault:
        typer.echo(f"int8 {exported.int8_fault}, so this is fp32.", err=True)
    agreement = (
        "not compared with transformers, as the graphs came without a checkpoint"
        if exported.difference is None
        else f"scores within {exported.difference:.2g} of transformers"
    )
    typer.echo(f"Wrote {out}: {exported.layout}, {exported.precision}, {agreement}.")
    if exported.precision == "int8":
        typer.echo(
            f"It ranks {exported.agreement:.1%} of pairs of candidates as transformers does."
        )


def restore(
    out: Annotated[Path, typer.Argument(help="A new or empty folder for the checkpoint.")],
    model: Annotated[
        str | None, typer.Option(help="A packed bundle's folder or hub id; by default the bundled.")
    ] = None,
) -> None:
    """Turn a packed bundle back into a transformers folder."""
    with requires_extra("export", "Restoring a checkpoint"):
        from kse_edge.export.bundling import restore_checkpoint

    restore_checkpoint(model, out)
    typer.echo(f"Wrote {out}.")
