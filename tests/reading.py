"""Shorthand for the tests of the document readers."""

import io
import zipfile

from kse_edge.runtime.documents import parse_document


def parsed(source, suffix):
    return parse_document(source.encode() if isinstance(source, str) else source, suffix)


def blocks(source, suffix):
    """Each block as (kind, level, text)."""
    document = parsed(source, suffix)
    return [(kind, level, document.text[start:end]) for start, end, kind, level in document.blocks]


def paragraphs(source, suffix):
    return [text for *_, text in blocks(source, suffix)]


def prose(source, suffix):
    return [text for kind, _, text in blocks(source, suffix) if kind in ("paragraph", "item")]


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
