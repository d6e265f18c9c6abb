"""Everything that is timed side by side, behind one call."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from kse_edge import Extractor
from kse_edge.runtime.tokens.request import Unit
from kse_edge.runtime.tokens.windows import Window
from speed.bench import Bench, our_name
from speed.peers import LABELS, peer_module

Kind = Literal["ours", "peer", "no model"]


@dataclass(frozen=True)
class Job:
    text: str
    unit: Unit
    windows: list[Window]  # peers are handed these, so splitting and tokenising cost them nothing


@dataclass(frozen=True)
class Contender:
    name: str
    kind: Kind
    run: Callable[[Job], Any]
    device: str = "cpu"
    int8: bool = False


def gather_contenders(bench: Bench, notes: list[str]) -> list[Contender]:
    """Ours on the CPU comes first. Whatever cannot run here gets a note."""
    if isinstance(bench.cuda, str):
        notes.append(bench.cuda)
    return [*map(_ours, bench.extractors), *_peers(bench, notes), *_graph_rankers(bench, notes)]


def _ours(extractor: Extractor) -> Contender:
    return Contender(
        our_name(extractor),
        "ours",
        lambda job: extractor.extract(job.text, unit=job.unit),
        extractor.provider,
        extractor.manifest.precision == "int8",
    )


def _peers(bench: Bench, notes: list[str]) -> list[Contender]:
    contenders = []
    prompt, threads = bench.cpu.manifest.template.decoder_prefix, bench.cpu.threads
    for name, folder in bench.peer_folders(notes).items():
        from kse_edge.export.quiet import quiet_libraries

        module = peer_module(name)
        with quiet_libraries():
            run = partial(_run_peer, module.Peer(folder, prompt, threads))
        contenders.append(Contender(LABELS[name], "peer", run, int8=name == "ctranslate2"))
        if name == "transformers" and not isinstance(bench.cuda, str):
            if module.has_cuda():
                run = partial(_run_peer, module.Peer(folder, prompt, threads, "cuda"))
                contenders.append(Contender("transformers (CUDA)", "peer", run, "cuda"))
            else:
                notes.append("Skipped transformers on CUDA: this build of torch cannot use it.")
    return contenders


def _run_peer(peer: Any, job: Job) -> Any:
    return peer.log_probs(job.windows)


def _graph_rankers(bench: Bench, notes: list[str]) -> list[Contender]:
    if not bench.corpus.is_chinese:
        notes.append("Skipped TextRank4ZH and sumy: they are set up for Chinese.")
        return []
    contenders = []
    for name, load in {"TextRank4ZH": _textrank4zh, "sumy TextRank": _sumy}.items():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # jieba's imports are deprecated
                contenders.append(Contender(name, "no model", load()))
        except ModuleNotFoundError as error:
            notes.append(f"Skipped {name}: it needs {error.name}.")
    return contenders


def _textrank4zh() -> Callable[[Job], Any]:
    from baselines.textrank4zh import TextRank4ZH

    ranker = TextRank4ZH()
    return lambda job: ranker.key_sentences(job.text)


def _sumy() -> Callable[[Job], Any]:
    from sumy.nlp.tokenizers import Tokenizer
    from sumy.parsers.plaintext import PlaintextParser
    from sumy.summarizers.text_rank import TextRankSummarizer

    tokenizer, summarise = Tokenizer("chinese"), TextRankSummarizer()
    return lambda job: summarise(PlaintextParser.from_string(job.text, tokenizer).document, 3)
