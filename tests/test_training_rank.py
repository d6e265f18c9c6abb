"""The ranking objective: its packed pass, labels and samples."""

from random import Random

import pytest
import tiny
import torch

from kse_edge.export.checkpoint import load_checkpoint
from kse_edge.export.training.packed_t5 import token_log_probs
from kse_edge.export.training.rank.labels import KEY_RELEVANCE, label_sentences, relevance
from kse_edge.export.training.rank.lessons import Passage
from kse_edge.export.training.rank.loss import rehearsal_loss
from kse_edge.export.training.rank.objective import RankObjective
from kse_edge.export.training.rank.samples import Sample, Sampler
from kse_edge.runtime.records.labelled import Labelled
from kse_edge.runtime.records.pairs import Pair
from kse_edge.runtime.tokens.windows import Window

PROMPT = [0, 40, 41]
WINDOWS = [
    Window([5, 6, 7, 8, 9, 10, 1], [[11, 12, 13, 14], [15], [16, 17]]),
    Window([20, 21, 1], [[22, 23, 24]]),
]
TEXT = "周一开了例会。大家谈了进度，也谈了预算。会议决定推迟发布。散会后各自回去。"


@pytest.fixture(scope="module")
def preparer(tiny_checkpoint):
    return load_checkpoint(tiny_checkpoint, window_tokens=64, context_tokens=8).preparer()


def plain_log_probs(model):
    pieces = []
    for tokens, candidates in WINDOWS:
        for candidate in candidates:
            decoder_ids = torch.tensor([PROMPT + candidate[:-1]])
            logits = model(torch.tensor([tokens]), decoder_input_ids=decoder_ids).logits
            rows = logits[0, len(PROMPT) - 1 :].log_softmax(-1)
            pieces.append(rows[range(len(candidate)), candidate])
    return torch.cat(pieces)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_the_packed_pass_has_the_values_and_gradients_of_transformers(version):
    model = tiny.random_t5(50, version)
    packed, plain = token_log_probs(model, PROMPT, WINDOWS), plain_log_probs(model)
    torch.testing.assert_close(packed, plain, atol=1e-4, rtol=1e-4)
    weights, parameters = torch.linspace(-1, 2, len(plain)), list(model.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(packed @ weights, parameters),
        torch.autograd.grad(plain @ weights, parameters),
        atol=1e-4,
        rtol=1e-3,
    )


def test_the_packed_pass_stays_close_in_bfloat16():
    model = tiny.random_t5(50)
    with torch.autocast("cpu", torch.bfloat16):
        packed = token_log_probs(model, PROMPT, WINDOWS)
    torch.testing.assert_close(packed, plain_log_probs(model), atol=0.1, rtol=0)


def test_relevance_is_mostly_recall_of_the_reference():
    part = (2 / (0.8 * 4 + 0.2 * 2) + 1 / (0.8 * 3 + 0.2 * 1)) / 2
    assert relevance(["abcd", "ab", "xy"], ["abcd"]) == pytest.approx([1, part, 0])


@pytest.mark.parametrize(
    ("summary", "keys"),
    [
        ("会议决定推迟发布。", [2]),
        ("会议决定推迟发布\n大家谈了进度,也谈了预算", [1, 2]),
        ("会议决定推迟发布。下周再议。", []),
        ("决定推迟发布", []),
    ],
)
def test_only_a_summary_of_whole_sentences_names_key_sentences(preparer, summary, keys):
    labels = label_sentences(preparer.prepare(TEXT), summary)
    assert labels.keys == keys
    assert [n for n, score in enumerate(labels.relevance) if score == KEY_RELEVANCE] == keys


def test_a_repeated_title_is_a_headline(preparer):
    assert label_sentences(preparer.prepare(f"例会纪要\n\n{TEXT}"), "例会纪要").keys == []


def draw(preparer, text, summary, times=60):
    pairs = [Pair(text, summary), Pair("山上下了雪。道路已经封闭。", "大雪封山")]
    sampler = Sampler(preparer)
    return [sampler.samples(pairs, Random(seed), augment=True)[0] for seed in range(times)]


def sentences_of(sample):
    return sample.window.candidates[: len(sample.sentence_relevance)]


def test_an_unaugmented_sample_is_the_window_of_the_runtime(preparer):
    [sample] = Sampler(preparer).samples([Pair(TEXT, "发布推迟")], Random(0), augment=False)
    assert Window(sample.window.tokens, sentences_of(sample)) == preparer.prepare(TEXT).windows[0]


def test_headline_documents_are_rotated_and_end_with_two_headlines(preparer):
    own = preparer.prepare(TEXT).tokens
    samples = draw(preparer, TEXT, "发布推迟")
    prose = [[own.index(each) for each in sentences_of(s) if each in own] for s in samples]
    assert {order[0] for order in prose if order} == {0, 1, 2, 3}
    headlines = preparer.tokenizer.encode(["发布推迟", "大雪封山"])
    assert all(sample.window.candidates[-2:] == headlines for sample in samples)


def test_key_sentence_documents_keep_their_order_and_have_no_headline(preparer):
    own = preparer.prepare(TEXT).tokens
    for sample in draw(preparer, TEXT, "会议决定推迟发布。"):
        kept = [each for each in sentences_of(sample) if each in own]
        assert kept == sorted(kept, key=own.index)
        labelled = len(sample.sentence_relevance) + len(sample.clause_relevance)
        assert len(sample.window.candidates) == labelled


def test_junk_is_less_relevant_than_any_prose(preparer):
    own = preparer.prepare(TEXT).tokens
    junk = [
        score
        for sample in draw(preparer, TEXT, "发布推迟")
        for tokens, score in zip(sentences_of(sample), sample.sentence_relevance, strict=True)
        if tokens not in own
    ]
    assert len(junk) > 20
    assert max(junk) <= 0
    assert min(junk) < 0


def test_some_samples_of_a_long_text_are_later_windows(preparer):
    samples = draw(preparer, TEXT * 6, "发布推迟")
    later = [each for each in samples if preparer.template.separator in each.window.tokens[:-1]]
    assert 5 < len(later) < 35
    assert max(len(sample.window.tokens) for sample in samples) <= 64


def test_a_text_without_words_is_skipped_with_a_warning(preparer, caplog):
    pairs = [Pair("……", "空"), Pair(TEXT, "发布推迟")]
    assert len(Sampler(preparer).samples(pairs, Random(0), augment=True)) == 1
    assert "no words" in caplog.text


def test_rehearsal_holds_prose_in_place_and_pushes_junk_down():
    sample = Sample(Window([1], [[2]] * 4), [0.6, 0.1, -0.4], [])
    earlier = torch.tensor([-7.0, -8.0, -6.0, -5.0])
    scores = torch.tensor([-7.0, -8.5, -6.0, -5.0], requires_grad=True)
    rehearsal_loss(scores, earlier, sample).backward()
    assert scores.grad.sign().tolist() == [0, -1, 1, 0]


def test_only_headline_pairs_are_rehearsed(tiny_checkpoint, monkeypatch):
    monkeypatch.setattr("kse_edge.export.training.rank.samples.MAX_JUNK_LINES", 0)
    checkpoint = load_checkpoint(tiny_checkpoint)
    objective = RankObjective(checkpoint.model, checkpoint.preparer(), rehearse=True)
    assert sum(objective.losses([Pair(TEXT, "发布推迟")], Random(0))) < 1e-6
    assert sum(objective.losses([Pair(TEXT, "会议决定推迟发布。")], Random(0))) > 0.1


@pytest.mark.parametrize(
    "taught", [Pair(TEXT, "会议决定推迟发布。"), Passage(Labelled(TEXT, [(0, 7)]), 0, 1)]
)
def test_rehearsed_pairs_do_not_count_in_validation(tiny_checkpoint, taught):
    checkpoint = load_checkpoint(tiny_checkpoint)
    objective = RankObjective(checkpoint.model, checkpoint.preparer(), rehearse=True)
    mixed, alone = (
        objective.validate([taught, Pair(TEXT, "发布推迟")]),
        objective.validate([taught]),
    )
    assert mixed == alone
