"""A LangChain document compressor."""

from collections.abc import Sequence

from kse_edge.runtime.extras import requires_extra

with requires_extra("langchain", "The LangChain compressor"):
    from langchain_core.callbacks import Callbacks
    from langchain_core.documents import BaseDocumentCompressor, Document

    from kse_edge.runtime.integrations.compression import Compression


class KeySentenceCompressor(Compression, BaseDocumentCompressor):
    """Keeps the sentences that best answer the query, under one budget for all the documents."""

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks = None
    ) -> list[Document]:
        """Shortened copies, in the same order, without those of which nothing is kept."""
        excerpts = self._excerpts(query, [each.page_content for each in documents])
        return [
            document.model_copy(
                update={"page_content": kept.text, "metadata": document.metadata | kept.metadata}
            )
            for document, kept in zip(documents, excerpts, strict=True)
            if kept
        ]
