"""Rank several passages as one document, and give each its own sentences back."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.results import KeySentence, Ranking, key_sentence
from kse_edge.runtime.splitting import Document, Sentence
from kse_edge.runtime.tokens.candidates import Candidates, check_text


class Pool:
    """Each passage is split by itself, so its sentences are those that `extract` would give."""

    def __init__(self, passages: Sequence[str | Document]) -> None:
        texts = [each.text if isinstance(each, Document) else each for each in passages]
        for index, text in enumerate(texts):
            check_text(text, f"Passage {index}")
        check_text(whole := "".join(texts), "The passages' text")
        self._passages = [Candidates.of(each) for each in passages]
        sentences: list[Sentence] = []
        parts = []
        offset = 0
        for passage in self._passages:
            parts.append(len(sentences))
            paragraphs = sentences[-1].paragraph + 1 if sentences else 0
            sentences += [
                Sentence(start + offset, end + offset, kind, paragraph + paragraphs)
                for start, end, kind, paragraph in passage.sentences
            ]
            offset += len(passage.document.text)
        self.candidates = replace(Candidates.among(Document(whole), sentences), parts=parts)

    def share_out(self, ranking: Ranking, budget: Budget) -> list[list[KeySentence]]:
        """Offsets count from each passage's start. Ranks count across all of them."""
        parts = self.candidates.parts
        shares: list[list[KeySentence]] = [[] for _ in parts]
        ranked = enumerate(ranking.choices(budget), start=1)
        for rank, (index, score) in sorted(ranked, key=lambda each: each[1].candidate):
            part = bisect_right(parts, index) - 1
            shares[part].append(
                key_sentence(self._passages[part], index - parts[part], score, rank)
            )
        return shares
