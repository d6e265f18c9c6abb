"""TextRank4ZH, with its own splitter and its filters of stop words and parts of speech."""

import logging
from collections.abc import Sequence

import jieba
import networkx
from textrank4zh import TextRank4Sentence
from textrank4zh.util import sort_sentences

from kse_edge.runtime.evaluation.rankers import Ranker, best_first
from kse_edge.runtime.records.pairs import Pair

# TextRank4ZH calls this by the name that it had until networkx 3.
networkx.from_numpy_matrix = networkx.from_numpy_array
jieba.setLogLevel(logging.WARNING)


class TextRank4ZH(Ranker):
    def __init__(self) -> None:
        self._library = TextRank4Sentence()

    def key_sentences(self, text: str, top_k: int = 3) -> list[str]:
        """The library as its users call it: the one to time."""
        self._library.analyze(text, lower=True, source="all_filters")
        return [each.sentence for each in self._library.key_sentences[:top_k]]

    def rank(self, pair: Pair) -> list[str]:
        """The same ranking, without the two word lists that `analyze` makes and does not use."""
        sentences = self._library.seg.ss.segment(pair.text)
        return best_first(sentences, self.score(pair, sentences))

    def score(self, pair: Pair, candidates: Sequence[str]) -> list[float]:
        words = self._library.seg.ws.segment_sentences(
            candidates, lower=True, use_stop_words=True, use_speech_tags_filter=True
        )
        weights = {each.index: each.weight for each in sort_sentences(candidates, words)}
        return [weights[index] for index in range(len(candidates))]
