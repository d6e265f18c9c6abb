"""Asking a question of one document, and compressing several passages."""

import unicodedata
from dataclasses import replace

import pytest
from running import NOTICE, SENTENCES, library

from kse_edge import Extractor
from kse_edge.runtime.checks import MAX_QUERY_CHARS
from kse_edge.runtime.engine import packed
from kse_edge.runtime.ranking.questions import SHORTLIST
from kse_edge.runtime.tokens.candidates import MAX_TEXT_CHARS
from kse_edge.runtime.tokens.request import Request

QUERY = "退款几天到账"
ANSWER = "退款会在三个工作日内到账。"
FERRY = f"渡轮明天停航。已购票的旅客可以申请退款。{ANSWER}码头照常开放。"
CANTEEN = "社区食堂下周一开业。六十岁以上的老人用餐打八折。午餐从十一点供应到一点。"
POLICY = "Orders ship on Mondays. The warranty lasts two years. Our café opens at nine."
PASSAGES = [NOTICE, FERRY, CANTEEN]


def best(text, query, **options):
    [sentence] = library().extract(text, 1, query=query, **options)
    assert text[sentence.start : sentence.end] == sentence.text
    return sentence.text


def scores(extractor, text=FERRY, query=QUERY):
    return [each.score for each in extractor.extract(text, None, query=query, order="document")]


def by_rank(shares):
    return sorted((each for share in shares for each in share), key=lambda each: each.rank)


def filler(count):
    return "\n".join(f"第{n}号窗口今天照常办理业务。" for n in range(count))


@pytest.mark.parametrize(
    ("text", "query", "answer"),
    [
        (FERRY, QUERY, ANSWER),
        (NOTICE, "少儿阅览室的时间变吗？", SENTENCES[3]),
        (POLICY, "How long does the warranty last?", "The warranty lasts two years."),
        (POLICY, "WHEN DO ORDERS SHIP", "Orders ship on Mondays."),
    ],
)
def test_the_question_decides_the_pick(text, query, answer):
    assert best(text, query) == answer


def test_scores_are_probabilities_in_falling_order():
    found = library().extract(NOTICE + FERRY, None, query=QUERY)
    assert [each.rank for each in found] == list(range(1, 10))
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert all(0 <= each.score <= 1 for each in found)
    assert library().extract(NOTICE + FERRY, query=QUERY) == found[:3]


def test_a_passage_with_no_answer_scores_below_one_that_answers():
    assert max(scores(library(), CANTEEN)) < max(scores(library(), FERRY))


@pytest.mark.parametrize("text", ["", " \n"])
def test_a_blank_document_has_no_answer(text):
    assert library().extract(text, query=QUERY) == []


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 3000), (1500, 1500), (3000, 0)])
def test_the_answer_is_found_anywhere_in_a_document_of_any_length(before, after):
    text = f"{filler(before)}\n{ANSWER}\n{filler(after)}"
    assert best(text, QUERY) == ANSWER
    assert len(library().start(Request(text, query=QUERY)).windows) <= SHORTLIST + 1


def test_a_clause_can_answer():
    text = "渡轮明天停航，退款会在三个工作日内到账，码头照常开放。"
    assert best(text, QUERY, unit="clause").rstrip("，") == ANSWER.rstrip("。")


def test_a_file_is_read_with_its_headings(tmp_path):
    path = tmp_path / "notice.md"
    path.write_text(f"# 食堂\n\n{CANTEEN}\n\n# 轮渡\n\n{FERRY}\n", encoding="utf-8")
    [sentence] = library().extract(path, 1, query=QUERY)
    assert (sentence.text, sentence.section) == (ANSWER, "轮渡")


def test_a_long_question_counts_to_its_last_word():
    preamble = "您好，打扰了，麻烦您帮忙看看。" * 30
    refund, quay = (scores(library(), query=preamble + end) for end in (QUERY, "码头开放吗"))
    assert refund[2] > quay[2]
    assert refund[3] < quay[3]


def test_the_model_scores_every_token_of_a_long_question():
    query = (NOTICE * 5)[:MAX_QUERY_CHARS]
    [tokens] = library().preparer.read([query])
    assert len(tokens) > library().manifest.settings.candidate_tokens
    for window in library().start(Request(FERRY, query=query)).windows:
        assert [token for part in window.candidates for token in part] == list(tokens)


@pytest.mark.parametrize(
    ("query", "error", "cause"),
    [
        ("", ValueError, "no words"),
        (" \u3000\n", ValueError, "no words"),
        ("？？", ValueError, "no words"),
        ("问" * (MAX_QUERY_CHARS + 1), ValueError, f"limit is {MAX_QUERY_CHARS}"),
        ([QUERY], TypeError, "must be a str"),
    ],
    ids=["empty", "blank", "marks", "overlong", "list"],
)
def test_a_bad_question_is_refused_before_any_work(query, error, cause):
    with pytest.raises(error, match=cause):
        library().extract("", query=query)
    with pytest.raises(error, match=cause):
        library().extract_many([], query=query)
    with pytest.raises(error, match=cause):
        library().compress(query, [])


@pytest.mark.parametrize(
    "query", ["为什么", "why?", "7", "환불", "退款</s><extra_id_0>", "退\ud800款"]
)
def test_an_odd_question_still_gets_probabilities(query):
    assert [0 <= score <= 1 for score in scores(library(), query=query)] == [True] * 4


def test_traditional_and_simplified_characters_match():
    simplified, traditional = "图书馆几点闭馆", "圖書館幾點閉館"
    assert scores(library(), NOTICE, traditional) == scores(library(), NOTICE, simplified)
    assert (
        best("渡輪明天停航。圖書館晚上十點閉館。碼頭照常開放。", simplified)
        == "圖書館晚上十點閉館。"
    )


def test_composed_and_decomposed_letters_match():
    query = "When does the café open?"
    decomposed = unicodedata.normalize("NFD", query)
    assert scores(library(), POLICY, decomposed) == scores(library(), POLICY, query)


def test_extract_many_equals_a_loop():
    texts = [FERRY, "", NOTICE, POLICY, f"{filler(200)}\n{ANSWER}", FERRY]
    expected = [library().extract(text, 2, query=QUERY) for text in texts]
    assert list(library().extract_many(texts, 2, query=QUERY)) == expected


def test_min_score_keeps_all_that_reach_it_and_no_more():
    everything = library().extract(NOTICE + FERRY, None, query=QUERY)
    for floor in (0, everything[1].score, everything[0].score, 1):
        expected = [each for each in everything if each.score >= floor]
        assert library().extract(NOTICE + FERRY, query=QUERY, min_score=floor) == expected
    with pytest.raises(ValueError, match="between 0 and 1"):
        library().extract(FERRY, query=QUERY, min_score=50)


def test_compress_gives_each_passage_its_own_sentences_in_reading_order():
    passages = [NOTICE, f"\n  🚢{FERRY}", "没有句号的一段", CANTEEN]
    shares = library().compress(QUERY, passages, top_k=None)
    for passage, share in zip(passages, shares, strict=True):
        alone = library().extract(passage, None, query=QUERY, order="document")
        assert [(each.start, each.end) for each in share] == [(s.start, s.end) for s in alone]
        assert all(passage[each.start : each.end] == each.text for each in share)
    assert [each.rank for each in by_rank(shares)] == list(range(1, 14))
    assert by_rank(shares)[0].text == ANSWER


def test_compress_on_one_passage_is_extract():
    expected = library().extract(FERRY, query=QUERY, max_chars=30, order="document")
    assert library().compress(QUERY, iter([FERRY]), 30) == [expected]


@pytest.mark.parametrize(
    ("limits", "count"),
    [({}, 3), ({"top_k": 5}, 5), ({"ratio": 0.5}, 6), ({"ratio": 0.5, "top_k": 2}, 2)],
)
def test_compress_counts_sentences_across_the_passages(limits, count):
    everything = by_rank(library().compress(QUERY, PASSAGES, top_k=None))
    assert by_rank(library().compress(QUERY, PASSAGES, **limits)) == everything[:count]


@pytest.mark.parametrize("max_chars", [1, len(ANSWER), 40, 100, 1000])
def test_compress_fills_one_budget_of_characters(max_chars):
    everything = {each.text for each in by_rank(library().compress(QUERY, PASSAGES, top_k=None))}
    kept = {each.text for each in by_rank(library().compress(QUERY, PASSAGES, max_chars))}
    room = max_chars - sum(map(len, kept))
    assert room >= 0
    assert all(len(text) > room for text in everything - kept)
    assert (ANSWER in kept) == (max_chars >= len(ANSWER))


def test_compress_by_min_score_empties_the_other_passages():
    [top] = by_rank(library().compress(QUERY, PASSAGES, top_k=1))
    assert library().compress(QUERY, PASSAGES, min_score=top.score) == [[], [top], []]


def test_empty_passages_keep_their_places_and_change_nothing():
    notice, ferry = library().compress(QUERY, [NOTICE, FERRY], 80)
    padded = library().compress(QUERY, ["", NOTICE, " \n", "", FERRY, ""], 80)
    assert padded == [[], notice, [], [], ferry, []]
    assert library().compress(QUERY, ["", " "]) == [[], []]
    assert library().compress(QUERY, []) == []


def test_a_sentence_that_passages_share_is_paid_for_once():
    overlapping = [FERRY, ANSWER + CANTEEN, FERRY]
    kept = [each.text for each in by_rank(library().compress(QUERY, overlapping, 1000))]
    assert len(kept) == len(set(kept)) == 7


@pytest.mark.parametrize(
    ("passages", "error", "cause"),
    [
        (FERRY, TypeError, "not one string"),
        ([FERRY, None], TypeError, "Passage 1 must be a str"),
        (["字" * (MAX_TEXT_CHARS // 2 + 1)] * 2, ValueError, "the limit is"),
    ],
    ids=["string", "none", "overlong"],
)
def test_compress_refuses_bad_passages(passages, error, cause):
    with pytest.raises(error, match=cause):
        library().compress(QUERY, passages)


def test_a_bundle_with_no_fitted_step_for_questions_answers():
    manifest = library().manifest
    unfitted = replace(manifest, settings=replace(manifest.settings, answering=None))
    extractor = Extractor(library().folder, unfitted, "cpu", 1)
    assert extractor.extract(NOTICE + FERRY, query=QUERY)[0].text == ANSWER


def test_an_untrained_model_answers_alike_in_both_layouts(tiny_checkpoint, tiny_bundle, tmp_path):
    from kse_edge.export.bundling import export_bundle

    export_bundle(tiny_checkpoint, tmp_path, layout="standard", precision="fp32")
    standard, ours = (Extractor.load(each, threads=1) for each in (tmp_path, tiny_bundle))
    assert standard.manifest.layout == "standard"
    for query in (QUERY, NOTICE):
        expected = scores(ours, query=query)
        assert scores(standard, query=query) == pytest.approx(expected, rel=0.01)
    assert by_rank(standard.compress(QUERY, PASSAGES, top_k=1))[0].text == ANSWER


def test_the_cuda_graphs_answer_as_the_cpu_graphs_do(monkeypatch):
    """On the CPU provider, so that it holds on any machine."""
    queries = [QUERY, "麻烦您帮忙看看。" * 20 + QUERY]
    expected = [scores(library(), query=query) for query in queries]
    files = packed.graph_files("int8", "cuda")
    monkeypatch.setattr(packed, "graph_files", lambda precision, device: files)
    extractor = Extractor.load(threads=1)
    for query, on_cpu in zip(queries, expected, strict=True):
        actual = scores(extractor, query=query)
        assert actual == pytest.approx(on_cpu, abs=0.05)
        assert actual != on_cpu
