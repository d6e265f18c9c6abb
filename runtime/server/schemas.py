"""The API's requests and answers."""

import json
from typing import Annotated, Self

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kse_edge.runtime.options import Options
from kse_edge.runtime.ranking.budget import Order
from kse_edge.runtime.ranking.results import KeySentence
from kse_edge.runtime.server.limits import MAX_BATCH_TEXTS
from kse_edge.runtime.tokens.request import MAX_QUERY_CHARS, Unit


class ExtractRequest(BaseModel):
    """Give `text` or `texts`. Every budget that is given holds."""

    model_config = ConfigDict(strict=True, extra="forbid")

    text: str | None = None
    texts: Annotated[list[str], Field(max_length=MAX_BATCH_TEXTS)] | None = None
    top_k: int | None = Field(
        None, ge=1, description="Left out: 3, unless another budget is given. null: no limit."
    )
    max_chars: int | None = Field(None, ge=1, description="The most characters in all.")
    ratio: float | None = Field(None, gt=0, le=1, description="The share of the sentences.")
    min_score: float | None = Field(None, description="No sentence that scores lower.")
    per_section: int | None = Field(None, ge=1, description="The most under each heading.")
    query: str | None = Field(None, max_length=MAX_QUERY_CHARS, description="A question to answer.")
    unit: Unit = "sentence"
    order: Order = "rank"

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError("give either text or texts")
        self.options()
        return self

    def all_texts(self) -> list[str]:
        return (self.texts or []) if self.text is None else [self.text]

    def options(self) -> Options:
        top_k = self.top_k if "top_k" in self.model_fields_set else ...
        return Options(top_k=top_k, **self.model_dump(exclude={"text", "texts", "top_k"}))


class Result(BaseModel):
    """Offsets count Unicode code points."""

    source: str
    sentences: list[KeySentence]


class Failure(BaseModel):
    source: str
    error: str


class BatchResult(BaseModel):
    results: list[Result | Failure]


class Refusal(BaseModel):
    detail: str


def parse_request(body: bytearray) -> ExtractRequest:
    """FastAPI's own refusals quote the input, so these are written here and never do."""
    try:
        content = json.loads(body)
    except json.JSONDecodeError as error:
        where = f"{error.msg}, line {error.lineno}, column {error.colno}"
        raise HTTPException(400, f"The body is not valid JSON ({where}).") from None
    except (RecursionError, ValueError):
        raise HTTPException(400, "The body must be a flat JSON object, in UTF-8.") from None
    if not isinstance(content, dict) or content.keys() - _FIELDS:
        raise HTTPException(422, f"The body must be an object with only: {', '.join(_FIELDS)}.")
    if isinstance(texts := content.get("texts"), list) and len(texts) > MAX_BATCH_TEXTS:
        raise HTTPException(413, f"A batch holds at most {MAX_BATCH_TEXTS} texts. Split it.")
    try:
        return ExtractRequest.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"])) or "body"
        raise HTTPException(422, f"{name}: {first['msg'].removeprefix('Value error, ')}.") from None


_FIELDS = list(ExtractRequest.model_fields)
