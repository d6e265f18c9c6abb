"""Read the prose of a PDF."""

import json
import re
import subprocess
import sys
import unicodedata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kse_edge.runtime.documents.pdf_pages import Line, Page, body_style, without_furniture
from kse_edge.runtime.documents.pdf_paragraphs import join_paragraphs
from kse_edge.runtime.extras import requires_extra
from kse_edge.runtime.splitting import Document

MAX_MEMORY_BYTES = 512 * 2**20
MAX_SECONDS = 60
# Fonts often map a glyph to a look-alike: a Kangxi radical for 一, or the ligature ﬁ.
_LOOK_ALIKES = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0x2F00, 0x2FD6), *range(0xFB00, 0xFB07))
}
_SPACE_IN_CHINESE = re.compile("(?<=[\u3001-\u9fff，；：！？]) (?=[\u3001-\u9fff，；：！？])")


def pdf_prose(data: bytes) -> Document:
    """The paragraphs, each on one line, without page headers, footers and numbers."""
    found = _run_worker(data)
    pages = [
        Page([Line(_clean(text), *place) for text, *place in page["lines"]], page["height"])
        for page in found
    ]
    body = body_style(pages)
    pages = without_furniture(pages, body)
    scans = sum(raw["has_image"] and not page.lines for raw, page in zip(found, pages, strict=True))
    if not any(page.lines for page in pages):
        raise ValueError("the PDF has no text; if it is a scan, run OCR on it first")
    if 2 * scans > len(pages):
        raise ValueError(
            f"{scans} of the PDF's {len(pages)} pages are scans with no text; run OCR on it first"
        )
    return Document("\n\n".join(join_paragraphs(pages, body)))


def _run_worker(data: bytes) -> list[dict[str, Any]]:
    with requires_extra("documents", "Reading a PDF"):
        if find_spec("pypdfium2") is None:
            raise ModuleNotFoundError(name="pypdfium2")
    # -P keeps this folder's html.py from hiding the standard library's.
    script = Path(__file__).with_name("pdf_worker.py")
    command = [sys.executable, "-P", str(script), str(MAX_MEMORY_BYTES)]
    try:
        worker = subprocess.run(
            command, input=data, capture_output=True, timeout=MAX_SECONDS, check=True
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


def _clean(text: str) -> str:
    # Characters outside the BMP arrive as surrogate pairs.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _SPACE_IN_CHINESE.sub("", text.translate(_LOOK_ALIKES))
