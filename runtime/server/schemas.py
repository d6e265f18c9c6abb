"""The API's requests and answers."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kse_edge.runtime.checks import MAX_QUERY_CHARS
from kse_edge.runtime.compat import Self
from kse_edge.runtime.options import Options
from kse_edge.runtime.ranking.budget import Order
from kse_edge.runtime.ranking.results import KeySentence
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.server.jobs import Job
from kse_edge.runtime.server.limits import MAX_BATCH_TEXTS
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.tokens.request import Unit

Asked = TypeVar("Asked", bound="_Asked")


class _Asked(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    top_k: int | None = Field(
        None, ge=1, description="Left out: 3, unless another limit is given. null: no limit."
    )
    max_chars: int | None = Field(None, ge=1, description="The most characters in all.")
    ratio: float | None = Field(None, gt=0, le=1, description="The share of the sentences.")
    min_score: float | None = Field(None, description="No sentence that scores lower.")
    per_section: int | None = Field(None, ge=1, description="The most under each heading.")
    query: str | None = Field(None, max_length=MAX_QUERY_CHARS, description="A question to answer.")
    unit: Unit = "sentence"
    order: Order = "rank"

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        self.options()
        return self

    def options(self) -> Options:
        given = self.model_fields_set & _Asked.model_fields.keys()
        return Options(**{name: getattr(self, name) for name in given})


class _Texts(BaseModel):
    text: str | None = None
    texts: Annotated[list[str], Field(max_length=MAX_BATCH_TEXTS)] | None = None


class ExtractRequest(_Asked, _Texts):
    """Give `text` or `texts`. If several limits are given, the result stays within all."""

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError("give either text or texts")
        return self

    def job(self) -> Job:
        named = [(f"texts[{index}]", text) for index, text in enumerate(self.texts or [])]
        if self.text is not None:
            named = [("text", self.text)]
        entries = [Entry(source, Document(text)) for source, text in named]
        return Job(entries, self.options(), is_batch=self.text is None)


class FileRequest(_Asked):
    """The fields of a form, beside `file`. An empty one counts as left out."""

    model_config = ConfigDict(strict=False)

    text_field: str | None = Field(None, description="The column or field that holds the text.")
    encoding: str | None = Field(None, description="Left out, it is detected.")


class Result(BaseModel):
    """Offsets count Unicode code points."""

    source: str
    line: int | None = Field(None, description="Of a record in a file.")
    fields: dict[str, Any] | None = Field(None, description="A record's other fields.")
    sentences: list[KeySentence]


class Failure(BaseModel):
    source: str
    line: int | None = None
    error: str


class BatchResult(BaseModel):
    results: list[Result | Failure]


class Refusal(BaseModel):
    detail: str


def parse_request(body: bytes) -> ExtractRequest:
    """FastAPI's own refusals quote the input, so these are written here and never do."""
    try:
        content = json.loads(body)
    except json.JSONDecodeError as error:
        where = f"{error.msg}, line {error.lineno}, column {error.colno}"
        raise HTTPException(400, f"The body is not valid JSON ({where}).") from None
    except (RecursionError, ValueError):
        raise HTTPException(400, "The body must be a flat JSON object, in UTF-8.") from None
    texts = content.get("texts") if isinstance(content, dict) else None
    if isinstance(texts, list) and len(texts) > MAX_BATCH_TEXTS:
        raise HTTPException(413, f"A batch holds at most {MAX_BATCH_TEXTS} texts. Split it.")
    return _validate(ExtractRequest, content, "The body must be an object with only:")


def parse_fields(fields: Mapping[str, object]) -> FileRequest:
    given = {name: value for name, value in fields.items() if value != ""}
    if given.get("top_k") == "null":
        given["top_k"] = None
    return _validate(FileRequest, given, "The form may have only: file,")


def _validate(kind: type[Asked], content: object, only: str) -> Asked:
    if not isinstance(content, dict) or content.keys() - kind.model_fields.keys():
        raise HTTPException(422, f"{only} {', '.join(kind.model_fields)}.")
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"])) or "body"
        message = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise HTTPException(422, f"{name}: {message}.") from None
