"""Labelled documents: reading them, measuring against them and training on them."""

import json
from random import Random

import pytest
import torch
from labelled import RECORDS
from running import write_jsonl
from typer.testing import CliRunner

from kse_edge.cli import app
from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.export.training.data import Dataset, Source
from kse_edge.export.training.rank.graded import GradedSample, graded_loss, graded_sample
from kse_edge.export.training.rank.lessons import Asked, Passage, as_lessons, kind_of
from kse_edge.export.training.rank.questions import question_sample
from kse_edge.runtime.evaluation.labels import acceptance_and_junk
from kse_edge.runtime.records.labelled import Grade, Labelled, Question
from kse_edge.runtime.records.pairs import Pair, read_examples

TEXT = "例会纪要\n\n周一开了例会。会议决定推迟发布。散会后各自回去。"


def read(tmp_path, **fields):
    [example] = read_examples(write_jsonl(tmp_path / "a.jsonl", [{"text": TEXT, **fields}]))
    return example


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_mark_is_a_span_or_a_copied_sentence(tmp_path):
    assert read(tmp_path, top=[" 会议决定推迟发布。"]) == read(tmp_path, top=[[13, 22]])


def test_a_pair_may_keep_questions_of_its_own(tmp_path):
    assert read(tmp_path, summary="延期", questions=["为什么"]) == Pair(TEXT, "延期")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"top": ["会议决定提前发布。"]}, "not in the text"),
        ({"top": [[13, 99]]}, "within its 30 characters"),
        ({"top": [13, 22]}, r"or \[start, end\]"),
        ({"top": []}, "no 'top' sentence"),
        ({"good": [[13, 22]]}, "no 'top' sentence"),
        ({"top": [[13, 22]], "junk": "例会纪要"}, "'junk' must be a list"),
        ({"questions": [{"query": 7, "answers": []}]}, "a 'query' and 'answers'"),
        ({"questions": [{"query": " ", "answers": []}]}, r"query has no words.*out\.$"),
        ({"questions": [{"query": "问" * 501, "answers": []}]}, "the limit is 500"),
    ],
)
def test_a_bad_label_is_named_with_its_line(tmp_path, fields, cause):
    with pytest.raises(ValueError, match=f"line 1: .*{cause}"):
        read(tmp_path, **fields)


def test_a_span_has_the_grade_of_half_its_length():
    document = Labelled("x" * 60, top=[(0, 10), (5, 12)], good=[(12, 16)], junk=[(40, 45)])
    spans = [(0, 24), (0, 25), (0, 33), (40, 50), (40, 51)]
    assert document.grade(spans) == [Grade.TOP, Grade.GOOD, Grade.PLAIN, Grade.JUNK, Grade.PLAIN]
    assert acceptance_and_junk(document, [(0, 10), (40, 45)]) == (50, 50)
    assert acceptance_and_junk(document, [(0, 10)]) == (50, 0)


def test_evaluate_reports_acceptance_junk_and_answers(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", RECORDS[:8])
    results = json.loads(run("evaluate", path, "--format", "json", "--threads", 1).stdout)[
        "results"
    ]
    assert [(each["source"], each["measure"], each["documents"]) for each in results] == [
        (str(path), "acceptance", 8),
        (f"{path}, field city", "acceptance", 4),
        (f"{path}, field town", "acceptance", 4),
        (str(path), "answers", 8),
    ]
    choices, answers = results[0]["rankers"], results[-1]["rankers"]
    assert list(choices) == ["model", "lead", "random", "longest"]
    assert [figure["value"] for figure in choices["lead"].values()] == [25, 0]
    assert answers["bm25"]["accuracy"]["value"] == answers["model"]["accuracy"]["value"] == 100


def test_a_measure_without_its_labels_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no labels for coverage"):
        run("evaluate", write_jsonl(tmp_path / "a.jsonl", RECORDS[:1]), "--measure", "coverage")


@pytest.fixture(scope="module")
def preparer(tiny_checkpoint):
    return load_checkpoint(tiny_checkpoint, window_tokens=64, context_tokens=8).preparer()


def test_each_kind_is_held_out_in_proportion_to_its_weight():
    pairs = [Pair(f"新闻{n}。", "标题") for n in range(2000)]
    graded = [Labelled(f"报告{n}。", [(0, 3)]) for n in range(30)]
    data = Dataset.split([Source(pairs, 0.005), Source(graded)], lambda x: x.text, 8, kind_of)
    assert [isinstance(each, Pair) for each in data.held_out] == [True] * 2 + [False] * 6


def test_a_few_marked_documents_among_many_pairs_are_mostly_trained_on():
    pairs = [Pair(f"新闻{n}。", "标题") for n in range(5000)]
    graded = [Labelled(f"报告{n}。", [(0, 3)]) for n in range(100)]
    data = Dataset.split([Source(pairs, 0.01), Source(graded)], lambda x: x.text, None, kind_of)
    assert len(data.sources[1].examples) == 95


def test_a_long_document_teaches_from_all_through_it(preparer):
    text = "".join(f"第{number}号泵站今天运转正常。" for number in range(500))
    document = Labelled(text, [(0, 12)], questions=[Question("哪个泵站", [(0, 12)])])
    *passages, asked = as_lessons(Dataset([Source([document])], []), 512).sources[0].examples
    assert passages == [Passage(document, part, 6) for part in range(6)]
    assert asked == Asked(text, document.questions[0])
    tokens = preparer.prepare(text).tokens
    samples = [graded_sample(preparer, Random(0), each) for each in passages]
    places = [tokens.index(sample.windows[0].candidates[-1]) for sample in samples]
    assert [place * 6 // 505 for place in places] == list(range(6))


def test_the_graded_loss_lifts_chosen_sentences_and_sinks_junk():
    scores = torch.full([4], -7.0, requires_grad=True)
    graded_loss(scores, GradedSample([], list(Grade))).backward()
    junk, plain, good, top = scores.grad.tolist()
    assert top < good < 0 < plain < junk


def test_a_question_sample_sets_the_answer_against_its_rivals(preparer):
    sample = question_sample(preparer, Random(0), Asked(TEXT, Question("发布会推迟吗", [(17, 19)])))
    assert sample.answers == [True, False, False, False]
    first, *_, empty = sample.windows
    assert empty.tokens == preparer.template.encoder_prefix + preparer.template.encoder_suffix
    assert first.candidates == empty.candidates == preparer.tokenizer.encode(["发布会推迟吗"])


def test_one_run_learns_from_grades_questions_and_pairs(tiny_checkpoint, tmp_path):
    pairs = [{"text": f"据报道，{each['text']}", "summary": each["top"][0][:6]} for each in RECORDS]
    data = write_jsonl(tmp_path / "mixed.jsonl", RECORDS + pairs)
    sizes = ["--steps", 12, "--batch-size", 12, "--held-out", 12, "--learning-rate", 3e-3]
    run("train", "rank", data, "--from", tiny_checkpoint, "--out", tmp_path / "out", *sizes)
    report = json.loads((tmp_path / "out" / "training.json").read_bytes())
    for name in ("loss", "graded loss", "question loss"):
        assert report["after"][name] < report["before"][name]
    losses = [report["after"][name] for name in ("loss", "graded loss", "question loss")]
    assert min(losses) < report["after"]["mean loss"] < max(losses)
