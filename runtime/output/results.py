"""Key sentences as JSON values, the same from the command line and the server."""

from collections.abc import Iterable

from kse_edge.runtime.ranking.results import KeySentence
from kse_edge.runtime.records.entry import Entry


def entry_object(entry: Entry, **outcome: object) -> dict[str, object]:
    """Where a document came from, and then its `sentences` or its `error`."""
    record = {} if entry.line is None else {"line": entry.line, "fields": entry.fields}
    return {"source": entry.source, **record, **outcome}


def sentence_objects(sentences: Iterable[KeySentence]) -> list[dict[str, object]]:
    return [_sentence_object(each) for each in sentences]


def _sentence_object(sentence: KeySentence) -> dict[str, object]:
    """A section, page or time is left out where the document has none."""
    # Not `dataclasses.asdict`, which copies deeply, and is slow.
    values = ((name, getattr(sentence, name)) for name in KeySentence.__slots__)
    return {name: value for name, value in values if value is not None}
