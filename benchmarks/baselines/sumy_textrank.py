"""sumy's TextRank, on the project's candidates."""

from collections.abc import Sequence

from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.tokenizers import Tokenizer
from sumy.summarizers.text_rank import TextRankSummarizer

from kse_edge.runtime.evaluation.rankers import Ranker
from kse_edge.runtime.records.pairs import Pair


class SumyTextRank(Ranker):
    def __init__(self) -> None:
        self._tokenizer = Tokenizer("chinese")  # jieba, which also keeps English words whole
        self._summarizer = TextRankSummarizer()

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        sentences = [Sentence(candidate, self._tokenizer) for candidate in candidates]
        ratings = self._summarizer.rate_sentences(ObjectDocumentModel([Paragraph(sentences)]))
        return [ratings[sentence] for sentence in sentences]
