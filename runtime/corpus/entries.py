"""Read the inputs as one stream of documents, in which a fault takes its document's place."""

import re
import sys
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from kse_edge.runtime.checks import check_query
from kse_edge.runtime.corpus.inputs import STDIN, Inputs
from kse_edge.runtime.documents import MAX_FILE_BYTES, load_document, parse_document
from kse_edge.runtime.output.console import as_typed, report
from kse_edge.runtime.output.escaping import as_line
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.records.headers import MissingColumnError
from kse_edge.runtime.records.record import USUAL_TEXT_FIELDS, Record
from kse_edge.runtime.records.rows import read_records
from kse_edge.runtime.splitting import Document

# A file in which this many records pass without the text field is refused as a whole.
_SEARCHED_RECORDS = 1000
_OPENING_BYTES = 1000
_NAME_THE_FIELD = "name the text with --text-field"
# After any byte-order mark; the NULs of UTF-16 are taken out first.
_JSON_OPENING = re.compile(rb'[\xbb-\xff]{0,3}\s*(?:\[\s*)?\{\s*"[^"\n]{0,200}"\s*:')


def read_entries(inputs: Inputs, remark: Callable[[str], object] = report) -> Iterator[Entry]:
    """`remark` is told of what gives no entry at all."""
    for file in inputs.files:
        source, entry = as_typed(file), None
        for entry in _with_fault(source, file, _file_entries(file, inputs, remark)):
            yield entry
        if entry is None:
            remark(as_line(f"{source}: it has no records."))


def _with_fault(source: str, file: str, entries: Iterator[Entry]) -> Iterator[Entry]:
    try:
        yield from entries
    except OSError as error:
        yield Entry(source, error=error.strerror or str(error))
    except (ValueError, ImportError) as error:
        named = re.escape(str(_path(file)))
        yield Entry(source, error=re.sub(f"^{named}[:,]? ", "", str(error)))


def _file_entries(file: str, inputs: Inputs, remark: Callable[[str], object]) -> Iterator[Entry]:
    source, path = as_typed(file), _path(file)
    if not inputs.holds_records(file):
        if inputs.query_field is not None:
            raise ValueError("a document has no fields for --query-field; ask with --query")
        yield Entry(source, _document(file, inputs.encoding))
    elif path.suffix.lower() == ".xlsx":
        yield from _workbook_entries(file, inputs, remark)
    else:
        yield from _record_entries(
            source, read_records(path, inputs.encoding, inputs.columns), inputs
        )


def _workbook_entries(
    file: str, inputs: Inputs, remark: Callable[[str], object]
) -> Iterator[Entry]:
    """A sheet without the text column, such as a cover, fails only if all of them lack it."""
    from kse_edge.runtime.records.xlsx import Workbook

    book = Workbook(Path(file))
    lacking: list[Entry] = []
    any_read = False
    for sheet in book.sheets:
        source = as_typed(file) + f"#{sheet}" * (len(book.sheets) > 1)
        try:
            for entry in _record_entries(source, book.records(sheet, inputs.columns), inputs):
                any_read = True
                yield entry
        except MissingColumnError as error:
            lacking.append(Entry(source, error=str(error)))
        except ValueError as error:
            yield Entry(source, error=str(error))
    if not any_read:
        yield from lacking
    for entry in lacking if any_read else ():
        remark(as_line(f"Skipping {entry.source}, which has no column with the text."))


def _path(file: str) -> Path:
    return Path("/dev/stdin" if file == STDIN else file)


def _document(file: str, encoding: str | None) -> Document:
    if file != STDIN:
        return load_document(Path(file), encoding)
    opening = b""
    # Line by line, so that the hint does not wait for a pipe to close.
    while len(opening) < _OPENING_BYTES and (line := sys.stdin.buffer.readline(_OPENING_BYTES)):
        opening += line
        if _JSON_OPENING.match(opening.replace(b"\0", b"")):
            raise ValueError(f"this is JSON, not prose; to read its records, {_NAME_THE_FIELD}")
    # A terminal signals its end only once, and would wait again.
    rest = sys.stdin.buffer.read(MAX_FILE_BYTES) if len(opening) >= _OPENING_BYTES else b""
    return parse_document(opening + rest, "", encoding)


def _record_entries(source: str, records: Iterator[Record], inputs: Inputs) -> Iterator[Entry]:
    name, passed = _find_text_field(records, inputs.text_field)
    for record in chain(passed, records):
        try:
            yield _record_entry(source, record, name, inputs.query_field)
        except ValueError as error:
            yield Entry(source, line=record.line, error=str(error))


def _find_text_field(records: Iterator[Record], asked: str | None) -> tuple[str, list[Record]]:
    """The text field's name, and the records that were read in looking for it."""
    passed: list[Record] = []
    names: list[str] = []
    for record in islice(records, _SEARCHED_RECORDS):
        wanted = [asked] if asked else USUAL_TEXT_FIELDS
        found = [name for name in wanted if record.get(name) is not None]
        if len(found) > 1:
            raise ValueError(f"the text could be in any of {found}; choose with --text-field")
        if found:
            return found[0], [*passed, record]
        passed.append(Record(record.line, error=record.error))
        names = names or list(record.fields)
    if names:
        problem = (
            f"no text in a field {asked!r}" if asked else "cannot tell which field is the text"
        )
        raise MissingColumnError(
            f"{problem} among {repr(names)[:300]}; {_NAME_THE_FIELD}, "
            "which also finds a header below title rows"
        )
    if passed:
        raise ValueError(
            f"no record can be read (line {passed[0].line}: {passed[0].error or 'it is empty'}); "
            "use JSONL, a JSON array of objects or a table"
        )
    return "", []


def _record_entry(source: str, record: Record, text_field: str, query_field: str | None) -> Entry:
    text, query = _string(record, text_field), None
    if query_field is not None:
        if not (query := _string(record, query_field)).strip():
            raise ValueError(f"its {query_field!r} is blank")
        check_query(query)
    text_key = record.key(text_field)
    others = {key: value for key, value in record.fields.items() if key != text_key}
    return Entry(source, Document(text), record.line, others, query=query)


def _string(record: Record, name: str) -> str:
    value = record.get(name)
    if isinstance(value, str):
        return value
    fault = f"it has no {name!r}" if value is None else f"its {name!r} is not a string"
    raise ValueError(record.error or fault)
