"""The LangChain compressor and the LlamaIndex postprocessor, in those libraries' own pipelines."""

import asyncio
import copy
import importlib
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from langchain_classic.retrievers import ContextualCompressionRetriever
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import MockEmbedding, VectorStoreIndex, schema
from llama_index.core.llms import MockLLM
from llama_index.core.schema import MetadataMode, NodeWithScore, TextNode
from running import NOTICE, library

from kse_edge.runtime.integrations.langchain import KeySentenceCompressor
from kse_edge.runtime.integrations.llamaindex import KeySentencePostprocessor

QUERY = "退款几天到账"
ANSWER = "退款会在三个工作日内到账。"
PASSAGES = [
    NOTICE,
    f"渡轮明天停航。已购票的旅客可以申请退款。{ANSWER}码头照常开放。",
    "社区食堂下周一开业。六十岁以上的老人用餐打八折。午餐从十一点供应到一点。",
    " ",
]
KINDS = [KeySentenceCompressor, KeySentencePostprocessor]
# From before the first import, it stops and records each try to reach or look up a host.
OFFLINE = """
import socket, sys
tries = []
def forbid(event, arguments):
    if event.startswith(("socket.connect", "socket.send", "socket.getaddr", "socket.gethostby")):
        tries.append(event)
        raise OSError("offline")
sys.addaudithook(forbid)

import asyncio
from test_integrations import ANSWER, QUERY, query_engine, retriever
assert ANSWER in str(retriever().invoke(QUERY)) and asyncio.run(retriever().ainvoke(QUERY))
assert ANSWER in str(query_engine().query(QUERY)) and asyncio.run(query_engine().aquery(QUERY))
assert tries == [], tries

with socket.create_server(("127.0.0.1", 0)) as own, socket.socket() as client:
    try:
        client.connect(own.getsockname())
    except OSError:
        pass
assert tries == ["socket.connect"], "the guard is not working"
"""


def documents():
    return [Document(text, id=f"p{n}", metadata={"page": n}) for n, text in enumerate(PASSAGES)]


def nodes():
    return [
        TextNode(
            text=text,
            id_=f"p{n}",
            metadata={"page": n, "owner": "archive"},
            excluded_llm_metadata_keys=["owner"],
            start_char_idx=100 * n,
        )
        for n, text in enumerate(PASSAGES)
    ]


def retriever(**limits):
    store = InMemoryVectorStore.from_documents(documents(), DeterministicFakeEmbedding(size=8))
    return ContextualCompressionRetriever(
        base_retriever=store.as_retriever(search_kwargs={"k": len(PASSAGES)}),
        base_compressor=KeySentenceCompressor(extractor=library(), **limits),
    )


def query_engine(**limits):
    """Its language model answers with the prompt that it was given."""
    index = VectorStoreIndex(nodes(), embed_model=MockEmbedding(embed_dim=8))
    postprocessor = KeySentencePostprocessor(extractor=library(), **limits)
    return index.as_query_engine(
        llm=MockLLM(), similarity_top_k=len(PASSAGES), node_postprocessors=[postprocessor]
    )


def compressed(ids, **limits):
    """The id, text and places that `compress` leaves of each of these passages."""
    shares = library().compress(QUERY, [PASSAGES[int(each[1:])] for each in ids], **limits)
    fields = ("start", "end", "score", "rank")
    return [
        (
            name,
            "\n".join(each.text for each in share),
            [{field: getattr(each, field) for field in fields} for each in share],
        )
        for name, share in zip(ids, shares, strict=True)
        if share
    ]


def shorten(step, passages, query=QUERY):
    if isinstance(step, KeySentenceCompressor):
        kept = step.compress_documents(list(map(Document, passages)), query)
        return [each.page_content for each in kept]
    found = [NodeWithScore(node=TextNode(text=text)) for text in passages]
    return [each.text for each in step.postprocess_nodes(found, query_str=query)]


def test_the_pipelines_use_no_network(tmp_path):
    """With no cache of the user's, and no setting that turns tracing on or off."""
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "SYSTEMROOT")}
    homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(tmp_path))
    paths = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    subprocess.run([sys.executable, "-c", OFFLINE], env=kept | homes | paths, check=True)


@pytest.mark.parametrize("limits", [{"max_chars": 60}, {"top_k": 1}, {"ratio": 0.5}])
def test_a_langchain_retriever_returns_what_compress_keeps(limits):
    pipeline = retriever(**limits)
    retrieved = [each.id for each in pipeline.base_retriever.invoke(QUERY)]
    kept = pipeline.invoke(QUERY)
    actual = [(each.id, each.page_content, each.metadata["key_sentences"]) for each in kept]
    assert actual == compressed(retrieved, **limits) != []
    assert all(each.id == f"p{each.metadata['page']}" for each in kept)
    assert asyncio.run(pipeline.ainvoke(QUERY)) == kept


@pytest.mark.parametrize("limits", [{"max_chars": 60}, {"top_k": 1}, {"ratio": 0.5}])
def test_a_llamaindex_engine_cites_what_compress_keeps(limits):
    engine = query_engine(**limits)
    scores = {each.id_: each.score for each in engine.retriever.retrieve(QUERY)}
    kept = engine.query(QUERY).source_nodes
    actual = [(each.id_, each.text, each.metadata["key_sentences"]) for each in kept]
    assert actual == compressed(list(scores), **limits) != []
    for each in kept:
        assert (each.score, each.metadata["owner"]) == (scores[each.id_], "archive")
        assert each.node.start_char_idx == 100 * each.metadata["page"]
    assert asyncio.run(engine.aquery(QUERY)).source_nodes == kept


def test_the_models_see_the_kept_text_and_no_added_metadata():
    response = query_engine(top_k=1).query(QUERY)
    [kept] = response.source_nodes
    assert f"page: 1\n\n{ANSWER}\n" in str(response)
    assert not any(each in str(response) for each in ("key_sentences", "archive", "渡轮"))
    assert kept.node.get_content(MetadataMode.EMBED) == f"page: 1\nowner: archive\n\n{ANSWER}"


def test_documents_are_left_unchanged():
    given = documents()
    kept = KeySentenceCompressor(extractor=library()).compress_documents(given, QUERY)
    assert given == documents()
    assert json.loads(json.dumps(kept[0].metadata)) == kept[0].metadata


@pytest.mark.parametrize("kind", [TextNode, schema.Document])
def test_nodes_are_left_unchanged(kind):
    given = [NodeWithScore(node=kind(text=PASSAGES[1], metadata={"page": 1}), score=0.5)]
    before = copy.deepcopy(given)
    step = KeySentencePostprocessor(extractor=library(), top_k=1)
    [kept] = step.postprocess_nodes(given, query_str=QUERY)
    assert (type(kept.node), kept.get_content()) == (kind, ANSWER)
    assert given == before


def test_pictures_pass_through():
    picture = schema.MediaResource(data=b"pixels", mimetype="image/png")
    media = [schema.ImageNode(image="cGl4ZWxz", text=NOTICE), schema.Node(image_resource=picture)]
    given = [NodeWithScore(node=each) for each in [*media, *nodes()]]
    step = KeySentencePostprocessor(extractor=library(), top_k=1)
    *passed, kept = step.postprocess_nodes(given, query_str=QUERY)
    assert (passed, kept.text) == (given[:2], ANSWER)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [20, 200])
def test_the_default_is_a_fifth_of_the_text(kind, count):
    passages = [f"第{n}号窗口今天照常办理业务。请在第{n}排等候。" for n in range(count)] + PASSAGES
    fifth = sum(map(len, passages)) // 5
    kept = shorten(kind(extractor=library()), passages)
    assert kept == shorten(kind(extractor=library(), max_chars=fifth), passages)
    assert 0.8 * fifth < len("".join(kept).replace("\n", "")) <= fifth


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_has_room_for_the_answer_in_a_short_text(kind):
    assert shorten(kind(extractor=library()), [f"好的。{ANSWER}"]) == [ANSWER]


@pytest.mark.parametrize("kind", KINDS)
def test_there_may_be_nothing_to_keep(kind):
    step = kind(extractor=library())
    assert shorten(step, []) == shorten(step, ["", "\n"]) == []
    assert shorten(kind(extractor=library(), min_score=1), [NOTICE]) == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_bundled_model_is_the_default_and_survives_pickling(kind):
    step = pickle.loads(pickle.dumps(kind(top_k=1)))
    assert shorten(step, PASSAGES) == [ANSWER]
    assert json.loads(step.model_dump_json())["top_k"] == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{"max_chars": 0}, {"ratio": 2}, {"top_n": 3}])
def test_a_bad_option_is_refused_at_once(kind, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        kind(extractor=library(), **options)


@pytest.mark.parametrize("kind", KINDS)
def test_a_blank_query_is_refused(kind):
    with pytest.raises(ValueError, match="no words"):
        shorten(kind(extractor=library()), PASSAGES, " ")


def test_the_postprocessor_asks_for_a_query():
    with pytest.raises(ValueError, match="needs a query"):
        KeySentencePostprocessor(extractor=library()).postprocess_nodes([])


@pytest.mark.parametrize(
    ("extra", "needed"),
    [("langchain", "langchain_core.callbacks"), ("llamaindex", "llama_index.core.schema")],
)
def test_a_missing_extra_is_named(extra, needed, monkeypatch):
    module = f"kse_edge.runtime.integrations.{extra}"
    monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, needed, None)
    with pytest.raises(ImportError, match=rf"pip install '\.\[{extra}\]'"):
        importlib.import_module(module)
