"""Bytes -> text and blocks, for each format that holds one document."""

from kse_edge.runtime.documents.decoding import decode_text
from kse_edge.runtime.documents.formats import (
    DOCUMENT_SUFFIXES,
    MAX_FILE_BYTES,
    load_document,
    parse_document,
    read_document,
)

__all__ = [
    "DOCUMENT_SUFFIXES",
    "MAX_FILE_BYTES",
    "decode_text",
    "load_document",
    "parse_document",
    "read_document",
]
