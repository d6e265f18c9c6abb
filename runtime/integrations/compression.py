"""The options and the work that the integrations share. Both libraries are built on pydantic."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator

from kse_edge.runtime.compat import Self
from kse_edge.runtime.extractor import Extractor
from kse_edge.runtime.ranking.budget import Budget
from kse_edge.runtime.ranking.results import KeySentence
from kse_edge.runtime.splitting import split_sentences
from kse_edge.runtime.splitting.limits import MAX_BYTES

METADATA_KEY = "key_sentences"
DEFAULT_SHARE = 0.2


class Excerpt(NamedTuple):
    text: str
    metadata: dict[str, Any]


class Compression(BaseModel):
    """The limits are `Extractor.compress`'s. With none, a fifth of the text is kept."""

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    extractor: Extractor = Field(default_factory=Extractor.load, exclude=True, repr=False)
    max_chars: int | None = None
    top_k: int | None = None
    ratio: float | None = None
    min_score: float | None = None

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        Budget(**self._limits())
        return self

    def _limits(self) -> dict[str, Any]:
        names = ("max_chars", "top_k", "ratio", "min_score")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _excerpts(self, query: str, passages: Sequence[str]) -> list[Excerpt | None]:
        """None for a passage of which nothing is kept."""
        limits = self._limits() or {"max_chars": _default_chars(passages)}
        shares = self.extractor.compress(query, passages, **limits)
        return [_excerpt(sentences) if sentences else None for sentences in shares]


def _default_chars(passages: Sequence[str]) -> int:
    """A share of a little text could be too small for the very sentence that answers."""
    share = int(DEFAULT_SHARE * sum(map(len, passages)))
    if share >= MAX_BYTES:  # no sentence is longer
        return share
    lengths = (end - start for each in passages for start, end, _ in split_sentences(each))
    return max(share, max(lengths, default=1))


def _excerpt(sentences: Sequence[KeySentence]) -> Excerpt:
    places = [
        {"start": each.start, "end": each.end, "score": each.score, "rank": each.rank}
        for each in sentences
    ]
    return Excerpt("\n".join(each.text for each in sentences), {METADATA_KEY: places})
