"""The output formats. Each writes a stream of documents, one at a time."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kse_edge.runtime.compat import Self
from kse_edge.runtime.options import Options
from kse_edge.runtime.output.escaping import as_json, as_line
from kse_edge.runtime.output.results import entry_object, sentence_objects
from kse_edge.runtime.ranking.results import KeySentence, Ranking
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


class Result(NamedTuple):
    """A ranked document. `number` counts the documents before it."""

    entry: Entry
    ranking: Ranking
    options: Options
    number: int
    chosen: list[KeySentence]

    @classmethod
    def of(cls, entry: Entry, ranking: Ranking, options: Options, number: int) -> Self:
        return cls(entry, ranking, options, number, ranking.select(options))


@dataclass(frozen=True)
class Format:
    """`opening` is given the first entry that is shown. Only with `failure` are failed ones."""

    name: str
    render: Callable[[Result], str]
    opening: Callable[[Entry], str] = lambda _: ""
    separator: str = ""
    closing: str = ""
    failure: Callable[[Entry, str], str] | None = None


def choose_format(
    name: str | None, output: Path | None, title: str, is_corpus: bool, has_records: bool
) -> Format:
    name = name or _default_name(output, has_records)
    if name == "html":
        return _report(title, is_corpus)
    if name == "json" and is_corpus:
        return Format("json array", _json, lambda _: "[\n", ",\n", "\n]\n")
    if name != "text":
        return Format(name, lambda result: _json(result) + "\n")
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


def _report(title: str, is_corpus: bool) -> Format:
    from kse_edge.runtime.output import report

    return Format(
        "html",
        lambda each: report.report_article(each.number, each.entry, each.ranking, each.options),
        partial(report.report_opening, title),
        closing=report.REPORT_CLOSING,
        failure=report.report_failure if is_corpus else None,
    )


def _json(result: Result) -> str:
    return as_json(entry_object(result.entry, sentences=sentence_objects(result.chosen)))


def _lines(result: Result, prefix: str = "") -> str:
    return "".join(f"{prefix}{as_line(unwrap(each.text))}\n" for each in result.chosen)


def _placed_lines(result: Result) -> str:
    return _lines(result, prefix=f"{as_line(result.entry.place)}\t")


def _table(result: Result) -> str:
    rows = []
    section = None
    for each in result.chosen:
        if result.options.per_section and each.section != section:
            section = each.section
            rows.append(f"{as_line(section or '(no heading)')}\n")
        rows.append(f"{each.rank:3}  {each.score:6.2f}  {as_line(unwrap(each.text))}\n")
    return "".join(rows)


def _titled_table(result: Result) -> str:
    rows = _table(result) or "(no sentences)\n"
    return f"{as_line(result.entry.place)}\n{rows}"
