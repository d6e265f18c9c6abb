"""Text -> sentence and clause spans, with exact offsets, in linear time."""

from kse_edge.runtime.splitting.clauses import split_clauses
from kse_edge.runtime.splitting.sentences import split_sentences
from kse_edge.runtime.splitting.spans import Span
from kse_edge.runtime.splitting.wraps import unwrap

__all__ = ["Span", "split_clauses", "split_sentences", "unwrap"]
