"""A script: a PDF on standard input, its text and its places as JSON on standard output.

PDFium sets no bound on what a file unpacks to, and is not safe in threads. So it runs in a
process of its own, under a memory limit, and this file imports nothing else from the package.
"""

import cmath
import contextlib
import ctypes
import json
import math
import os
import re
import stat
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import pypdfium2
from pypdfium2 import raw

MAX_PAGES = 5000
MAX_CHARACTERS = 4_000_000
MAX_RUNS = 500_000
_LINE_END_HYPHEN = 2  # PDFium's code for it
_GUESSED_SPACE = "\t"
_LONE_ACCENTS = frozenset("´¨ˆ˜¯˘ˇ˙˚¸")
_MOST_SKEW = math.radians(8)  # a crooked scan stays below this, and a watermark does not
_MOST_FURNITURE_CHARACTERS = 800
_LARGEST_SIZE = 500.0  # points
_WIDEST_SPACE = 0.6  # ems
_BOLD_FONT = re.compile(rb"Bold|Black|Heavy|Demi|Medi(?!um)|CMBX|SFBX", re.IGNORECASE)
_SYMBOL_FONT = re.compile(rb"Symbol|Wingdings(?![ -]?[23])")
_CODE_FONT = re.compile(rb"Courier|Mono(?!type)|MonL|Consol|Menlo|CMS?L?TT|SFTT|xtt", re.IGNORECASE)


class _Style(NamedTuple):
    """How one text object is drawn."""

    turns: int  # quarter turns, anticlockwise
    skew: complex
    size: float
    face: str
    faint: bool
    is_furniture: bool


@dataclass(slots=True)
class _Run:
    """Words in one style on one baseline. Places are turned so that the text is upright."""

    text: str
    left: float
    right: float
    baseline: float
    style: _Style


def main() -> None:
    _limit_memory(int(sys.argv[1]))
    try:
        reply: dict[str, Any] = {"pages": _read_pages(sys.stdin.buffer)}
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            reply = {"error": "the PDF is encrypted; save a copy without a password"}
        else:
            reply = {"error": "not a readable PDF: it is damaged or incomplete; save it again"}
    except ValueError as error:
        reply = {"error": str(error)}
    json.dump(reply, sys.stdout)


def _limit_memory(limit: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def _read_pages(file: BinaryIO) -> list[dict[str, Any]]:
    is_on_disk = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    document = pypdfium2.PdfDocument(file if is_on_disk else file.read())
    if len(document) > MAX_PAGES:
        raise ValueError(f"the PDF has more than {MAX_PAGES:,} pages; split it up")
    pages = []
    characters = unmapped = run_count = 0
    for page in document:
        text = page.get_textpage()
        count = text.count_chars()
        characters += count
        if characters > MAX_CHARACTERS:
            raise ValueError(f"the PDF has more than {MAX_CHARACTERS:,} characters; split it up")
        unmapped += sum(raw.FPDFText_HasUnicodeMapError(text.raw, i) == 1 for i in range(count))
        pages.append(_read_page(page, text))
        run_count += len(pages[-1]["runs"])
        if run_count > MAX_RUNS:
            raise ValueError(f"the PDF has more than {MAX_RUNS:,} pieces of text; split it up")
        page.close()
    if 2 * unmapped > characters:
        raise ValueError("the PDF's fonts do not say which characters they draw; run OCR on it")
    return pages


def _read_page(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> dict[str, Any]:
    """The page, turned so that most of its text is upright, whatever its /Rotate says."""
    runs = _runs(text)
    directions: Counter[int] = Counter()
    for run in runs:
        directions[run.style.turns] += len(run.text)
    turns = max(directions, key=directions.__getitem__, default=0)
    if runs and page.get_rotation() != 90 * turns:
        page.set_rotation(90 * turns)  # PDFium orders text by the page as it is shown
        runs = _runs(page.get_textpage())
    left, bottom, right, top = page.get_bbox()
    corners = [complex(x, y) / 1j**turns for x, y in ((left, bottom), (right, top))]
    left, right = sorted(corner.real for corner in corners)
    bottom, top = sorted(corner.imag for corner in corners)

    def across(run: _Run) -> float:
        return (complex(run.left, run.baseline) * 1j ** (run.style.turns - turns)).real - left

    return {
        "width": right - left,
        "height": top - bottom or 1.0,
        "has_image": any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])),
        "runs": [
            [run.text, run.left - left, run.right - left, top - run.baseline, *run.style[2:5]]
            for run in runs
            if run.style.turns == turns
        ],
        "sideways": [[run.text, across(run)] for run in runs if run.style.turns != turns],
    }


def _runs(text: pypdfium2.PdfTextPage) -> list[_Run]:
    runs: list[_Run] = []
    for word in _words(text):
        if word.text.strip() in _LONE_ACCENTS:
            continue  # TeX draws them apart, and PDFium then puts them anywhere in the line
        if not math.isfinite(word.left + word.right + word.baseline):
            continue
        if word.text[0] == _GUESSED_SPACE:
            word.text = " " * bool(runs and _is_space(runs[-1], word)) + word.text[1:]
        if runs and _adjoins(last := runs[-1], word):
            last.text += word.text
            last.right = word.right
        else:
            runs.append(word)
    # A tool that lays one PDF over another may tag a whole page as a watermark.
    if sum(len(run.text) for run in runs if run.style.is_furniture) > _MOST_FURNITURE_CHARACTERS:
        return runs
    return [run for run in runs if not run.style.is_furniture]


def _is_space(run: _Run, word: _Run) -> bool:
    """PDFium also sees one at an accent, and in the thin gap between Chinese and a number."""
    is_chinese = max(run.text[-1], word.text[1]) >= "\u2e80"
    return abs(word.left - run.right) > (0.45 if is_chinese else 0.03) * word.style.size


def _adjoins(run: _Run, word: _Run) -> bool:
    size = run.style.size
    return (
        run.style == word.style
        and abs(word.baseline - run.baseline) < 0.1 * size
        and abs(word.left - run.right) < _WIDEST_SPACE * size
    )


def _words(text: pypdfium2.PdfTextPage) -> Iterator[_Run]:
    """Each word that is not slanted, or its part in one text object, with any space before it."""
    handle = text.raw
    characters: list[str] = []
    first = last = 0
    owner, style, space = b"", None, ""
    count = text.count_chars()
    for index in range(count + 1):
        code = raw.FPDFText_GetUnicode(handle, index) if index < count else ord(" ")
        character = "\xad" if code == _LINE_END_HYPHEN else chr(min(code, sys.maxunicode))
        is_blank = character.isspace()
        if character < " " and not is_blank:
            continue
        drawn_by = None if is_blank else raw.FPDFText_GetTextObject(handle, index)
        if characters and (drawn_by is None or bytes(drawn_by) != owner):
            if style and abs(cmath.phase(style.skew)) < _MOST_SKEW:
                yield _word(handle, space + "".join(characters), first, last, style)
            characters, space = [], ""
        if drawn_by is None:
            is_guess = index == count or raw.FPDFText_IsGenerated(handle, index)
            space = space or _GUESSED_SPACE if is_guess else " "
            continue
        if not characters:
            first = index
            if bytes(drawn_by) != owner:
                owner, style = bytes(drawn_by), _style(handle, index, drawn_by)
        characters.append(character)
        last = index


def _word(handle: Any, text: str, first: int, last: int, style: _Style) -> _Run:
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    raw.FPDFText_GetCharOrigin(handle, first, x, y)
    raw.FPDFText_GetLooseCharBox(handle, last, box)
    turn = 1j**style.turns * style.skew
    origin = complex(x.value, y.value) / turn
    corners = complex(box.left, box.bottom) / turn, complex(box.right, box.top) / turn
    return _Run(text, origin.real, max(corners[0].real, corners[1].real), origin.imag, style)


def _style(handle: Any, index: int, drawn_by: Any) -> _Style:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    font_size = raw.FPDFText_GetFontSize(handle, index)
    along = complex(matrix.a, matrix.b) * math.copysign(1, font_size)
    # The height at right angles to the baseline, which a slant for italics does not change.
    size = abs(font_size * (matrix.a * matrix.d - matrix.b * matrix.c)) / (abs(along) or 1)
    if not math.isfinite(size):
        size, along = 1, 1
    turns = round(cmath.phase(along) / (math.pi / 2)) % 4
    skew = cmath.phase(along / 1j**turns)
    return _Style(
        turns,
        cmath.rect(1, skew),
        min(round(size, 1), _LARGEST_SIZE) or 1.0,
        _face(handle, index, drawn_by),
        _is_faint(handle, index),
        _is_tagged_furniture(drawn_by),
    )


def _face(handle: Any, index: int, drawn_by: Any) -> str:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    if symbols := _SYMBOL_FONT.search(name.value):
        return symbols[0].decode()
    # Word makes Chinese bold by outlining it.
    outlined = raw.FPDFTextObj_GetTextRenderMode(drawn_by) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    if outlined or _BOLD_FONT.search(name.value):
        return "bold"
    return "code" if _CODE_FONT.search(name.value) else ""


def _is_faint(handle: Any, index: int) -> bool:
    """Whether the ink is see-through or pale. White is for text on a dark ground."""
    channels = [ctypes.c_uint() for _ in "RGBA"]
    if not raw.FPDFText_GetFillColor(handle, index, *channels):
        return False
    *colour, opacity = (channel.value for channel in channels)
    return 0 < opacity <= 128 or 165 <= min(colour) < 250


def _is_tagged_furniture(drawn_by: Any) -> bool:
    """An artifact with a subtype is a header, a footer or a watermark."""
    name, length = (ctypes.c_ushort * 16)(), ctypes.c_ulong()
    for number in range(raw.FPDFPageObj_CountMarks(drawn_by)):
        mark = raw.FPDFPageObj_GetMark(drawn_by, number)
        if raw.FPDFPageObjMark_GetParamValueType(mark, b"Subtype") == raw.FPDF_OBJECT_NAME:
            raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length)
            return bytes(name).startswith("Artifact".encode("utf-16-le"))
    return False


if __name__ == "__main__":
    main()
