"""Join the samples, the packed pass and the loss."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from random import Random
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from kse_edge.export.packed.t5 import T5_FAMILY
from kse_edge.export.training.hardware import length_buckets
from kse_edge.export.training.loop import Metrics
from kse_edge.export.training.packed_t5 import token_log_probs
from kse_edge.export.training.rank.loss import rehearsal_loss, window_loss
from kse_edge.export.training.rank.samples import Sample, Sampler
from kse_edge.runtime.pairs import Pair
from kse_edge.runtime.preparation import Preparer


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
        self._sampler = Sampler(preparer)
        for name, parameter in model.named_parameters():
            parameter.requires_grad_("relative_attention_bias" not in name)
        # On little data, training these only pushes down every token that the data lacks.
        for table in (model.get_input_embeddings(), model.lm_head):
            table.requires_grad_(train_embeddings)

    def losses(self, pairs: Sequence[Pair], rng: Random) -> Iterator[Tensor]:
        samples = self._sampler.samples(pairs, rng, augment=True)
        rehearsed = [each for each in samples if self._start and each.has_headline]
        taught = [each for each in samples if not (self._start and each.has_headline)]
        for scored in self._score(self.model, taught):
            yield torch.stack([window_loss(*each) for each in scored]).sum() / len(samples)
        if self._start:
            earlier = self._score(self._start.to(self.model.device), rehearsed)
            for before, now in zip(earlier, self._score(self.model, rehearsed), strict=True):
                losses = [
                    rehearsal_loss(scores, earlier_scores, sample)
                    for (earlier_scores, _), (scores, sample) in zip(before, now, strict=True)
                ]
                yield torch.stack(losses).sum() / len(samples)

    def validate(self, pairs: Sequence[Pair]) -> Metrics:
        """On each text's first window, as it stands."""
        samples = self._sampler.samples(pairs, Random(0), augment=False)
        if not samples:
            raise ValueError("The model can read none of the held-out texts. Check --from.")
        scored = [each for bucket in self._score(self.model, samples) for each in bucket]
        return {
            "loss": fmean(window_loss(*each).item() for each in scored),
            "first choice's relevance": fmean(_first_choice_relevance(*each) for each in scored),
        }

    def _score(
        self, model: Any, samples: Sequence[Sample]
    ) -> Iterator[list[tuple[Tensor, Sample]]]:
        """Bucket by bucket, each sample with its candidates' mean log-probabilities."""
        device = model.device
        for bucket in length_buckets(samples, lambda each: len(each.window.tokens), device):
            windows = [sample.window for sample in bucket]
            log_probs = token_log_probs(model, self._prompt, windows)
            lengths = [len(tokens) for window in windows for tokens in window.candidates]
            means = torch.segment_reduce(
                log_probs, "mean", lengths=torch.tensor(lengths, device=device)
            )
            scores = means.split([len(window.candidates) for window in windows])
            yield list(zip(scores, bucket, strict=True))


def _first_choice_relevance(scores: Tensor, sample: Sample) -> float:
    relevance = sample.sentence_relevance
    return relevance[int(scores[: len(relevance)].argmax())]
