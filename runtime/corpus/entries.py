"""Read the inputs as one stream of documents, in which a fault takes its document's place."""

import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from kse_edge.runtime.corpus.inputs import STDIN, Inputs
from kse_edge.runtime.documents import MAX_FILE_BYTES, load_document, parse_document
from kse_edge.runtime.output.console import as_typed
from kse_edge.runtime.records.entry import Entry
from kse_edge.runtime.records.lines import read_lines
from kse_edge.runtime.records.rows import Record, read_records
from kse_edge.runtime.splitting import Document

USUAL_TEXT_FIELDS = ("text", "content", "body", "正文", "内容", "文本")
# A file in which this many records pass without the text field is refused as a whole.
_SEARCHED_RECORDS = 1000
_NAME_THE_FIELD = "name the text with --text-field, which also finds a header below title rows"


def read_entries(inputs: Inputs) -> Iterator[Entry]:
    for file in inputs.files:
        source = as_typed(file)
        try:
            if inputs.holds_records(file):
                yield from _record_entries(file, source, inputs)
            else:
                yield Entry(source, _document(file, inputs.encoding))
        except OSError as error:
            yield Entry(source, error=error.strerror or str(error))
        except (ValueError, ImportError) as error:
            yield Entry(source, error=str(error).removeprefix(f"{Path(file)} "))


def _document(file: str, encoding: str | None) -> Document:
    if file == STDIN:
        return parse_document(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "", encoding)
    return load_document(Path(file), encoding)


def _record_entries(file: str, source: str, inputs: Inputs) -> Iterator[Entry]:
    path = Path("/dev/stdin" if file == STDIN else file)
    if path.suffix.lower() == ".json" and _is_array(path, inputs.encoding):
        raise ValueError("a JSON array; turn it into JSONL, as with: jq -c '.[]'")
    records = read_records(path, inputs.encoding, [inputs.text_field] if inputs.text_field else [])
    name, passed = _find_text_field(records, inputs.text_field)
    for record in chain(passed, records):
        yield _record_entry(source, record, name)


def _is_array(path: Path, encoding: str | None) -> bool:
    first = next((line.text for line in read_lines(path, encoding) if not line.blank), "")
    return first.lstrip().startswith("[")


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
        raise ValueError(f"{problem} among {repr(names)[:300]}; {_NAME_THE_FIELD}")
    if passed:
        raise ValueError(
            f"no record can be read (line {passed[0].line}: {passed[0].error or 'it is empty'}); "
            f"use JSONL, one object a line, or a table, and {_NAME_THE_FIELD}"
        )
    return "", []


def _record_entry(source: str, record: Record, name: str) -> Entry:
    text = record.get(name)
    if isinstance(text, str):
        # The name as this record spells it.
        text_key = Record(record.line, {key: key for key in record.fields}).get(name)
        others = {key: value for key, value in record.fields.items() if key != text_key}
        return Entry(source, Document(text), record.line, others)
    fault = f"it has no {name!r}" if text is None else f"its {name!r} is not a string"
    return Entry(source, line=record.line, error=record.error or fault)
