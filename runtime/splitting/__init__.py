"""Text and its blocks -> sentence and clause spans, with exact offsets, in linear time."""

from kse_edge.runtime.splitting.blocks import Block, Document
from kse_edge.runtime.splitting.clauses import split_clauses
from kse_edge.runtime.splitting.sentences import split_document, split_sentences
from kse_edge.runtime.splitting.spans import Sentence, Span
from kse_edge.runtime.splitting.wraps import unwrap

__all__ = [
    "Block",
    "Document",
    "Sentence",
    "Span",
    "split_clauses",
    "split_document",
    "split_sentences",
    "unwrap",
]
