"""Stream the rows of an Excel workbook's sheets as records. Every value is a string, as in CSV."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from xml.etree.ElementTree import Element

from kse_edge.runtime.documents.archive import Archive
from kse_edge.runtime.documents.scripts import OFFICE_SCRIPTS, Run, join_runs
from kse_edge.runtime.documents.symbols import in_font
from kse_edge.runtime.records.headers import HEADER_ROWS, find_header
from kse_edge.runtime.records.lines import MAX_LINE_CHARS
from kse_edge.runtime.records.record import Record

MAX_BYTES = 128 * 2**20  # packed, and unpacked
MAX_ELEMENTS = 3_000_000  # a cell takes two or three
MAX_SHEETS = 1000
_OFFICE_BINARY = b"\xd0\xcf\x11\xe0"
_COLUMN = re.compile("[A-Z]{1,3}")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
# The built-in formats for dates and times. From 27 to 36 and 50 to 58 they are East Asian.
_DATE_FORMATS = frozenset(map(str, [*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)]))
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^\[\]]*\]|[\\_*].|General', re.IGNORECASE)

_Row = tuple[int, dict[int, str]]  # its number, and its filled cells by column


class Workbook:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES // 2**20} MiB; save it as CSV")
        if data.startswith(_OFFICE_BINARY):
            raise ValueError("an old or password-protected workbook; save it as plain .xlsx")
        self._archive = archive = Archive(data, "XLSX file", MAX_BYTES, MAX_ELEMENTS)
        main = archive.linked("officeDocument") or "xl/workbook.xml"
        links = archive.links(main)
        self._epoch = datetime(1899, 12, 30)
        self.sheets: dict[str, str] = {}  # the visible ones' parts, by name
        for element in archive.elements(main, "workbookPr", "sheet"):
            link = links.get(element.get("r:id", ""))
            if element.get("date1904") in ("1", "true"):
                self._epoch = datetime(1904, 1, 1)
            elif link and link.kind == "worksheet" and element.get("state", "visible") == "visible":
                self.sheets[element.get("name", "")] = link.part
        if not 0 < len(self.sheets) <= MAX_SHEETS:
            raise archive.damaged(f"it has no sheet, or more than {MAX_SHEETS:,}")
        strings = archive.linked("sharedStrings", main)
        self._strings = list(map(_rich_text, archive.elements(strings, "si"))) if strings else []
        styles = archive.linked("styles", main)
        self._date_styles = _date_styles(archive, styles) if styles else set()

    def records(self, sheet: str, columns: Sequence[str] = ()) -> Iterator[Record]:
        rows = self._rows(self.sheets[sheet])
        if not (top := list(islice(rows, HEADER_ROWS))):
            return
        names = ([name.strip() for name in cells.values()] for _, cells in top)
        index = find_header(names, "the sheet", columns)
        header = {column: name.strip() for column, name in top[index][1].items()}
        for number, cells in chain(top[index + 1 :], rows):
            if sum(map(len, cells.values())) >= MAX_LINE_CHARS:
                yield Record(number, error=f"it has {MAX_LINE_CHARS:,} characters or more")
            else:
                yield Record(number, {name: cells.get(at, "") for at, name in header.items()})

    def _rows(self, part: str) -> Iterator[_Row]:
        number = 0
        for row in self._archive.elements(part, "row"):
            cells = {}
            column = 0
            try:
                number = int(row.get("r", number + 1))
                for cell in row.iterfind("c"):
                    column = _column_number(cell.get("r", "")) or column + 1
                    if (text := self._value(cell)) and not text.isspace():
                        cells[column] = text
            except (ValueError, IndexError):
                raise self._archive.damaged(f"row {number} has a bad cell") from None
            if cells:
                yield number, cells

    def _value(self, cell: Element) -> str:
        kind, value = cell.get("t", "n"), cell.findtext("v", "")
        if kind == "inlineStr":
            return "".join(map(_rich_text, cell.iterfind("is")))
        if not value or kind not in ("s", "b", "n"):
            return _unescape(value)
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value == "1" else "FALSE"
        if cell.get("s", "0") in self._date_styles and 0 <= float(value) < 2_900_000:
            moment = self._epoch + timedelta(seconds=round(float(value) * 86_400))
            day, time = str(moment).split()
            return time if float(value) < 1 else f"{day} {time}".removesuffix(" 00:00:00")
        return value if value.isdigit() else f"{float(value):.15g}"  # as many digits as Excel shows


def _column_number(reference: str) -> int:
    letters = _COLUMN.match(reference)
    return (
        sum((ord(each) - 64) * 26**place for place, each in enumerate(letters[0][::-1]))
        if letters
        else 0
    )


def _rich_text(string: Element) -> str:
    """Without its phonetic guides and struck-out words."""
    text = string.findtext("t", "")
    if runs := string.findall("r"):
        text += join_runs(map(_run, runs))
    return _unescape(text)


def _run(run: Element) -> Run:
    settings = {setting.tag: setting.get("val", "1") for setting in run.iterfind("rPr/*")}
    if settings.get("strike") in ("1", "true"):
        return Run("")
    text = in_font(run.findtext("t", ""), settings.get("rFont", ""))
    return Run(text, OFFICE_SCRIPTS.get(settings.get("vertAlign", ""), ""))


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def _date_styles(archive: Archive, part: str) -> set[str]:
    """The numbers of the cell styles that show a date or a time."""
    formats, styles = set(_DATE_FORMATS), []
    for element in archive.elements(part, "numFmts", "cellXfs"):
        styles += [style.get("numFmtId", "") for style in element.iterfind("xf")]
        for each in element.iterfind("numFmt"):
            code = each.get("formatCode", "")[:255]
            is_date = re.search("[dmyhs]", _FORMAT_LITERAL.sub("", code), re.IGNORECASE)
            is_duration = "[h" in code.lower()
            (formats.add if is_date and not is_duration else formats.discard)(
                each.get("numFmtId", "")
            )
    return {str(number) for number, style in enumerate(styles) if style in formats}
