"""Choose a reader by a file's first bytes and its suffix. Readers load on first use."""

import os
from pathlib import Path

from kse_edge.runtime.documents.decoding import decode_text
from kse_edge.runtime.splitting import Document

_MARKDOWN_SUFFIXES = {".md", ".markdown"}
_HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
DOCUMENT_SUFFIXES = frozenset({".txt", ".docx", ".pdf", *_MARKDOWN_SUFFIXES, *_HTML_SUFFIXES})

MAX_FILE_BYTES = 128 * 2**20
MAX_TEXT_BYTES = 16 * 2**20
_OFFICE_BINARY = b"\xd0\xcf\x11\xe0"


def read_document(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The text of a file: all of a plain one, the prose of any other."""
    return load_document(path, encoding).text


def load_document(path: str | os.PathLike[str], encoding: str | None = None) -> Document:
    """The text that `read_document` gives, with its structure."""
    path = Path(path)
    with path.open("rb") as file:
        data = bytearray()
        # In pieces, because a pipe has no size and read(n) reserves n bytes.
        while len(data) <= MAX_FILE_BYTES and (piece := file.read(2**20)):
            data += piece
    _check_size(len(data), MAX_FILE_BYTES, "a file")
    return parse_document(bytes(data), path.suffix, encoding)


def parse_document(data: bytes, suffix: str, encoding: str | None = None) -> Document:
    """Like `load_document`, for bytes. `suffix` is like ".md", or empty where there is none."""
    _check_size(len(data), MAX_FILE_BYTES, "a file")
    suffix = suffix.lower()
    if data.startswith((_OFFICE_BINARY, b"{\\rtf")):
        raise ValueError(
            "an old or password-protected Office file, or RTF; save it as .docx without a password"
        )
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        from kse_edge.runtime.documents.pdf import pdf_prose

        return pdf_prose(data)
    if suffix == ".docx" or data.startswith(b"PK\x03\x04"):
        from kse_edge.runtime.documents.docx import docx_prose

        return docx_prose(data)
    _check_size(len(data), MAX_TEXT_BYTES, "text, Markdown or HTML")
    return _parse_text(decode_text(data, encoding), suffix)


def _parse_text(text: str, suffix: str) -> Document:
    if suffix in _MARKDOWN_SUFFIXES:
        from kse_edge.runtime.documents.markdown import markdown_prose

        return markdown_prose(text)
    declares_html = text[:256].lstrip().lower().startswith(("<!doctype html", "<html"))
    if suffix in _HTML_SUFFIXES or (declares_html and suffix != ".txt"):
        from kse_edge.runtime.documents.html import html_prose

        return html_prose([text])
    return Document(text)


def _check_size(size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise ValueError(f"larger than the limit of {limit // 2**20} MiB for {kind}; split it up")
