"""Key sentences as JSON values, the same from the command line and the server."""

from collections.abc import Iterable

from kse_edge.runtime.extractor import KeySentence


def sentence_objects(sentences: Iterable[KeySentence]) -> list[dict[str, object]]:
    # Spelt out, because `dataclasses.asdict` copies deeply, which is slow.
    return [
        {"text": s.text, "start": s.start, "end": s.end, "score": s.score, "rank": s.rank}
        for s in sentences
    ]
