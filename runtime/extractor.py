"""The public interface: load a bundle, then extract or score."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from types import EllipsisType
from typing import Any, Self, Unpack, get_args

import numpy as np
from tokenizers import Tokenizer

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE, locate_bundle
from kse_edge.runtime.bundle.manifest import TOKENIZER_FILE, Manifest
from kse_edge.runtime.bundle.settings import Scoring, Settings
from kse_edge.runtime.engine.cpus import usable_cores
from kse_edge.runtime.engine.layouts import open_model
from kse_edge.runtime.engine.read_ahead import read_ahead
from kse_edge.runtime.engine.sessions import Device
from kse_edge.runtime.options import Options, Order, Provider, Unit, check_choice, check_positive
from kse_edge.runtime.ranking.likelihoods import score_candidates
from kse_edge.runtime.ranking.priors import apply_priors, measure_centralities
from kse_edge.runtime.ranking.selection import select
from kse_edge.runtime.tokens.preparation import Document, Preparer
from kse_edge.runtime.tokens.tokenizer import TextTokenizer
from kse_edge.runtime.tokens.windows import Window


@dataclass(frozen=True, slots=True)
class KeySentence:
    """`text` is `document[start:end]`; `rank` is the order of selection, from 1."""

    text: str
    start: int
    end: int
    score: float
    rank: int


# A scored text: it selects by the options' budgets and order, without running the model again.
Ranking = Callable[[Options], list[KeySentence]]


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
        manifest = replace(manifest, settings=replace(manifest.settings, **overrides))
        if provider != "auto":
            return cls(folder, manifest, provider, threads)
        from kse_edge.runtime.engine.cuda import CudaUnavailableError

        try:
            return cls(folder, manifest, "cuda", threads)
        except CudaUnavailableError:
            return cls(folder, manifest, "cpu", threads)

    def extract(
        self,
        text: str,
        top_k: int | EllipsisType | None = ...,
        *,
        max_chars: int | None = None,
        ratio: float | None = None,
        unit: Unit = "sentence",
        order: Order = "rank",
    ) -> list[KeySentence]:
        """The key sentences of `text`, best first unless `order="document"`.

        At most `top_k` sentences, `max_chars` characters in all, and a `ratio` of the document's
        sentences. With no budget given, three; with only `top_k=None`, every candidate.
        """
        options = Options(top_k, max_chars, ratio, unit, order)
        document = self.preparer.prepare(text, unit)
        return self._choose(document, self._score_windows(document.windows), options)

    def extract_many(
        self,
        texts: Iterable[str],
        top_k: int | EllipsisType | None = ...,
        *,
        max_chars: int | None = None,
        ratio: float | None = None,
        unit: Unit = "sentence",
        order: Order = "rank",
    ) -> Iterator[list[KeySentence]]:
        """What `extract` gives for each text, lazily and in order, but faster than a loop."""
        _check_collection("texts", texts)
        options = Options(top_k, max_chars, ratio, unit, order)
        return map(partial(_select_or_raise, options), self.try_rank_many(texts, unit))

    def try_rank_many(self, texts: Iterable[str], unit: Unit) -> Iterator[Ranking | Exception]:
        """Score each text once, for any selections. A refused text yields its error instead."""
        prepared = (self._try_prepare(text, unit) for text in texts)
        for group in read_ahead(prepared, _size, may_block=not isinstance(texts, Sequence)):
            documents = [each for each in group if isinstance(each, Document)]
            scores = iter(self._score_windows([w for each in documents for w in each.windows]))
            for each in group:
                if isinstance(each, Document):
                    yield partial(self._choose, each, list(islice(scores, len(each.windows))))
                else:
                    yield each

    def score(self, text: str, candidates: Iterable[str]) -> Floats:
        """The length-normalised score of any strings, without priors: the best over windows."""
        _check_collection("candidates", candidates)
        windows = self.preparer.pair(text, list(candidates))
        best = np.full(len(windows[0].candidates), -np.inf, np.float32)
        if best.size:
            for window in windows:
                np.maximum(best, self._score_windows([window])[0], out=best)
        return best

    def __reduce__(self) -> tuple[Any, ...]:
        # Another machine keeps the bundled model at another path.
        folder = None if self.folder == DEFAULT_BUNDLE else self.folder
        return _reopen, (type(self), folder, self.manifest.settings, self.provider, self.threads)

    def _try_prepare(self, text: str, unit: Unit) -> Document | Exception:
        try:
            return self.preparer.prepare(text, unit)
        except (TypeError, ValueError) as error:
            return error

    def _score_windows(self, windows: Sequence[Window]) -> list[Floats]:
        return [
            score_candidates(log_probs, window.candidates, self.manifest.settings)
            for window, log_probs in zip(windows, self.model.log_probs(windows), strict=True)
        ]

    def _choose(
        self, document: Document, window_scores: Iterable[Floats], options: Options
    ) -> list[KeySentence]:
        likelihoods = [score for scores in window_scores for score in scores.tolist()]
        settings = self.manifest.settings
        centralities = measure_centralities(document.tokens)
        scores = apply_priors(likelihoods, document.tokens, centralities, settings)
        choices = select(document, scores, options, settings.novelty_weight)
        chosen = []
        for rank, (index, score) in enumerate(choices, start=1):
            start, end, _ = document.spans[index]
            chosen.append(KeySentence(document.text[start:end], start, end, score, rank))
        if options.order == "document":
            chosen.sort(key=lambda sentence: sentence.start)
        return chosen


def _reopen(
    kind: type[Extractor], model: Path | None, settings: Settings, provider: Device, threads: int
) -> Extractor:
    folder = locate_bundle(model)
    return kind(folder, replace(Manifest.read(folder), settings=settings), provider, threads)


def _size(prepared: Document | Exception) -> int:
    return len(prepared.text) if isinstance(prepared, Document) else 0


def _select_or_raise(options: Options, outcome: Ranking | Exception) -> list[KeySentence]:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome(options)


def _check_collection(name: str, value: object) -> None:
    if isinstance(value, str | bytes):
        raise TypeError(f"{name} must be a collection of strings, not one string.")
