"""Read the prose of a PDF."""

import io
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

from kse_edge.runtime.documents.pdf_characters import plain_characters, tidy
from kse_edge.runtime.documents.pdf_furniture import (
    without_headers,
    without_line_numbers,
    without_watermarks,
)
from kse_edge.runtime.documents.pdf_kinds import mark_kinds, mark_outline
from kse_edge.runtime.documents.pdf_layout import Body, Line, Passage, Run, main_size
from kse_edge.runtime.documents.pdf_lines import page_lines
from kse_edge.runtime.documents.pdf_paragraphs import join_lines
from kse_edge.runtime.documents.pdf_resuming import resume_paragraphs
from kse_edge.runtime.documents.pdf_tables import join_rows
from kse_edge.runtime.documents.pdf_text import write_document
from kse_edge.runtime.extras import requires_extra
from kse_edge.runtime.splitting import Document

MAX_MEMORY_BYTES = 512 * 2**20
MAX_SECONDS = 60
_SIDE_MARGIN = 0.1  # of the page's width
# Keeps this folder and the current one off the path, where an html.py would hide the standard one.
_RUN_SCRIPT = (
    "import sys; sys.path = list(filter(None, sys.path)); del sys.argv[0]; "
    "import runpy; runpy.run_path(sys.argv[0], run_name='__main__')"
)


def pdf_prose(file: BinaryIO) -> Document:
    """The blocks, each on one line, without watermarks, headers, footers and numbering."""
    found = _run_worker(file)
    heights = [page["height"] for page in found]
    runs = [[_plain(Run(*run)) for run in page["runs"]] for page in found]
    runs = without_line_numbers(without_watermarks(runs, heights))
    size = main_size(run for page in runs for run in page)
    pages = [page_lines(page, number, size) for number, page in enumerate(runs)]
    body = Body([line for page in pages for line in page])
    pages = without_headers(pages, heights, body)
    _refuse_scans(pages, [page["has_image"] for page in found])
    passages = join_rows(join_lines([line for page in pages for line in page], body))
    mark_kinds(passages, body)
    passages = resume_paragraphs(passages, body)
    mark_outline(passages, body)
    passages += _sideways(found)
    # A paragraph that runs on to the next page comes after its own page's footnotes.
    passages.sort(key=lambda passage: (passage.first.page, passage.last.page))
    return write_document(passages, len(pages))


def _plain(run: Run) -> Run:
    return run._replace(text=plain_characters(run.text, run.face))


def _refuse_scans(pages: list[list[Line]], have_images: list[bool]) -> None:
    if not any(pages):
        raise ValueError("the PDF has no text; if it is a scan, run OCR on it first")
    scans = sum(has_image and not page for page, has_image in zip(pages, have_images, strict=True))
    if 2 * scans > len(pages):
        raise ValueError(
            f"{scans} of the PDF's {len(pages)} pages are scans with no text; run OCR on it first"
        )


def _sideways(pages: list[dict[str, Any]]) -> list[Passage]:
    """Text that runs up or down a page, such as a chart's axis. In a margin it is only a stamp."""
    passages = []
    for number, page in enumerate(pages):
        margin = _SIDE_MARGIN * page["width"]
        inner = [
            text.strip() for text, x in page["sideways"] if margin < x < page["width"] - margin
        ]
        if text := tidy(plain_characters(" ".join(inner))):
            passages.append(Passage([Line(text, 0, 0, 0, 1, "", number)], "aside"))
    return passages


def _run_worker(file: BinaryIO) -> list[dict[str, Any]]:
    with requires_extra("documents", "Reading a PDF"):
        if find_spec("pypdfium2") is None:
            raise ModuleNotFoundError(name="pypdfium2")
    script = Path(__file__).with_name("pdf_worker.py")
    command = [sys.executable, "-c", _RUN_SCRIPT, str(script), str(MAX_MEMORY_BYTES)]
    # A file on disk is handed over open, so that neither process holds a copy of it.
    data, stdin = (file.getvalue(), None) if isinstance(file, io.BytesIO) else (None, file)
    try:
        worker = subprocess.run(
            command, input=data, stdin=stdin, capture_output=True, timeout=MAX_SECONDS, check=True
        )
    except subprocess.TimeoutExpired:
        raise ValueError(f"the PDF takes more than {MAX_SECONDS} s to read; split it up") from None
    except subprocess.CalledProcessError:
        raise ValueError(
            f"the PDF is damaged, or unpacks to more than {MAX_MEMORY_BYTES // 2**20} MiB; "
            "save it again or split it up"
        ) from None
    reply = json.loads(worker.stdout)
    if "error" in reply:
        raise ValueError(reply["error"])
    pages: list[dict[str, Any]] = reply["pages"]
    return pages
