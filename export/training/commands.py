"""`kse-edge train`. torch is imported inside the commands, so that the others start fast."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kse_edge.export.training.plan import Device, Keep, Plan, Pool, Positives
from kse_edge.runtime.extras import requires_extra

train_app = typer.Typer(
    help="Train a checkpoint on your documents. Repeat a killed command to resume it.",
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
BatchSize = Annotated[int, typer.Option(help="Examples in a step.")]
LearningRate = Annotated[float, typer.Option(help="The peak learning rate.")]
HeldOut = Annotated[
    int | None, typer.Option(help="Texts kept for validation. [default: 5%, from 2 to 500]")
]
KeptWeights = Annotated[
    Keep, typer.Option(help="Save the weights with the lowest held-out loss, or the last step's.")
]
Seed = Annotated[int, typer.Option(help="Decides the order of the data and all other chance.")]
OnDevice = Annotated[Device, typer.Option(help="auto prefers CUDA.")]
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
    rehearse: Annotated[
        bool,
        typer.Option(
            "--rehearse",
            help="Learn from key sentences only; keep today's scores on headline pairs.",
        ),
    ] = False,
    dropout: Annotated[
        float | None, typer.Option(help="[default: 0.1 on CUDA; 0 on CPU, where it is slow]")
    ] = None,
    epochs: Epochs = 3,
    steps: Steps = None,
    batch_size: BatchSize = 32,
    learning_rate: LearningRate = 3e-4,
    held_out: HeldOut = None,
    keep: KeptWeights = "best",
    seed: Seed = 0,
    device: OnDevice = "auto",
    text_field: TextField = "text",
    summary_field: SummaryField = "summary",
    encoding: Encoding = None,
) -> None:
    """Teach a T5 to rank sentences, from graded sentences, questions or summaries."""
    with requires_extra("export", "Training"):
        from kse_edge.export.checkpoint import load_checkpoint
        from kse_edge.export.training.data import Dataset, read_sources
        from kse_edge.export.training.hardware import resolve_device
        from kse_edge.export.training.job import run_job
        from kse_edge.export.training.rank.lessons import as_lessons, kind_of
        from kse_edge.export.training.rank.objective import RankObjective
    from kse_edge.runtime.records.pairs import read_examples

    if dropout is None:
        dropout = 0.1 if resolve_device(device) == "cuda" else 0.0
    plan = Plan(learning_rate, batch_size, epochs, steps, dropout, seed, device)
    sources = read_sources(data, text_field, summary_field, encoding, read_examples)
    examples = Dataset.split(sources, lambda each: each.text, held_out, kind_of)
    # The objective trains the mean log-probability, so the result must be scored by it.
    checkpoint = load_checkpoint(start, formula="log-probability", length_exponent=1.0)
    dataset = as_lessons(examples, checkpoint.settings.window_tokens)
    objective = RankObjective(checkpoint.model, checkpoint.preparer(), train_embeddings, rehearse)
    options = {"objective": "rank", "train_embeddings": train_embeddings, "rehearse": rehearse}
    run_job(objective, checkpoint, dataset, plan, out, keep, options)


@train_app.command()
def contrastive(
    data: Data,
    out: Out,
    start: Start = None,
    positives: Annotated[
        Positives, typer.Option(help="The paper's positives, or one of its controls.")
    ] = "headline",
    pool: Annotated[Pool, typer.Option(help="What stands for a text.")] = "encoder-mean",
    epochs: Epochs = 1,
    steps: Steps = None,
    batch_size: BatchSize = 64,
    learning_rate: LearningRate = 1e-4,
    held_out: HeldOut = None,
    keep: KeptWeights = "last",
    seed: Seed = 0,
    device: OnDevice = "auto",
    text_field: TextField = "text",
    summary_field: SummaryField = "summary",
    encoding: Encoding = None,
) -> None:
    """Train the encoder alone, as the paper does. The decoder stays as it is."""
    with requires_extra("export", "Training"):
        from kse_edge.export.checkpoint import load_checkpoint
        from kse_edge.export.training.contrastive.encoder import Seq2SeqEncoder
        from kse_edge.export.training.contrastive.objective import ContrastiveObjective
        from kse_edge.export.training.contrastive.positives import PAPER_DROPOUT, usable_sources
        from kse_edge.export.training.data import Dataset, read_sources
        from kse_edge.export.training.job import run_job

    if batch_size < 2:
        raise ValueError("The batch size must be at least 2: a text's negatives are its batch.")
    plan = Plan(learning_rate, batch_size, epochs, steps, PAPER_DROPOUT[positives], seed, device)
    sources = usable_sources(read_sources(data, text_field, summary_field, encoding))
    dataset = Dataset.split(sources, lambda pair: pair.text, held_out)
    checkpoint = load_checkpoint(start)
    encoder = Seq2SeqEncoder(checkpoint.model, checkpoint.preparer(), pool)
    encoder.check_readable([pair.text for pair in dataset.held_out])
    options = {"objective": "contrastive", "positives": positives, "pool": pool}
    run_job(ContrastiveObjective(encoder, positives), checkpoint, dataset, plan, out, keep, options)


@train_app.command()
def pretrain(
    data: Data,
    out: Out,
    vocabulary: Annotated[int, typer.Option(help="The most tokens to learn.")] = 16_384,
    width: Annotated[int, typer.Option(help="A multiple of 64, with one head for each 64.")] = 384,
    encoder_layers: Annotated[int, typer.Option(help="The encoder's depth.")] = 6,
    decoder_layers: Annotated[int, typer.Option(help="The decoder's depth.")] = 3,
    epochs: Epochs = 1,
    steps: Steps = None,
    batch_size: BatchSize = 192,
    learning_rate: LearningRate = 3e-3,
    held_out: HeldOut = None,
    keep: KeptWeights = "best",
    seed: Seed = 0,
    device: OnDevice = "auto",
    text_field: TextField = "text",
    summary_field: SummaryField = "summary",
    encoding: Encoding = None,
) -> None:
    """Learn a tokenizer and a new T5, by span corruption and headline writing."""
    with requires_extra("export", "Training"):
        from kse_edge.export.staging import check_vacant
        from kse_edge.export.training.data import Dataset, read_sources
        from kse_edge.export.training.job import run_job
        from kse_edge.export.training.pretrain.model import Size, new_checkpoint
        from kse_edge.export.training.pretrain.objective import PretrainObjective
        from kse_edge.export.training.pretrain.tokenizer import learn_tokenizer

    check_vacant(out)
    size = Size(width, encoder_layers, decoder_layers)
    plan = Plan(learning_rate, batch_size, epochs, steps, 0.0, seed, device)
    sources = read_sources(data, text_field, summary_field, encoding)
    dataset = Dataset.split(sources, lambda pair: pair.text, held_out)
    texts = (text for pair in dataset.epoch(seed, 0) for text in pair)
    checkpoint = new_checkpoint(learn_tokenizer(texts, vocabulary), size, seed)
    options = {"objective": "pretrain", "vocabulary": vocabulary, **asdict(size)}
    run_job(PretrainObjective(checkpoint), checkpoint, dataset, plan, out, keep, options)


@train_app.command()
def shrink(
    data: Data,
    out: Out,
    width: Annotated[int, typer.Option(help="The neurons to keep in each feed-forward layer.")],
    start: Start = None,
    text_field: TextField = "text",
    summary_field: SummaryField = "summary",
    encoding: Encoding = None,
) -> None:
    """Make a T5 smaller and faster, keeping its scores on a few hundred of your examples."""
    with requires_extra("export", "Training"):
        from kse_edge.export.checkpoint import load_checkpoint
        from kse_edge.export.staging import staged_folder
        from kse_edge.export.training import shrink
        from kse_edge.export.training.data import Dataset, read_sources
        from kse_edge.export.training.rank.lessons import as_lessons
    from kse_edge.runtime.records.pairs import read_examples

    sources = read_sources(data, text_field, summary_field, encoding, read_examples)
    with staged_folder(out) as folder:
        checkpoint = load_checkpoint(start)
        lessons = as_lessons(Dataset(sources, []), checkpoint.settings.window_tokens)
        shrink.shrink(checkpoint, lessons.epoch(0, 0)[: shrink.MAX_EXAMPLES], width)
        checkpoint.save(folder)


@train_app.command()
def blend(
    tuned: Annotated[str, typer.Argument(help="A fine-tuned checkpoint.")],
    out: Out,
    start: Start = None,
    share: Annotated[float, typer.Option(help="The fine-tuned weights' share.")] = 0.7,
) -> None:
    """Average a fine-tuned checkpoint with its starting point, to forget less."""
    with requires_extra("export", "Training"):
        from kse_edge.export.training.blend import blend_checkpoints

    blend_checkpoints(tuned, start, share, out)
