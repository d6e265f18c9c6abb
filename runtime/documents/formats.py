"""Choose a reader by a file's first bytes and its suffix. Readers load on first use."""

import io
import os
import re
from pathlib import Path
from typing import BinaryIO

from kse_edge.runtime.documents import refusals
from kse_edge.runtime.documents.decoding import decode_text
from kse_edge.runtime.splitting import Document

_MARKDOWN_SUFFIXES = {".md", ".markdown"}
_HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
_SUBTITLE_SUFFIXES = {".srt", ".vtt"}
_PACKAGE_SUFFIXES = {".docx", ".pptx", ".epub"}
DOCUMENT_SUFFIXES = frozenset({".txt", ".pdf", ".eml"}).union(
    _MARKDOWN_SUFFIXES, _HTML_SUFFIXES, _SUBTITLE_SUFFIXES, _PACKAGE_SUFFIXES
)

MAX_FILE_BYTES = 128 * 2**20
MAX_TEXT_BYTES = 16 * 2**20
_START_BYTES = 20_000  # that tell the format
_SUBTITLE_START = re.compile(r"webvtt\s|\d+\s+[\d:,.]{8,12} *--> *\d")
# Headers up to one that only a mail program writes: people type "From:" and "To:" in memos.
_MAIL_START = re.compile(
    rb"(?:(?:[\w-]+:|[ \t]).*\n)*?(?:mime-version|message-id|return-path|received:\s+from)\b",
    re.IGNORECASE,
)


def read_document(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """The text of a file: all of a plain one, the prose of any other."""
    return load_document(path, encoding).text


def load_document(path: str | os.PathLike[str], encoding: str | None = None) -> Document:
    """The text that `read_document` gives, with its structure."""
    path = Path(path)
    with path.open("rb") as file:
        has_size = path.is_file() and path.stat().st_size
        return _parse_file(file if has_size else _read_pipe(file), path.suffix, encoding)


def parse_document(data: bytes, suffix: str, encoding: str | None = None) -> Document:
    """Like `load_document`, for bytes. `suffix` is like ".md", or empty where there is none."""
    return _parse_file(io.BytesIO(data), suffix, encoding)


def _read_pipe(pipe: BinaryIO) -> BinaryIO:
    data = io.BytesIO()
    # In pieces, because read(n) reserves n bytes.
    while data.tell() <= MAX_FILE_BYTES and (piece := pipe.read(2**20)):
        data.write(piece)
    return data


def _parse_file(file: BinaryIO, suffix: str, encoding: str | None) -> Document:
    """Only a reader that needs all the bytes at once is given them."""
    size, suffix = file.seek(0, os.SEEK_END), suffix.lower()
    _check_size(size, MAX_FILE_BYTES, "a file")
    file.seek(0)
    start = file.read(_START_BYTES)
    file.seek(0)
    refusals.refuse_if_unread(start, suffix)
    if suffix == ".pdf" or start.startswith(b"%PDF-"):
        from kse_edge.runtime.documents.pdf import pdf_prose

        return pdf_prose(file)
    if suffix in _PACKAGE_SUFFIXES or start.startswith(b"PK\x03\x04"):
        return _parse_package(file.read(size), suffix)
    if suffix == ".eml" or (suffix not in DOCUMENT_SUFFIXES and _MAIL_START.match(start)):
        from kse_edge.runtime.documents.mail import mail_prose

        return mail_prose(file.read(size), encoding)
    _check_size(size, MAX_TEXT_BYTES, "text, Markdown, HTML or subtitles")
    return _parse_text(decode_text(file.read(size), encoding), suffix)


def _parse_package(data: bytes, suffix: str) -> Document:
    from kse_edge.runtime.documents import archive, docx, epub, pptx

    name = f"{suffix[1:].upper() if suffix in _PACKAGE_SUFFIXES else 'ZIP'} file"
    package = archive.Archive(data, name)
    if epub.CONTAINER in package:
        return epub.epub_prose(archive.Archive(data, name, MAX_TEXT_BYTES))
    for part, advice in refusals.BY_PART.items():
        if part in package:
            raise ValueError(advice)
    main = package.linked("officeDocument") or "word/document.xml"
    if main not in package:
        raise ValueError(refusals.OTHER_ZIP)
    if main.startswith("xl/"):
        raise ValueError(refusals.TABLE)
    return (pptx.pptx_prose if main.startswith("ppt/") else docx.docx_prose)(package, main)


def _parse_text(text: str, suffix: str) -> Document:
    start = text[:256].lstrip().lower() if suffix != ".txt" else ""
    if suffix in _MARKDOWN_SUFFIXES:
        from kse_edge.runtime.documents.markdown import markdown_prose

        return markdown_prose(text)
    if suffix in _HTML_SUFFIXES or start.startswith(("<!doctype html", "<html")):
        from kse_edge.runtime.documents.html import html_prose

        return html_prose(text)
    if suffix in _SUBTITLE_SUFFIXES or _SUBTITLE_START.match(start):
        from kse_edge.runtime.documents.subtitles import subtitle_prose

        return subtitle_prose(text)
    return Document(text)


def _check_size(size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise ValueError(f"larger than the limit of {limit // 2**20} MiB for {kind}; split it up")
