"""Join the samples, the packed pass and the loss."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import partial
from itertools import chain
from random import Random
from statistics import fmean
from typing import Any, TypeVar

import torch
from torch import Tensor

from kse_edge.export.packed.t5 import T5_FAMILY
from kse_edge.export.training.hardware import length_buckets
from kse_edge.export.training.loop import Metrics
from kse_edge.export.training.packed_t5 import token_log_probs
from kse_edge.export.training.rank.graded import graded_loss, graded_sample
from kse_edge.export.training.rank.lessons import Asked, Lesson, Passage, skipping_unreadable
from kse_edge.export.training.rank.loss import rehearsal_loss, window_loss
from kse_edge.export.training.rank.questions import (
    QuestionSample,
    answer_logits,
    question_loss,
    question_sample,
)
from kse_edge.export.training.rank.samples import Sample, Sampler
from kse_edge.export.training.validation import MEAN_LOSS
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.tokens.preparation import Preparer

Kind = TypeVar("Kind")


class RankObjective:
    """With `rehearse`, headline pairs do not teach: they hold the starting model's scores."""

    def __init__(
        self, model: Any, preparer: Preparer, train_embeddings: bool = False, rehearse: bool = False
    ) -> None:
        if model.config.model_type not in T5_FAMILY:
            raise ValueError(f"Ranking trains T5 and mT5 models, not {model.config.model_type}.")
        self.model = model
        self._start = deepcopy(model).eval().requires_grad_(False) if rehearse else None
        self._prompt = preparer.template.decoder_prefix
        self._preparer = preparer
        self._sampler = Sampler(preparer)
        for name, parameter in model.named_parameters():
            parameter.requires_grad_("relative_attention_bias" not in name)
        # On little data, training these only pushes down every token that the data lacks.
        for table in (model.get_input_embeddings(), model.lm_head):
            table.requires_grad_(train_embeddings)

    def losses(self, lessons: Sequence[Lesson], rng: Random) -> Iterator[Tensor]:
        samples = self._sampler.samples(_of(Pair, lessons), rng, augment=True)
        rehearsed = [each for each in samples if self._rehearses(each)]
        taught = [each for each in samples if not self._rehearses(each)]
        passages = _exercises(partial(graded_sample, self._preparer, rng), _of(Passage, lessons))
        questions = _exercises(partial(question_sample, self._preparer, rng), _of(Asked, lessons))
        count = len(samples) + len(passages) + len(questions)
        kinds: list[tuple[Sequence[Any], Callable[[Tensor, Any], Tensor]]] = [
            (taught, window_loss),
            (passages, graded_loss),
            (questions, question_loss),
        ]
        for exercises, loss in kinds:
            for scored in self._score(self.model, exercises):
                yield torch.stack([loss(*each) for each in scored]).sum() / count
        if self._start:
            earlier = self._score(self._start.to(self.model.device), rehearsed)
            for before, now in zip(earlier, self._score(self.model, rehearsed), strict=True):
                losses = [
                    rehearsal_loss(scores, earlier_scores, sample)
                    for (earlier_scores, _), (scores, sample) in zip(before, now, strict=True)
                ]
                yield torch.stack(losses).sum() / count

    def validate(self, lessons: Sequence[Lesson]) -> Metrics:
        """A pair is judged on its first window, as it stands."""
        rng = Random(0)
        samples = self._sampler.samples(_of(Pair, lessons), rng, augment=False)
        passages = _exercises(partial(graded_sample, self._preparer, rng), _of(Passage, lessons))
        questions = _exercises(partial(question_sample, self._preparer, rng), _of(Asked, lessons))
        # A rehearsed pair's labels are not taught, so they say nothing of a gain.
        taught = [each for each in samples if not self._rehearses(each)]
        if taught or passages or questions:
            samples = taught
        metrics = {
            **self._measure(samples, {"loss": window_loss, "first choice's relevance": _relevance}),
            **self._measure(passages, {"graded loss": graded_loss}),
            **self._measure(questions, {"question loss": question_loss, "answered": _answered}),
        }
        if not metrics:
            raise ValueError("The model can read none of the held-out texts. Check --from.")
        counts = {
            "loss": len(samples),
            "graded loss": len(passages),
            "question loss": len(questions),
        }
        losses = [metrics[name] for name, count in counts.items() for _ in range(count)]
        if sum(map(bool, counts.values())) > 1:
            metrics[MEAN_LOSS] = fmean(losses)
        return metrics

    def _rehearses(self, sample: Sample) -> bool:
        return self._start is not None and sample.has_headline

    def _measure(
        self, exercises: Sequence[Any], measures: Mapping[str, Callable[[Tensor, Any], Any]]
    ) -> Metrics:
        scored = list(chain.from_iterable(self._score(self.model, exercises)))
        return {
            name: fmean(float(measure(*each)) for each in scored)
            for name, measure in measures.items()
            if scored
        }

    def _score(self, model: Any, exercises: Sequence[Any]) -> Iterator[list[tuple[Tensor, Any]]]:
        """Bucket by bucket, each exercise with the mean log-probabilities of its candidates."""
        device = model.device
        for bucket in length_buckets(exercises, _padded_tokens, device):
            windows = [window for each in bucket for window in each.windows]
            log_probs = token_log_probs(model, self._prompt, windows)
            lengths = [len(tokens) for window in windows for tokens in window.candidates]
            means = torch.segment_reduce(
                log_probs, "mean", lengths=torch.tensor(lengths, device=device)
            )
            counts = [sum(len(window.candidates) for window in each.windows) for each in bucket]
            yield list(zip(means.split(counts), bucket, strict=True))


def _of(kind: type[Kind], lessons: Sequence[Lesson]) -> list[Kind]:
    return [each for each in lessons if isinstance(each, kind)]


def _exercises(make: Callable[[Any], Kind | None], lessons: Sequence[Any]) -> list[Kind]:
    return [each for each in skipping_unreadable(make, lessons) if each is not None]


def _padded_tokens(exercise: Any) -> int:
    return len(exercise.windows) * max(len(window.tokens) for window in exercise.windows)


def _relevance(scores: Tensor, sample: Sample) -> float:
    relevance = sample.sentence_relevance
    return relevance[int(scores[: len(relevance)].argmax())]


def _answered(scores: Tensor, sample: QuestionSample) -> bool:
    return sample.answers[int(answer_logits(scores, sample).argmax())]
