"""`kse-edge train`. torch is imported inside the commands, so that the others start fast."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kse_edge.runtime.extras import requires_extra

train_app = typer.Typer(
    help="Train a checkpoint on (text, summary) pairs. Repeat a killed command to resume it.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Data = Annotated[
    list[str],
    typer.Argument(help="JSONL, CSV, TSV or LCSTS files. FILE:2 samples a file twice as often."),
]
Out = Annotated[Path, typer.Option(help="The new checkpoint folder.")]
Start = Annotated[
    str | None,
    typer.Option("--from", help="A folder, hub id or bundle. [default: the bundled model]"),
]
Epochs = Annotated[float, typer.Option(help="Passes over the weighted data.")]
Steps = Annotated[int | None, typer.Option(help="Train this many steps, whatever --epochs says.")]
BatchSize = Annotated[int, typer.Option(help="Pairs in a step.")]
LearningRate = Annotated[float, typer.Option(help="The peak learning rate.")]
HeldOut = Annotated[
    int | None, typer.Option(help="Texts kept for validation. [default: 5%, from 2 to 500]")
]
Seed = Annotated[int, typer.Option(help="Decides the order of the data and all other chance.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="auto prefers CUDA.")]
TextField = Annotated[str, typer.Option(help="The field or column of the text.")]
SummaryField = Annotated[str, typer.Option(help="The field or column of the summary.")]
Encoding = Annotated[str | None, typer.Option(help="The files' encoding, such as gb18030.")]


@train_app.command()
def rank(
    data: Data,
    out: Out,
    start: Start = None,
    train_embeddings: Annotated[
        bool, typer.Option("--train-embeddings", help="Train the token embeddings too.")
    ] = False,
    dropout: Annotated[
        float | None, typer.Option(help="[default: 0.1 on CUDA; 0 on CPU, where it is slow]")
    ] = None,
    epochs: Epochs = 3,
    steps: Steps = None,
    batch_size: BatchSize = 32,
    learning_rate: LearningRate = 3e-4,
    held_out: HeldOut = None,
    seed: Seed = 0,
    device: Device = "auto",
    text_field: TextField = "text",
    summary_field: SummaryField = "summary",
    encoding: Encoding = None,
) -> None:
    """Teach a T5 to rank sentences, from headlines or from copied key sentences."""
    with requires_extra("export", "Training"):
        from kse_edge.export.checkpoint import load_checkpoint
        from kse_edge.export.training.data import Dataset, read_sources
        from kse_edge.export.training.hardware import resolve_device
        from kse_edge.export.training.job import run_job
        from kse_edge.export.training.plan import Plan
        from kse_edge.export.training.rank.objective import RankObjective

    if dropout is None:
        dropout = 0.1 if resolve_device(device) == "cuda" else 0.0
    plan = Plan(learning_rate, batch_size, epochs, steps, dropout, seed, device)
    sources = read_sources(data, text_field, summary_field, encoding)
    dataset = Dataset.split(sources, lambda pair: pair.text, held_out)
    # The objective trains the mean log-probability, so the result must be scored by it.
    checkpoint = load_checkpoint(start, formula="log-probability", length_exponent=1.0)
    objective = RankObjective(checkpoint.model, checkpoint.preparer(), train_embeddings)
    options = {"objective": "rank", "train_embeddings": train_embeddings}
    run_job(objective, checkpoint, dataset, plan, out, options)
