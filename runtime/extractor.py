"""The public interface: load a bundle, then extract or score."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import EllipsisType
from typing import Any, get_args

import numpy as np
from tokenizers import Tokenizer

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE, locate_bundle
from kse_edge.runtime.bundle.manifest import TOKENIZER_FILE, Manifest
from kse_edge.runtime.bundle.settings import Scoring, Settings
from kse_edge.runtime.checks import check_choice, check_collection, check_positive, check_query
from kse_edge.runtime.compat import Self, Unpack
from kse_edge.runtime.engine.cpus import usable_cores
from kse_edge.runtime.engine.layouts import open_model
from kse_edge.runtime.engine.read_ahead import read_ahead
from kse_edge.runtime.engine.sessions import Device
from kse_edge.runtime.options import Options, Provider
from kse_edge.runtime.ranking.budget import Budget, Order
from kse_edge.runtime.ranking.choosing import Chooser
from kse_edge.runtime.ranking.likelihoods import score_candidates
from kse_edge.runtime.ranking.passages import Pool
from kse_edge.runtime.ranking.results import KeySentence, Ranking
from kse_edge.runtime.ranking.tasks import Task, advance, start_inquiry, start_task
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.tokens.preparation import Preparer
from kse_edge.runtime.tokens.request import Request, Unit
from kse_edge.runtime.tokens.tokenizer import TextTokenizer

# A text, a file, or a document that was read from one.
Source = str | os.PathLike[str] | Document
# Called with the share of the model's work that is done. Raising from it stops the work.
Progress = Callable[[float], object]

# Encoder tokens in one step: enough to keep each core, or a GPU, busy to the end of it.
_STEP_TOKENS_PER_THREAD = 8_000
_GPU_STEP_TOKENS = 64_000


class Extractor:
    """Finds key sentences. Threads may share one, and it survives pickling and forking."""

    def __init__(self, folder: Path, manifest: Manifest, provider: Device, threads: int) -> None:
        self.folder, self.manifest = folder, manifest
        self.provider, self.threads = provider, threads
        self.model = open_model(folder, manifest, provider, threads)
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self.preparer = Preparer(
            TextTokenizer(tokenizer, manifest.template), manifest.template, manifest.settings
        )
        choosing = manifest.settings.choosing
        self.chooser = Chooser(choosing) if choosing else None

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        provider: Provider = "cpu",
        threads: int | None = None,
        **scoring: Unpack[Scoring],
    ) -> Self:
        """Open a bundle folder, a bundle's hub id or, by default, the bundled model.

        `provider="cuda"` raises OSError if CUDA cannot be used; `"auto"` then takes the CPU.
        `threads` defaults to the cores that the process may use. The keyword arguments override
        the bundle's scoring.
        """
        check_choice("provider", provider, get_args(Provider))
        threads = usable_cores() if threads is None else threads
        check_positive("threads", threads)
        folder = locate_bundle(model)
        manifest = Manifest.read(folder)
        for name in scoring:
            check_choice("A scoring option", name, tuple(Scoring.__annotations__))
        overrides: dict[str, Any] = {k: v for k, v in scoring.items() if v is not None}
        manifest = replace(manifest, settings=manifest.settings.overridden(**overrides))
        if provider != "auto":
            return cls(folder, manifest, provider, threads)
        from kse_edge.runtime.engine.cuda import CudaUnavailableError

        try:
            return cls(folder, manifest, "cuda", threads)
        except CudaUnavailableError:
            return cls(folder, manifest, "cpu", threads)

    def extract(
        self,
        text: Source,
        top_k: int | EllipsisType | None = ...,
        *,
        query: str | None = None,
        max_chars: int | None = None,
        ratio: float | None = None,
        min_score: float | None = None,
        per_section: int | None = None,
        unit: Unit = "sentence",
        order: Order = "rank",
        progress: Progress | None = None,
    ) -> list[KeySentence]:
        """The key sentences of `text`, or those that answer `query`, best first.

        At most `top_k` sentences, `max_chars` characters in all, a `ratio` of the document's
        sentences and `per_section` under each heading, and none that scores below `min_score`.
        With no limit given, three; with only `top_k=None`, every candidate.
        """
        options = Options(
            top_k=top_k,
            query=query,
            max_chars=max_chars,
            ratio=ratio,
            min_score=min_score,
            per_section=per_section,
            unit=unit,
            order=order,
        )
        task = self.start(options.request(_load(text)))
        self._finish([task], progress)
        return task.ranking().select(options)

    def extract_many(
        self, texts: Iterable[Source], top_k: int | EllipsisType | None = ..., **options: Any
    ) -> Iterator[list[KeySentence]]:
        """What `extract` gives for each text, lazily and in order, but faster than a loop."""
        check_collection("texts", texts)
        asked = Options(top_k=top_k, **options)
        requests = (asked.request(_load(text)) for text in texts)
        outcomes = self.try_rank_many(requests, may_block=not isinstance(texts, Sequence))
        return map(partial(_select_or_raise, asked), outcomes)

    def compress(
        self,
        query: str,
        passages: Iterable[Source],
        max_chars: int | None = None,
        *,
        top_k: int | EllipsisType | None = ...,
        ratio: float | None = None,
        min_score: float | None = None,
    ) -> list[list[KeySentence]]:
        """For each passage, its sentences that best answer `query`, in reading order.

        The limits are `extract`'s, and apply to all the passages together.
        """
        check_query(query)
        check_collection("passages", passages)
        budget = Budget(top_k=top_k, max_chars=max_chars, ratio=ratio, min_score=min_score)
        pool = Pool(list(map(_load, passages)))
        task = start_inquiry(self.preparer, pool.candidates, query)
        self._finish([task], None)
        return pool.share_out(task.ranking(), budget)

    def score(self, text: Source, candidates: Iterable[str]) -> Floats:
        """The length-normalised likelihood of any strings: the best over the text's windows."""
        check_collection("candidates", candidates)
        windows = self.preparer.pair(_load(text), list(candidates))
        best = np.full(len(windows[0].candidates), -np.inf, np.float32)
        for window in windows if best.size else ():
            [log_probs] = self.model.log_probs([window])
            scores = score_candidates(log_probs, window.candidates, self.manifest.settings)
            np.maximum(best, scores, out=best)
        return best

    def try_rank_many(
        self, requests: Iterable[Request], may_block: bool = False, progress: Progress | None = None
    ) -> Iterator[Ranking | Exception]:
        """Score each request once, for any selections. A refused one yields its error instead.

        `progress` follows each group of requests that is scored together.
        """
        for group in read_ahead(map(self._try_start, requests), _size, may_block):
            self._finish([each for each in group if isinstance(each, Task)], progress)
            yield from (each.ranking() if isinstance(each, Task) else each for each in group)

    def start(self, request: Request) -> Task:
        """Split and tokenise a request, for `step` to score."""
        return start_task(self.preparer, self.chooser, request)

    def step(self, tasks: Sequence[Task], tokens: int | None = None) -> None:
        """Score about `tokens` of the tasks' waiting windows, in order and as one batch."""
        if tokens is None:
            on_cpu = self.provider == "cpu"
            tokens = _STEP_TOKENS_PER_THREAD * self.threads if on_cpu else _GPU_STEP_TOKENS
        advance(self.model, tasks, tokens)

    def __reduce__(self) -> tuple[Any, ...]:
        # Another machine keeps the bundled model at another path.
        folder = None if self.folder == DEFAULT_BUNDLE else self.folder
        return _reopen, (type(self), folder, self.manifest.settings, self.provider, self.threads)

    def _try_start(self, request: Request) -> Task | Exception:
        try:
            return self.start(request)
        except (TypeError, ValueError) as error:
            return error

    def _finish(self, tasks: Sequence[Task], progress: Progress | None) -> None:
        total = sum(len(task.windows) for task in tasks)
        while not all(task.is_done for task in tasks):
            self.step(tasks)
            if progress:
                progress(sum(len(task.log_probs) for task in tasks) / total)


def _reopen(
    kind: type[Extractor], model: Path | None, settings: Settings, provider: Device, threads: int
) -> Extractor:
    folder = locate_bundle(model)
    return kind(folder, replace(Manifest.read(folder), settings=settings), provider, threads)


def _load(source: Source) -> str | Document:
    if not isinstance(source, os.PathLike):
        return source
    from kse_edge.runtime.documents import load_document

    return load_document(source)


def _size(started: Task | Exception) -> int:
    return started.chars if isinstance(started, Task) else 0


def _select_or_raise(options: Options, outcome: Ranking | Exception) -> list[KeySentence]:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome.select(options)
