import importlib
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from kse_edge import Extractor
from kse_edge.runtime.evaluation.bootstrap import Estimate, resampled_means
from kse_edge.runtime.evaluation.commands import evaluate
from kse_edge.runtime.evaluation.measures import Measure
from kse_edge.runtime.evaluation.overlap import overlap
from kse_edge.runtime.evaluation.protocol import Trial, count, make_trials, precision_recall_f1
from kse_edge.runtime.evaluation.rankers import BM25, Model, Oracle, Ranker
from kse_edge.runtime.evaluation.report import as_table
from kse_edge.runtime.evaluation.study import PairSet, run_study
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.splitting.units import units

PAIRS = [
    Pair("昨夜雨停了。抢修队忙到天亮，沿江公路今天恢复通车。", "沿江公路恢复通车"),
    Pair("不少读者提过意见。经过讨论，市图书馆将延长开放时间。", "图书馆延长开放时间"),
    Pair("今年天气不错。据果农介绍，全县苹果产量创下新高。", "全县苹果产量创新高"),
]
PAIR_MEASURES = ["coverage", "appended", "inserted", "first"]


class Longest(Ranker):
    def score(self, pair, candidates):
        return [len(candidate) for candidate in candidates]


def study(measure, pairs=PAIRS, budget=5, seed=0):
    (result,) = run_study([PairSet("a", pairs, budget)], {"longest": Longest()}, [measure], seed)
    return result


def save(path, pairs=PAIRS):
    path.write_text("".join(json.dumps(pair._asdict()) + "\n" for pair in pairs))
    return path


def run(*arguments):
    app = typer.Typer()
    app.command()(evaluate)
    arguments = [*map(str, arguments), "--threads", "1"]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_units_are_han_characters_and_latin_runs():
    assert units("新款ｉＰｈｏｎｅ15，Café 3.5！") == ["新", "款", "iphone15", "café", "3", "5"]


@pytest.mark.parametrize(
    ("ranking", "budget", "coverage"),
    [
        (["甲乙丙丁戊"], 50, 100),
        (["甲，乙，丙，丁，戊"], 3, 50),  # the last sentence is cut, and punctuation is free
        (["甲乙", "丙丁戊"], 50, 75),  # 乙丙 would cross sentences
        (["甲乙甲乙", "丁戊"], 4, 25),
        ([], 50, 0),
    ],
)
def test_coverage(ranking, budget, coverage):
    assert overlap(ranking, "甲乙丙丁戊", budget).coverage == coverage


def test_rouge_is_an_f1_with_clipped_counts():
    result = overlap(["丙丁甲乙甲乙"], "甲乙丙丁", 50)
    assert result[1:] == pytest.approx((80, 50, 40))


def test_rouge_l_agrees_with_the_textbook_table():
    rng = random.Random(0)
    for _ in range(50):
        first, second = ("".join(rng.choices("甲乙丙", k=rng.randint(2, 70))) for _ in "ab")
        row = [0] * (len(second) + 1)
        for a in first:
            above = row.copy()
            for j, b in enumerate(second):
                row[j + 1] = above[j] + 1 if a == b else max(above[j + 1], row[j])
        assert overlap([first], second, 99).rouge_l == 200 * row[-1] / len(first + second)


def test_the_oracle_looks_for_what_is_still_missing():
    pair = Pair("无关的话。甲乙丙丁。甲乙丙。戊己。", "甲乙丙丁戊己")
    assert list(Oracle(6).rank(pair)) == ["甲乙丙丁。", "戊己。"]


@pytest.mark.parametrize(
    ("score", "counts"),
    [(9, (1, 0, 0)), (4, (0, 1, 1)), (2.5, (0, 2, 1)), (1.5, (0, 3, 1)), (0, (0, 3, 1))],
)
def test_the_papers_counts(score, counts):
    assert count(Trial(PAIRS[0], list("abcde"), 4), [4, 3, 2, 1, score]) == counts


def test_a_clause_that_equals_the_headline_is_no_rival():
    assert count(Trial(PAIRS[0], list("aba"), 2), [2, 1, 2]) == (1, 0, 0)


def test_precision_recall_and_f1():
    assert precision_recall_f1(np.array([1, 3, 1])) == pytest.approx((25, 50, 100 / 3))


def test_an_appended_headline_stays_out_of_the_text():
    own, control = make_trials(PAIRS, Measure.APPENDED, 0)[0]
    assert own.candidates == [
        "昨夜雨停了",
        "抢修队忙到天亮",
        "沿江公路今天恢复通车",
        PAIRS[0].summary,
    ]
    assert own.pair == control.pair == PAIRS[0]


@pytest.mark.parametrize(
    ("text", "headline", "expected"),
    [("甲，乙，丙", "标题", "标题。甲，乙，丙"), ("One, two, three", "Go", "Go. One, two, three")],
)
def test_a_headline_put_first_is_a_sentence_of_the_text(text, headline, expected):
    own, _ = make_trials([Pair(text, headline), *PAIRS], Measure.FIRST, 0)[0]
    assert (own.pair.text, own.place) == (expected, 0)


def test_an_inserted_headline_takes_every_place_and_its_control_the_same():
    trials = make_trials([Pair("甲，乙，丙", "题")] * 40 + PAIRS, Measure.INSERTED, 0)[:40]
    assert {(own.place, own.pair.text) for own, _ in trials} == {
        (0, "题。甲，乙，丙"),
        (1, "甲，题。乙，丙"),
        (2, "甲，乙，题。丙"),
        (3, "甲，乙，丙。题。"),
    }
    for own, control in trials:
        assert control.place == own.place
        assert control.candidates[own.place] in {pair.summary for pair in PAIRS}


def test_the_protocol_reads_only_the_opening_of_a_long_text():
    own, _ = make_trials([Pair("一二三四五，六七八九十。" * 500, "题"), *PAIRS], "appended", 0)[0]
    assert (len(units(own.pair.text)), len(own.candidates)) == (400, 81)


def test_reference_rankers_in_the_protocol():
    appended, first = study(Measure.APPENDED).rankers, study(Measure.FIRST).rankers
    assert [figure.value for figure in appended["oracle"].values()] == [100, 100, 100, 0, 100]
    assert [figure.value for figure in appended["lead"].values()] == [0, 0, 0, 0, 50]
    assert [figure.value for figure in first["lead"].values()] == [100, 100, 100, 100, 50]


def test_what_cannot_be_measured_is_counted_or_explained():
    pairs = [*PAIRS, Pair("只有两句，不够三句。", "短")]
    for measure in PAIR_MEASURES:
        assert (study(measure, pairs).documents, study(measure, pairs).skipped) == (3, 1)
    assert "two different summaries" in as_table(study(Measure.APPENDED, PAIRS[:1]))


def test_intervals_match_the_normal_approximation_and_follow_the_seed():
    rows = [[0], [1]] * 200
    first, again, other = (Estimate(resampled_means(rows, seed)[0]) for seed in (1, 1, 2))
    assert first.value == 0.5
    assert first.interval == pytest.approx((0.451, 0.549), abs=0.006)
    assert np.array_equal(first.draws, again.draws)
    assert not np.array_equal(first.draws, other.draws)


def test_differences_are_paired():
    low, high = (resampled_means([[x + shift] for x in range(50)], 0)[0] for shift in (0, 2))
    assert (Estimate(high) - Estimate(low)).interval == pytest.approx((2, 2))


def test_the_mean_over_sets_weighs_each_set_alike():
    hit, miss = Pair("甲乙。", "甲乙"), Pair("丙丁。", "甲乙")
    sets = [PairSet("a", [hit], 9), PairSet("b", [miss] * 9, 9)]
    *_, mean = run_study(sets, {}, [Measure.COVERAGE])
    assert (mean.source, mean.rankers["lead"]["coverage"].value) == (None, 50)


def test_a_models_ranking_has_no_repeats_and_headings_last():
    text = "通告\n\n" + PAIRS[0].text * 2
    ranking = Model(Extractor.load(threads=1)).rank(Pair(text, ""))
    assert len(ranking) == 3
    assert ranking[-1] == "通告"


def test_bm25_folds_traditional_characters_as_the_model_does():
    assert BM25().answer("今天天气不错。图书馆将开门。", ["圖書館開門"]) == [(7, 14)]


def test_the_command_prints_json(tmp_path):
    results = json.loads(run(save(tmp_path / "a.jsonl"), "--format", "json"))["results"]
    assert [result["measure"] for result in results] == PAIR_MEASURES
    assert list(results[0]["rankers"]) == ["model", "lead", "random", "oracle"]
    # Each text fits the budget whole, and lacks one bigram of its headline.
    assert results[0]["rankers"]["model"]["coverage"]["value"] == pytest.approx(
        100 * (6 / 7 + 7 / 8 + 7 / 8) / 3, abs=1e-3
    )
    assert results[1]["rankers"]["model"]["own_above_control"]["value"] == 100


def test_the_command_prints_a_table_for_each_file_and_budget(tmp_path):
    first, second = save(tmp_path / "a.jsonl"), save(tmp_path / "b\x1b.jsonl")
    table = run(first, second, "--measure", "coverage", "--budget", 5, "--budget", 9, "--limit", 2)
    assert "a.jsonl: coverage and ROUGE at 5 units (2 texts, 0 skipped)" in table
    assert r"b\u001b.jsonl: coverage and ROUGE at 9 units" in table
    assert "Mean over the sets" in table
    assert "| lead   | 0.0 [0.0, 0.0]" in table


def test_the_command_refuses_what_it_cannot_run(tmp_path):
    with pytest.raises(ValueError, match="2 budgets for 1 file"):
        run(save(tmp_path / "a.jsonl"), "--budget", 5, "--budget", 9)
    (tmp_path / "b.csv").write_text("text,summary\n")
    with pytest.raises(ValueError, match="holds no pairs"):
        run(tmp_path / "b.csv")


def test_evaluation_needs_no_torch_and_its_command_loads_no_numpy():
    code = (
        "import sys, kse_edge.runtime.evaluation.commands; assert 'numpy' not in sys.modules;"
        "import kse_edge.runtime.evaluation.report; assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.fixture
def baselines(monkeypatch):
    pytest.importorskip("textrank4zh")
    pytest.importorskip("sumy")
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    return importlib.import_module("baselines.choices")


@pytest.fixture
def tiny_bert(tmp_path):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizerFast

    characters = sorted(set("".join(text + summary for text, summary in PAIRS)))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    (tmp_path / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    BertTokenizerFast(tmp_path / "vocab.txt").save_pretrained(tmp_path)
    torch.manual_seed(0)
    BertModel(BertConfig(len(vocabulary), 16, 1, 2, 32)).save_pretrained(tmp_path)
    return str(tmp_path)


@pytest.mark.full
def test_every_baseline_ranks_all_sentences_of_a_long_text(baselines, tiny_bert):
    training = [Pair(f"第{n}天，{text}", summary) for n in range(3) for text, summary in PAIRS]
    builder = baselines.Builder(tiny_bert, training, seed=0)
    long = Pair("".join(pair.text for pair in training) * 3, "")  # more than BERT reads at once
    for baseline in baselines.Baseline:
        ranking = [each.rstrip("。") for each in builder.build(baseline).rank(long)]
        assert sorted(ranking) == sorted(long.text.split("。")[:-1]), baseline


@pytest.mark.full
def test_the_textrank4zh_wrapper_ranks_as_the_library_does(baselines):
    ranker = baselines.Builder("", [], seed=0).build(baselines.Baseline.TEXTRANK4ZH)
    text = "公路塌方。天气晴朗。工人抢修公路。工人吃了午饭。"
    assert ranker.rank(Pair(text, "")) == ranker.key_sentences(text, 4)
    assert ranker.key_sentences(text, 1) == ["工人抢修公路"]
