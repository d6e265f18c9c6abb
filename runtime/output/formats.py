"""The output formats. Each writes a stream of documents, one at a time."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kse_edge.runtime.options import Options
from kse_edge.runtime.output.escaping import as_json, as_line
from kse_edge.runtime.output.page import PAGE_CLOSING, marked_article, page_opening
from kse_edge.runtime.output.results import sentence_objects
from kse_edge.runtime.ranking.results import Ranking
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.splitting import unwrap

_NAME_BY_SUFFIX = {
    ".txt": "text",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".html": "html",
    ".htm": "html",
}


@dataclass(frozen=True)
class Format:
    name: str
    render: Callable[[Entry, Ranking, Options], str]
    opening: str = ""
    separator: str = ""
    closing: str = ""


def choose_format(
    name: str | None, output: Path | None, is_corpus: bool, has_records: bool
) -> Format:
    name = name or _default_name(output, has_records)
    if name == "html":
        return Format(name, _article, page_opening(), closing=PAGE_CLOSING)
    if name == "json" and is_corpus:
        return Format("json array", _json, "[\n", ",\n", "\n]\n")
    if name != "text":
        return Format(name, lambda *result: _json(*result) + "\n")
    if output is None and sys.stdout.isatty():
        return Format("table", _titled_table if is_corpus else _table, separator="\n")
    return Format("placed lines", _placed_lines) if is_corpus else Format("lines", _lines)


def _default_name(output: Path | None, has_records: bool) -> str:
    suffix = output.suffix.lower() if output else ""
    if not suffix:
        return "jsonl" if has_records else "text"
    if suffix not in _NAME_BY_SUFFIX:
        raise ValueError(
            f"There is no output format for {suffix}. "
            "End the name in .txt, .json, .jsonl or .html, or give --format."
        )
    return _NAME_BY_SUFFIX[suffix]


def _json(entry: Entry, ranking: Ranking, options: Options) -> str:
    record = {} if entry.line is None else {"line": entry.line, "fields": entry.fields}
    sentences = sentence_objects(ranking.select(options))
    return as_json({"source": entry.source, **record, "sentences": sentences})


def _lines(entry: Entry, ranking: Ranking, options: Options, prefix: str = "") -> str:
    return "".join(f"{prefix}{as_line(unwrap(each.text))}\n" for each in ranking.select(options))


def _placed_lines(entry: Entry, ranking: Ranking, options: Options) -> str:
    return _lines(entry, ranking, options, prefix=f"{as_line(entry.place)}\t")


def _table(entry: Entry, ranking: Ranking, options: Options) -> str:
    rows = (
        f"{each.rank:3}  {each.score:6.2f}  {as_line(unwrap(each.text))}\n"
        for each in ranking.select(options)
    )
    return "".join(rows) or "(no sentences)\n"


def _titled_table(entry: Entry, ranking: Ranking, options: Options) -> str:
    return f"{as_line(entry.place)}\n{_table(entry, ranking, options)}"


def _article(entry: Entry, ranking: Ranking, options: Options) -> str:
    return marked_article(ranking, options, entry.place, entry.fields)
