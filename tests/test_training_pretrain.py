"""Pre-training's tokenizer and span corruption."""

from itertools import chain, groupby
from random import Random

import pytest

from kse_edge.export.training.pretrain.corruption import CHUNK_TOKENS, corrupt
from kse_edge.export.training.pretrain.model import Size
from kse_edge.export.training.pretrain.tokenizer import learn_tokenizer

TEXTS = ['台湾的学生说："图书馆很好。"', "The library opens in 2030, the students say."] * 3
SENTINELS = range(-32, 0)


@pytest.fixture(scope="module")
def tokenizer():
    return learn_tokenizer(TEXTS, 500)


def encode(tokenizer, text):
    return tokenizer.encode(text, add_special_tokens=False)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("臺灣的學生說：「圖書館很好。」", TEXTS[0]),
        ("台湾的学生说：“图书馆很好。”", TEXTS[0]),
        ("ＴＨＥ  Library\n２０３０", "the library 2030"),
    ],
)
def test_spellings_are_folded(tokenizer, written, plain):
    assert encode(tokenizer, written) == encode(tokenizer, plain)


def test_words_are_merged_and_unseen_characters_become_bytes(tokenizer):
    assert tokenizer.tokenize("library é") == ["library", "<0xC3>", "<0xA9>"]


def test_pieces_cut_at_punctuation_have_the_ids_of_the_whole(tokenizer):
    pieces = ["台湾的学生说：", "the students,", "2030。"]
    ids = [token for piece in pieces for token in encode(tokenizer, piece)]
    assert ids == encode(tokenizer, "".join(pieces))


def test_the_control_ids_are_the_default_models(tokenizer):
    names = ["<pad>", "</s>", "<unk>", "<extra_id_0>", "<extra_id_31>"]
    assert tokenizer.convert_tokens_to_ids(names) == [0, 1, 2, 3, 34]
    assert tokenizer("the")["input_ids"][-1] == 1
    assert min(encode(tokenizer, "<extra_id_0>")) > 34


def test_a_small_vocabulary_is_the_same_every_time():
    first, second = (learn_tokenizer(TEXTS, 320).get_vocab() for _ in range(2))
    assert first == second
    assert len(first) <= 320


def test_the_default_width_gives_the_default_models_feed_forward():
    assert Size(384, 6, 3).feed_forward == 1024


def test_a_full_chunk_loses_96_tokens_in_32_spans():
    source, target = corrupt(list(range(CHUNK_TOKENS)), SENTINELS, Random(0))
    assert (len(source), len(target)) == (511, 128)


def test_the_target_restores_a_source_of_any_length():
    for length in range(2, CHUNK_TOKENS + 1):
        source, target = corrupt(list(range(length)), SENTINELS, Random(length))
        runs = [list(run) for _, run in groupby(target, lambda token: token in SENTINELS)]
        spans = {sentinel: span for [sentinel], span in zip(runs[::2], runs[1::2], strict=True)}
        restored = chain.from_iterable(spans.get(token, [token]) for token in source)
        assert list(restored) == list(range(length))
