"""Shrink retrieved passages before a RAG reranker, which would otherwise cut off their ends.

    python examples/shrink_passages.py examples/article.txt

Key sentences do not depend on the query, so they can be computed once, at indexing time. Give the
reranker the short passages, and the generator the originals of those that it ranks first.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from kse_edge import Extractor


def shrink(extractor: Extractor, passages: Sequence[str], max_chars: int = 200) -> list[str]:
    """Each passage within `max_chars`, line breaks aside, with its sentences in their order."""
    too_long = [passage for passage in passages if len(passage) > max_chars]
    selections = extractor.extract_many(too_long, max_chars=max_chars, order="document")
    short = {
        passage: "\n".join(sentence.text for sentence in sentences)
        for passage, sentences in zip(too_long, selections, strict=True)
    }
    # A passage that fits already, or in which no sentence fits, keeps its beginning.
    return [short.get(passage) or passage[:max_chars] for passage in passages]


if __name__ == "__main__":
    retrieved = [Path(name).read_text("utf-8") for name in sys.argv[1:]]
    print(*shrink(Extractor.load(), retrieved), sep="\n\n")
