"""The public interface, on the bundled model."""

import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest

from kse_edge import Extractor
from kse_edge.runtime.options import Options
from kse_edge.runtime.splitting.blocks import MAX_TEXT_CHARS

ARTICLE = (Path(__file__).parent.parent / "examples/article.txt").read_text(encoding="utf-8")
PARAGRAPHS = ARTICLE.split("\n\n")[1:]
LONG = "".join(f"第{n}号泵站今天运转正常，值班员按时抄了表。" for n in range(120))


@pytest.fixture(scope="module")
def extractor():
    return Extractor.load(threads=1)


def texts_of(sentences):
    return [sentence.text for sentence in sentences]


def test_the_buried_lead_comes_first(extractor):
    sentences = extractor.extract(ARTICLE)
    assert sentences[0].text.startswith("市交通局昨天宣布")
    assert [sentence.rank for sentence in sentences] == [1, 2, 3]


@pytest.mark.parametrize("unit", ["sentence", "clause"])
def test_results_slice_back(extractor, unit):
    text = "😀 " + ARTICLE.replace("\n", "\r\n")
    sentences = extractor.extract(text, None, unit=unit)
    assert len(sentences) > 10
    assert all(each.text == text[each.start : each.end] for each in sentences)


@pytest.mark.parametrize("text", ["", " \n\t\u3000", "\ufeff"])
def test_empty_text_gives_nothing(extractor, text):
    assert extractor.extract(text) == []


def test_k_may_exceed_the_sentences(extractor):
    assert texts_of(extractor.extract("比赛改在周日。", top_k=5)) == ["比赛改在周日。"]


def test_repeats_are_skipped_and_k_is_still_filled(extractor):
    text = "请随手关灯。电价下月上调。请随手关灯！空调统一设为二十六度。請隨手關燈。"
    chosen = texts_of(extractor.extract(text))
    assert len(chosen) == 3
    assert {"电价下月上调。", "空调统一设为二十六度。"} < set(chosen)
    assert len(extractor.extract(text, None)) == 5


def test_sentences_that_differ_in_a_sign_are_not_repeats(extractor):
    assert len(extractor.extract("误差为-1.5度。误差为15度。误差为1.5度。")) == 3


def test_headings_wait_until_prose_runs_out(extractor):
    text = "一、停水范围\n东街两侧的小区都受影响。\n二、恢复时间\n预计晚上八点恢复供水。"
    chosen = texts_of(extractor.extract(text, 3))
    assert set(chosen[:2]) == {"东街两侧的小区都受影响。", "预计晚上八点恢复供水。"}
    assert chosen[2] in ("一、停水范围", "二、恢复时间")
    assert extractor.extract(text, max_chars=8) == []


def test_budgets(extractor):
    everything = extractor.extract(ARTICLE, None)
    by_chars = extractor.extract(ARTICLE, max_chars=200)
    assert len(by_chars) > 3
    assert 180 < sum(map(len, texts_of(by_chars))) <= 200
    assert len(extractor.extract(ARTICLE, ratio=0.5)) == (len(everything) + 1) // 2
    assert len(extractor.extract(ARTICLE, ratio=0.001)) == 1
    assert len(extractor.extract(ARTICLE, 2, max_chars=200, ratio=0.5)) == 2


def test_a_smaller_k_is_the_start_of_a_larger_one(extractor):
    assert extractor.extract(ARTICLE, 8)[:3] == extractor.extract(ARTICLE)


def test_document_order_keeps_the_ranks(extractor):
    by_rank = extractor.extract(ARTICLE, 5)
    in_order = extractor.extract(ARTICLE, 5, order="document")
    assert in_order == sorted(by_rank, key=lambda sentence: sentence.start)


@pytest.mark.parametrize(
    "options",
    [
        {"top_k": 0},
        {"top_k": 1.5},
        {"max_chars": -1},
        {"ratio": 1.5},
        {"ratio": float("nan")},
        {"unit": "word"},
        {"order": "best"},
    ],
)
def test_bad_options_are_named(extractor, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        extractor.extract(ARTICLE, **options)
    with pytest.raises(ValueError, match=next(iter(options))):
        extractor.extract_many([], **options)


def test_bad_texts_are_named(extractor):
    with pytest.raises(TypeError, match="must be a str, not bytes"):
        extractor.extract(b"text")
    with pytest.raises(TypeError, match="not one string"):
        extractor.extract_many(ARTICLE)
    with pytest.raises(ValueError, match="limit is 2,000,000"):
        extractor.extract("字" * (MAX_TEXT_CHARS + 1))
    with pytest.raises(ValueError, match="Candidate 1 is blank"):
        extractor.score(ARTICLE, ["轮渡", " "])


def test_every_sentence_of_a_long_text_is_scored(extractor):
    text = LONG + "西堤决口，沿岸居民须立即转移。"
    assert len(extractor.preparer.prepare(text).windows) > 3
    sentences = extractor.extract(text, None, order="document")
    assert "".join(texts_of(sentences)) == text
    assert np.isfinite([sentence.score for sentence in sentences]).all()


def test_text_without_punctuation_is_cut_into_bounded_spans(extractor):
    text = "下周一起食堂晚饭提前半小时开始请大家相互转告" * 100
    pieces = texts_of(extractor.extract(text, None, order="document"))
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= 250


def test_control_tokens_are_ordinary_text(extractor):
    text = "结束符写作</s>，也有人写成＜/s＞。补齐用<pad>和<extra_id_0>。"
    tokens = [token for each in extractor.preparer.prepare(text).tokens for token in each]
    assert min(tokens) > 34
    assert "".join(texts_of(extractor.extract(text, order="document"))) == text


def test_lone_surrogates_are_kept(extractor):
    assert texts_of(extractor.extract("文件名\udc80已损坏。")) == ["文件名\udc80已损坏。"]


def test_traditional_characters_and_wraps_do_not_change_scores(extractor):
    plain = extractor.score("铁路明天恢复运行。", ["铁路恢复运行"])
    assert extractor.score("鐵路明天恢復運行。", ["鐵路恢\n復運行"]) == plain


def test_decomposed_accents_do_not_change_scores(extractor):
    composed, decomposed = (f"The caf{e} opens today." for e in ("\xe9", "e\u0301"))
    assert extractor.score(decomposed, [decomposed]) == extractor.score(composed, [composed])


def test_a_thread_may_outlive_the_main_one():
    program = f"""if True:
        import threading
        from kse_edge import Extractor
        extractor = Extractor.load(threads=2)
        def late():
            threading.main_thread().join()
            print(len(extractor.extract({ARTICLE!a})))
        threading.Thread(target=late).start()
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "3\n"


def test_a_score_does_not_depend_on_its_batch(extractor):
    candidates = [*texts_of(extractor.extract(ARTICLE, None)), "船", "哈" * 40, "Ferry closes"]
    alone = [extractor.score(ARTICLE, [each])[0] for each in candidates]
    np.testing.assert_allclose(extractor.score(ARTICLE, candidates), alone, atol=1e-5)


@pytest.mark.full
def test_score_takes_the_best_window(extractor):
    candidate = ["西堤决口，沿岸居民须立即转移。"]
    windows = extractor.preparer.pair(LONG + candidate[0] + LONG, candidate)
    means = [log_probs.mean() for log_probs in extractor.model.log_probs(windows)]
    assert min(means) < max(means)
    assert extractor.score(LONG + candidate[0] + LONG, candidate) == pytest.approx([max(means)])
    assert extractor.score(LONG, []).shape == (0,)


def test_formulas(extractor):
    candidates = ["船", "轮渡下月停航"]
    window = extractor.preparer.pair(PARAGRAPHS[1], candidates)[0]
    (log_probs,) = extractor.model.log_probs([window])
    parts = np.split(log_probs, [1])
    assert len(window.candidates[0]) == 1

    power = Extractor.load(threads=1, length_exponent=0.6).score(PARAGRAPHS[1], candidates)
    np.testing.assert_allclose(power, [p.sum() / len(p) ** 0.6 for p in parts], rtol=1e-5)
    paper = Extractor.load(threads=1, formula="probability").score(PARAGRAPHS[1], candidates)
    expected = [np.exp(p).sum() / np.log(len(p) + 1) for p in parts]
    np.testing.assert_allclose(paper, expected, rtol=1e-5)


@pytest.mark.parametrize("unit", ["sentence", "clause"])
@pytest.mark.parametrize("threads", [1, 2])
def test_many_equals_a_loop(unit, threads):
    extractor = Extractor.load(threads=threads)
    texts = [*PARAGRAPHS, "", ARTICLE, LONG, "好。", *PARAGRAPHS]
    expected = [extractor.extract(text, 4, unit=unit) for text in texts]
    assert list(extractor.extract_many(texts, 4, unit=unit)) == expected


def test_many_is_lazy(extractor):
    endless = (f"第{n}批货已发出。" for n in count())
    results = islice(extractor.extract_many(endless), 3)
    assert [each[0].text for each in results] == [f"第{n}批货已发出。" for n in range(3)]


def test_results_before_a_failing_source_are_not_lost(extractor):
    def source():
        yield from PARAGRAPHS[:3]
        raise OSError("disk")

    results = []
    with pytest.raises(OSError, match="disk"):
        results.extend(extractor.extract_many(source()))
    assert len(results) == 3


def test_a_refused_text_does_not_stop_the_rest(extractor):
    first, error, last = extractor.try_rank_many(map(Options().request, ["开会。", None, "散会。"]))
    first, last = first.select(Options()), last.select(Options())
    assert (first[0].text, type(error), last[0].text) == ("开会。", TypeError, "散会。")


@pytest.mark.full
def test_threads_may_share_an_extractor(extractor):
    texts = [*PARAGRAPHS, ARTICLE] * 5
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(extractor.extract, texts)) == [extractor.extract(t) for t in texts]


def test_pickling_keeps_the_overrides_and_leaves_out_the_weights():
    extractor = Extractor.load(threads=1, length_exponent=0.5)
    pickled = pickle.dumps(extractor)
    assert len(pickled) < 2000
    assert pickle.loads(pickled).extract(ARTICLE) == extractor.extract(ARTICLE)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_extracts_and_exits():
    program = """if True:
        import os, sys
        from kse_edge import Extractor
        extractor = Extractor.load(threads=2)
        texts = ["甲队夺冠。乙队第二。"] * 40
        expected = list(extractor.extract_many(texts))
        if os.fork() == 0:
            sys.exit(0 if list(extractor.extract_many(texts)) == expected else 1)
        assert os.wait()[1] == 0 and extractor.extract(texts[0]) == expected[0]
    """
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == 0


def test_the_runtime_imports_nothing_heavy_and_has_telemetry_off():
    program = """if True:
        import os, sys
        from kse_edge import Extractor
        Extractor.load(threads=1).extract("开会。")
        banned = {"torch", "transformers", "onnx", "huggingface_hub", "kse_edge.export"}
        print(banned & set(sys.modules), os.environ["ORT_DISABLE_TELEMETRY"])
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set() 1\n"
