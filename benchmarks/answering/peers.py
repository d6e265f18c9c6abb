"""The neural peers, on torch in fp32. They choose among the sentences that kse-edge splits."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from baselines.bert import MAX_TOKENS, Bert
from baselines.embedding import Embedder
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from kse_edge.export.training.hardware import length_buckets
from kse_edge.runtime.evaluation.rankers import Answerer
from kse_edge.runtime.records.labelled import Range
from kse_edge.runtime.tokens.candidates import Candidates


class Peer(Answerer):
    @abstractmethod
    def score(self, query: str, sentences: list[str]) -> Tensor: ...

    @torch.inference_mode()
    def answer(self, text: str, queries: Sequence[str]) -> list[Range | None]:
        candidates = Candidates.of(text)
        if not candidates.spans:
            return [None] * len(queries)
        best = (self.score(query, candidates.texts).argmax() for query in queries)
        return [candidates.spans[index][:2] for index in best]


class BiEncoder(Peer):
    """The cosine of mean-pooled states. A text's vectors are kept until another text comes."""

    def __init__(self, folder: str) -> None:
        self._bert = Bert(folder)
        self._sentences: list[str] = []
        self._embed = Embedder(self._bert)

    def score(self, query: str, sentences: list[str]) -> Tensor:
        if sentences != self._sentences:
            self._sentences, self._embed = sentences, Embedder(self._bert)
        vectors = self._embed([query, *sentences])
        return vectors[1:] @ vectors[0]


class CrossEncoder(Peer):
    """Reads the question with each sentence."""

    def __init__(self, folder: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModelForSequenceClassification.from_pretrained(folder).eval()

    def score(self, query: str, sentences: list[str]) -> Tensor:
        count = len(sentences)
        pairs = self._tokenizer([query] * count, sentences, truncation=True, max_length=MAX_TOKENS)
        lengths = list(map(len, pairs.input_ids))
        scores = torch.empty(count)
        for bucket in length_buckets(range(count), lengths.__getitem__, self._model.device):
            batch = {name: [rows[index] for index in bucket] for name, rows in pairs.items()}
            padded = self._tokenizer.pad(batch, return_tensors="pt")
            scores[bucket] = self._model(**padded).logits[:, 0]
        return scores
