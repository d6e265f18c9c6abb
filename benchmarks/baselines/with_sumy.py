"""sumy's TextRank and LexRank, on the project's candidates."""

from collections.abc import Sequence
from typing import Literal

from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.tokenizers import Tokenizer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.summarizers.text_rank import TextRankSummarizer

from kse_edge.runtime.evaluation.rankers import Ranker
from kse_edge.runtime.records.pairs import Pair


class Sumy(Ranker):
    def __init__(self, method: Literal["textrank", "lexrank"]) -> None:
        self._tokenizer = Tokenizer("chinese")  # jieba, which also keeps English words whole
        self._summarizer = LexRankSummarizer() if method == "lexrank" else TextRankSummarizer()
        # The step that would pick sentences by their ratings hands the ratings back instead.
        self._summarizer._get_best_sentences = lambda sentences, _, ratings: [
            ratings[sentence] for sentence in sentences
        ]

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        sentences = [Sentence(candidate, self._tokenizer) for candidate in candidates]
        return self._summarizer(ObjectDocumentModel([Paragraph(sentences)]), len(sentences))
