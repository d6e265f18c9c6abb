"""A LlamaIndex node postprocessor."""

from kse_edge.runtime.extras import requires_extra

with requires_extra("llamaindex", "The LlamaIndex postprocessor"):
    from llama_index.core.postprocessor.types import BaseNodePostprocessor
    from llama_index.core.schema import BaseNode, ImageNode, Node, NodeWithScore, QueryBundle

    from kse_edge.runtime.integrations.compression import Compression, Excerpt


class KeySentencePostprocessor(Compression, BaseNodePostprocessor):
    """Keeps the sentences that best answer the query, under one budget for all the nodes."""

    @classmethod
    def class_name(cls) -> str:
        return "KeySentencePostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        if query_bundle is None:
            raise ValueError("The postprocessor needs a query. Pass query_str or query_bundle.")
        texts = ["" if _has_media(each.node) else each.get_content() for each in nodes]
        results = []
        for each, kept in zip(nodes, self._excerpts(query_bundle.query_str, texts), strict=True):
            if kept:
                results.append(NodeWithScore(node=_shortened(each.node, kept), score=each.score))
            elif _has_media(each.node):
                results.append(each)
        return results


def _has_media(node: BaseNode) -> bool:
    """A picture may answer though its caption does not, so such a node is left alone."""
    if isinstance(node, Node):
        return any((node.image_resource, node.audio_resource, node.video_resource))
    return isinstance(node, ImageNode)


def _shortened(node: BaseNode, kept: Excerpt) -> BaseNode:
    copy = node.model_copy()
    copy.set_content(kept.text)
    copy.metadata = node.metadata | kept.metadata
    copy.excluded_llm_metadata_keys = [*node.excluded_llm_metadata_keys, *kept.metadata]
    copy.excluded_embed_metadata_keys = [*node.excluded_embed_metadata_keys, *kept.metadata]
    return copy
