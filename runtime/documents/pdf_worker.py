"""A script: a PDF on standard input, its lines and their places as JSON on standard output.

PDFium sets no bound on what a file unpacks to, and is not safe in threads. So it runs in a
process of its own, under a memory limit, and this file imports nothing else from the package.
"""

import contextlib
import json
import sys
from collections.abc import Iterator
from typing import Any

import pypdfium2
from pypdfium2 import raw

MAX_PAGES = 5000
MAX_CHARACTERS = 4_000_000
_LINE_END_HYPHEN = 2  # PDFium's code for it; no line break follows


def main() -> None:
    _limit_memory(int(sys.argv[1]))
    try:
        reply: dict[str, Any] = {"pages": _read_pages(sys.stdin.buffer.read())}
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


def _read_pages(data: bytes) -> list[dict[str, Any]]:
    document = pypdfium2.PdfDocument(data)
    if len(document) > MAX_PAGES:
        raise ValueError(f"the PDF has more than {MAX_PAGES:,} pages; split it up")
    pages = []
    characters = unmapped = 0
    for page in document:
        text = page.get_textpage()
        count = text.count_chars()
        characters += count
        if characters > MAX_CHARACTERS:
            raise ValueError(f"the PDF has more than {MAX_CHARACTERS:,} characters; split it up")
        unmapped += sum(raw.FPDFText_HasUnicodeMapError(text.raw, i) == 1 for i in range(count))
        _, bottom, _, top = page.get_bbox()
        pages.append(
            {
                "height": top - bottom,
                "has_image": any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])),
                "lines": [_describe(text, line, top) for line in _lines(text)],
            }
        )
        page.close()
    if 2 * unmapped > characters:
        raise ValueError("the PDF's fonts do not say which characters they draw; run OCR on it")
    return pages


def _lines(text: pypdfium2.PdfTextPage) -> Iterator[list[tuple[int, str]]]:
    """Each line's characters with their indices, trimmed."""
    line: list[tuple[int, str]] = []
    count = text.count_chars()
    for index in range(count):
        code = raw.FPDFText_GetUnicode(text.raw, index)
        character = "\xad" if code == _LINE_END_HYPHEN else chr(min(code, sys.maxunicode))
        if character >= " " and (line or not character.isspace()):
            line.append((index, character))
        if line and (code in (_LINE_END_HYPHEN, ord("\n")) or index == count - 1):
            while line[-1][1].isspace():
                line.pop()
            yield line
            line = []


def _describe(text: pypdfium2.PdfTextPage, line: list[tuple[int, str]], top: float) -> list[Any]:
    """Text, left and right edges, the baseline's distance from the top, and font size."""
    first, middle, last = line[0][0], line[len(line) // 2][0], line[-1][0]
    while middle > first and raw.FPDFText_IsGenerated(text.raw, middle):
        middle -= 1
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text.raw, middle, matrix)
    size = raw.FPDFText_GetFontSize(text.raw, middle) * abs(complex(matrix.c, matrix.d))
    return [
        "".join(character for _, character in line),
        text.get_charbox(first, loose=True)[0],
        text.get_charbox(last, loose=True)[2],
        top - matrix.f,
        round(abs(size), 1) or 1.0,
    ]


if __name__ == "__main__":
    main()
