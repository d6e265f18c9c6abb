"""Each kind of public checkpoint, through a tiny stand-in."""

import shutil
from functools import cache

import numpy as np
import pytest
import sentencepiece
import stand_ins
import tiny
import torch
from optimum.exporters.onnx import main_export
from stand_ins import CLS, SEP, write_json
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, BertConfig

from kse_edge import Extractor
from kse_edge.export.bundling import export_bundle, restore_checkpoint
from kse_edge.export.checkpoint import load_checkpoint

CHINESE = "新图书馆今天开放。馆内有八百个座位，周末也不休息。"
ENGLISH = "The new library opened today. It has eight hundred seats."
LAYOUTS = {
    "mengzi": "packed",
    "randeng": "packed",
    "mt5": "packed",
    "uer": "packed",
    "english_t5": "packed",
    "chinese_bart": "standard",
    "bart": "standard",
}


@pytest.fixture(scope="module")
def checkpoint_of(tmp_path_factory):
    return cache(lambda kind: getattr(stand_ins, kind)(tmp_path_factory.mktemp(kind)))


@pytest.fixture(scope="module")
def extractor_of(checkpoint_of, tmp_path_factory):
    @cache
    def load(kind):
        bundle = tmp_path_factory.mktemp(f"{kind}-bundle")
        export_bundle(checkpoint_of(kind), bundle, precision="fp32")
        return Extractor.load(bundle, threads=1)

    return load


@pytest.fixture
def copy_of(checkpoint_of, tmp_path):
    return lambda kind: shutil.copytree(checkpoint_of(kind), tmp_path / kind)


@pytest.mark.parametrize("kind", LAYOUTS)
def test_exports_and_ranks(kind, extractor_of):
    extractor = extractor_of(kind)
    text = ENGLISH if kind in ("english_t5", "bart") else CHINESE
    sentences = extractor.extract(text, order="document")
    assert extractor.manifest.layout == LAYOUTS[kind]
    assert "".join(each.text for each in sentences) == text.replace(". ", ".")
    assert np.isfinite([each.score for each in sentences]).all()


@pytest.mark.parametrize("kind", LAYOUTS)
def test_a_users_text_never_gives_a_control_id(kind, extractor_of):
    preparer = extractor_of(kind).preparer
    names = ["</s>", "＜/s＞", "<s>", "<pad>", "<mask>", "<extra_id_0>", "extra0", "[SEP]", "[CLS]"]
    texts = [*names, *(f"a {name} b" for name in names), *(f"书{name}馆" for name in names)]
    template = preparer.template
    controls = {*template.reserved, template.separator, template.decoder_prefix[0]}
    for ids in preparer.tokenizer.encode(texts):
        assert ids
        assert controls & set(ids) <= {template.unknown}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("mengzi", "<extra_id_0>"),
        ("randeng", "<extra_id_0>"),
        ("mt5", "▁<extra_id_0>"),
        ("uer", "extra0"),
    ],
)
def test_span_filling_models_are_asked_through_their_sentinel(kind, name, checkpoint_of):
    checkpoint = load_checkpoint(checkpoint_of(kind))
    template = checkpoint.template
    sentinel = template.decoder_prefix[1]
    assert checkpoint.tokenizer.convert_ids_to_tokens(sentinel) == name
    assert template.encoder_suffix[0] == sentinel < checkpoint.model.config.vocab_size
    assert sentinel in template.reserved


def test_a_sentinel_that_touches_letters_is_still_a_sentinel(checkpoint_of):
    prompts = {"encoder_prompt": "a{text}b{sentinel}c", "decoder_prompt": "{sentinel}d"}
    checkpoint = load_checkpoint(checkpoint_of("uer"), **prompts)
    names, template = checkpoint.tokenizer.convert_ids_to_tokens, checkpoint.template
    assert names(template.encoder_prefix) == ["[CLS]", "a"]
    assert names(template.encoder_suffix) == ["b", "extra0", "c", "[SEP]"]
    assert names(template.decoder_prefix) == ["[CLS]", "extra0", "d"]


def test_chinese_bart_starts_with_sep_and_cls(extractor_of):
    manifest = extractor_of("chinese_bart").manifest
    assert manifest.template.decoder_prefix[:2] == [SEP, CLS]
    assert manifest.settings.decoder_prompt == "这篇文章的关键句是: "


def test_bart_scores_what_transformers_makes_of_the_whole_strings(checkpoint_of, extractor_of):
    tokenizer = AutoTokenizer.from_pretrained(checkpoint_of("bart"), add_prefix_space=True)
    model = AutoModelForSeq2SeqLM.from_pretrained(checkpoint_of("bart"))
    candidate = "It has seats."
    count = len(tokenizer.tokenize(candidate))
    labels = tokenizer(f"The key sentence is: {candidate}", return_tensors="pt").input_ids[:, :-1]
    with torch.no_grad():
        logits = model(
            **tokenizer(f"Article: {ENGLISH}", return_tensors="pt"), labels=labels
        ).logits
    expected = logits.log_softmax(-1).gather(-1, labels[..., None])[0, -count:].mean().item()
    assert extractor_of("bart").score(ENGLISH, [candidate])[0] == pytest.approx(expected, abs=1e-3)


def test_an_english_model_gets_english_prompts_and_refuses_chinese(extractor_of):
    extractor = extractor_of("english_t5")
    assert extractor.manifest.settings.encoder_prompt.isascii()
    with pytest.raises(ValueError, match="cannot read"):
        extractor.extract(CHINESE)


def test_byte_fallback_survives_export_and_restoring(checkpoint_of, extractor_of, tmp_path):
    text = "犇字很少见🦊"
    original = sentencepiece.SentencePieceProcessor(str(checkpoint_of("mt5") / "spiece.model"))
    restore_checkpoint(extractor_of("mt5").folder, tmp_path / "restored")
    for preparer in extractor_of("mt5").preparer, load_checkpoint(tmp_path / "restored").preparer():
        assert preparer.tokenizer.encode([text]) == [original.encode(text)]


@pytest.mark.parametrize("kind", ["mengzi", "mt5", "uer", "bart"])
def test_a_saved_checkpoint_reads_text_as_before(kind, checkpoint_of, tmp_path):
    before = load_checkpoint(checkpoint_of(kind))
    before.save(tmp_path)
    text = ENGLISH + "犇"
    assert load_checkpoint(tmp_path).preparer().prepare(text) == before.preparer().prepare(text)


def test_sentencepiece_without_a_leading_space_is_reproduced(tmp_path):
    folder = stand_ins.english_t5(tmp_path, add_dummy_prefix=False)
    original = sentencepiece.SentencePieceProcessor(str(folder / "spiece.model"))
    assert load_checkpoint(folder).preparer().tokenizer.encode(["the city"]) == [
        original.encode("the city")
    ]


def test_a_conversion_that_changes_ids_is_refused(tmp_path):
    folder = stand_ins.english_t5(tmp_path, treat_whitespace_as_suffix=True)
    with pytest.raises(ValueError, match=r"cannot reproduce.*other ids than spiece\.model"):
        load_checkpoint(folder)


def test_a_jieba_first_tokenizer_is_refused(checkpoint_of):
    with pytest.raises(ValueError, match=r"cannot reproduce.*jieba"):
        load_checkpoint(checkpoint_of("t5_pegasus"))


@pytest.mark.parametrize(
    ("file", "fields", "cause"),
    [
        ("tokenizer_config.json", {"auto_map": {"AutoTokenizer": ["own.Own", None]}}, "custom"),
        ("tokenizer_config.json", {"tokenizer_class": "ByT5Tokenizer"}, "only as Python"),
        ("tokenizer_config.json", {"tokenizer_class": "OwnTokenizer"}, "OwnTokenizer"),
        ("config.json", {"auto_map": {"AutoModelForSeq2SeqLM": "own.Own"}}, "custom"),
        ("config.json", {"decoder_start_token_id": None}, "decoder_start_token_id"),
        ("config.json", {"vocab_size": 500}, "has 500 tokens"),
        ("config.json", {"num_layers": 3}, "lack"),
        ("config.json", {"d_ff": 48}, "Cannot load the weights"),
    ],
)
def test_what_cannot_be_run_faithfully_is_refused(file, fields, cause, copy_of):
    folder = copy_of("uer")
    write_json(folder / file, **fields)
    with pytest.raises(ValueError, match=cause):
        load_checkpoint(folder)


@pytest.mark.parametrize("file", ["config.json", "spiece.model", "pytorch_model.bin"])
def test_a_missing_or_cut_file_is_named(file, copy_of):
    path = copy_of("mengzi") / file
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match="Cannot load the"):
        load_checkpoint(path.parent)
    path.unlink()
    with pytest.raises(ValueError, match=file):
        load_checkpoint(path.parent)


def test_an_encoder_alone_is_refused(tmp_path):
    BertConfig().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="not an encoder-decoder"):
        load_checkpoint(tmp_path)


@pytest.mark.parametrize(
    ("kind", "overrides", "cause"),
    [
        ("english_t5", {"decoder_prompt": "关键句是"}, "cannot read the prompts"),
        ("bart", {"decoder_prompt": "{sentinel}"}, "no sentinel"),
        ("bart", {"encoder_prompt": "{document}"}, "cannot hold {document}"),
        ("bart", {"decoder_prompt": "{text}"}, "cannot hold {text}"),
        ("bart", {"encoder_prompt": "a b " * 300}, "leaves none for the text"),
        ("bart", {"window_tokens": 1024}, "at most 512 tokens"),
    ],
)
def test_settings_that_do_not_suit_the_model_are_refused(kind, overrides, cause, checkpoint_of):
    with pytest.raises(ValueError, match=cause):
        load_checkpoint(checkpoint_of(kind), **overrides)


@pytest.mark.parametrize("options", [{"layout": "packed"}, {"precision": "int8"}])
def test_bart_cannot_be_packed(options, checkpoint_of, tmp_path):
    with pytest.raises(ValueError, match="cannot have the packed layout"):
        export_bundle(checkpoint_of("bart"), tmp_path / "out", **options)


def test_standard_weights_cannot_be_restored(extractor_of, tmp_path):
    with pytest.raises(ValueError, match="standard layout"):
        restore_checkpoint(extractor_of("bart").folder, tmp_path / "out")


def test_a_separate_head_saved_by_transformers_5_is_kept(tmp_path):
    expected = load_checkpoint(tiny.write_t5(tmp_path)).model
    write_json(tmp_path / "config.json", tie_word_embeddings=True, scale_decoder_outputs=False)
    ids = {"input_ids": torch.tensor([[400, 1]]), "decoder_input_ids": torch.tensor([[0, 500]])}
    assert torch.equal(load_checkpoint(tmp_path).model(**ids).logits, expected(**ids).logits)


@pytest.mark.filterwarnings("ignore")
def test_a_folder_from_optimum_becomes_a_bundle(checkpoint_of, extractor_of, tmp_path):
    graphs, bundle = tmp_path / "graphs", tmp_path / "bundle"
    task = "text2text-generation-with-past"
    main_export(str(checkpoint_of("bart")), graphs, task, do_validation=False, no_post_process=True)
    assert export_bundle(graphs, bundle).difference is None
    candidates = ["It has seats.", "Today."]
    np.testing.assert_allclose(
        Extractor.load(bundle, threads=1).score(ENGLISH, candidates),
        extractor_of("bart").score(ENGLISH, candidates),
        atol=1e-3,
    )
    (graphs / "decoder_model.onnx").unlink()
    with pytest.raises(ValueError, match=r"no decoder_model\.onnx"):
        export_bundle(graphs, tmp_path / "second")
