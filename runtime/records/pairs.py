"""Read (text, summary) pairs and labelled documents, for training and evaluation."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from kse_edge.runtime.records import MIN_HUMAN_SCORE
from kse_edge.runtime.records.labelled import Labelled, is_labelled, parse_labelled
from kse_edge.runtime.records.lines import MAX_LINE_CHARS, Line, read_lines
from kse_edge.runtime.records.rows import Record, parse_records

# LCSTS looks like XML but is not: attributes are unquoted and nothing is escaped.
_LCSTS_START = "<doc id="
_LCSTS_FIELDS = ("human_label", "summary", "short_text")

Parsed = TypeVar("Parsed")


class Pair(NamedTuple):
    text: str
    summary: str


def read_pairs(
    path: str | Path,
    text_field: str = "text",
    summary_field: str = "summary",
    *,
    min_score: int = MIN_HUMAN_SCORE,
    encoding: str | None = None,
) -> Iterator[Pair]:
    """The pairs of a JSONL, CSV, TSV or LCSTS file, lazily. It may be compressed as .gz or .xz.

    `min_score` applies to LCSTS pairs that have a human score. A bad record raises ValueError.
    """
    return _read(Path(path), text_field, summary_field, min_score, encoding, _pair)


def read_examples(
    path: str | Path,
    text_field: str = "text",
    summary_field: str = "summary",
    *,
    min_score: int = MIN_HUMAN_SCORE,
    encoding: str | None = None,
) -> Iterator[Pair | Labelled]:
    """Like `read_pairs`, but a record with `top` or `questions` is a labelled document."""
    return _read(Path(path), text_field, summary_field, min_score, encoding, _example)


def _pair(record: Record, text_field: str, summary_field: str) -> Pair:
    return Pair(_text_of(record, text_field), _text_of(record, summary_field))


def _example(record: Record, text_field: str, summary_field: str) -> Pair | Labelled:
    if is_labelled(record, summary_field):
        return parse_labelled(record, _text_of(record, text_field))
    return _pair(record, text_field, summary_field)


def _read(
    path: Path,
    text_field: str,
    summary_field: str,
    min_score: int,
    encoding: str | None,
    parse: Callable[[Record, str, str], Parsed],
) -> Iterator[Parsed]:
    lines = read_lines(path, encoding)
    first = next((line for line in lines if not line.blank), None)
    if first is None:
        raise ValueError(f"{path} is empty.")
    lines = chain([first], lines)
    if first.text.lstrip().startswith(_LCSTS_START):
        records = (each for each in _lcsts_records(lines) if _is_scored_at_least(each, min_score))
        text_field, summary_field = "short_text", "summary"
    else:
        records = (each for each in parse_records(lines, path, (text_field, summary_field)))
    for record in records:
        try:
            yield parse(record, text_field, summary_field)
        except ValueError as error:
            raise ValueError(f"{path}, line {record.line}: {error}.") from None


def _text_of(record: Record, name: str) -> str:
    if record.error:
        raise ValueError(record.error)
    value = record.get(name)
    if value is None:
        present = [key for key, each in record.fields.items() if each is not None]
        raise ValueError(f"it has no {name!r}; its fields are {repr(present)[:200]}")
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = "\n".join(value)
    if not isinstance(value, str):
        raise ValueError(f"{name!r} must be a string or a list of strings")
    if not value.strip():
        raise ValueError(f"{name!r} is blank. Fill it in, or remove the record")
    return value


def _lcsts_records(lines: Iterator[Line]) -> Iterator[Record]:
    block: list[str] = []
    start = size = 0
    for line in lines:
        text = line.text.strip()
        size += len(text)
        if line.error or size > MAX_LINE_CHARS:
            limit = f"its <doc> has more than {MAX_LINE_CHARS:,} characters"
            yield Record(line.number, error=line.error or limit)
            return
        if block and text.startswith(_LCSTS_START):
            break
        if text:
            start = start if block else line.number
            block.append(text)
        if text.endswith("</doc>"):
            yield Record(start, _lcsts_fields("\n".join(block)))
            block, size = [], 0
    if block:
        yield Record(start, error="its <doc> is not closed")


def _lcsts_fields(block: str) -> dict[str, str]:
    fields = {}
    for name in _LCSTS_FIELDS:
        content, closed, _ = block.partition(f"<{name}>")[2].partition(f"</{name}>")
        if closed:
            fields[name] = content.strip()
    return fields


def _is_scored_at_least(record: Record, min_score: int) -> bool:
    score = record.fields.get("human_label", "")
    return not re.fullmatch("[0-9]", score) or int(score) >= min_score
