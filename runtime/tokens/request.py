"""What the model is asked to rank. Kept light, because the command line imports it."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from kse_edge.runtime.splitting import Document

Unit = Literal["sentence", "clause"]

MAX_QUERY_CHARS = 500


class Request(NamedTuple):
    document: "str | Document"
    unit: Unit = "sentence"
    query: str | None = None


def check_query(query: object) -> None:
    if not isinstance(query, str):
        raise TypeError(f"The query must be a str, not {type(query).__name__}.")
    if len(query) > MAX_QUERY_CHARS:
        raise ValueError(
            f"The query has {len(query):,} characters, and the limit is {MAX_QUERY_CHARS}. "
            "Ask one question at a time."
        )
    if not any(map(str.isalnum, query)):
        raise ValueError("The query has no words. Ask a question, or leave the query out.")
