"""Build baselines by name. Each imports its own libraries only when it is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from kse_edge.runtime.compat import StrEnum
from kse_edge.runtime.evaluation.rankers import Ranker
from kse_edge.runtime.records.pairs import Pair

if TYPE_CHECKING:
    from .bert import Bert
    from .embedding import Embedder

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Baseline(StrEnum):
    TEXTRANK4ZH = "textrank4zh"
    SUMY = "sumy"
    LEXRANK = "lexrank"
    GUSUM = "gusum"
    EMBEDDING = "embedding"
    EMBEDDING_CONTRASTIVE = "embedding-contrastive"
    BERTSUM = "bertsum"


TRAINED = {Baseline.EMBEDDING_CONTRASTIVE, Baseline.BERTSUM}


@dataclass
class Builder:
    encoder: str
    training_pairs: Sequence[Pair]
    seed: int

    def build(self, baseline: Baseline) -> Ranker:
        match baseline:
            case Baseline.TEXTRANK4ZH:
                from .textrank4zh import TextRank4ZH

                return TextRank4ZH()
            case Baseline.SUMY | Baseline.LEXRANK:
                from .with_sumy import Sumy

                return Sumy("lexrank" if baseline == Baseline.LEXRANK else "textrank")
            case Baseline.GUSUM:
                from .gusum import Gusum

                return Gusum(self._untrained)
            case Baseline.EMBEDDING:
                from .embedding import EmbeddingSimilarity

                return EmbeddingSimilarity(self._untrained)
            case Baseline.EMBEDDING_CONTRASTIVE:
                from .embedding import Embedder, EmbeddingSimilarity, train_contrastively

                bert = train_contrastively(self._load(), self.training_pairs, self.seed)
                return EmbeddingSimilarity(Embedder(bert))
            case Baseline.BERTSUM:
                from .bertsum import train_bertsum

                return train_bertsum(self._load(), self.training_pairs, self.seed)

    @cached_property
    def _untrained(self) -> "Embedder":
        from .embedding import Embedder

        return Embedder(self._load())

    def _load(self) -> "Bert":
        from .bert import Bert

        return Bert(self.encoder)
