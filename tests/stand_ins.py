"""Tiny random checkpoints, stored the way the public ones of each kind are."""

import json
import string

import sentencepiece
import tiny
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import BartConfig, BartForConditionalGeneration, MT5ForConditionalGeneration

from kse_edge.export.samples import sample_texts

ENGLISH_LINES = "\n".join(sample_texts("english")).splitlines()
ALL_LINES = ENGLISH_LINES + "\n".join(sample_texts("chinese")).splitlines()
PROMPTS = ["文章: 这篇文章的关键句是:", "Article: The key sentence is: </>_0123456789"]
# The ids that BERT's vocabularies give them.
UNKNOWN, CLS, SEP, MASK = 100, 101, 102, 103


def mengzi(folder):
    """SentencePiece without sentinels, which transformers adds."""
    size = _write_sentencepiece(folder, ALL_LINES)
    return _write_bin(folder, tiny.random_t5(size + 128))


def randeng(folder):
    """An mT5 whose sentinels are pieces of its SentencePiece model."""
    sentinels = [f"<extra_id_{number}>" for number in range(100)]
    size = _write_sentencepiece(folder, ALL_LINES, user_defined_symbols=sentinels)
    write_json(folder / "tokenizer_config.json", tokenizer_class="T5Tokenizer")
    return _write_bin(folder, tiny.random_t5(size, kind=MT5ForConditionalGeneration))


def mt5(folder):
    """Byte fallback, and sentinels that start with a space."""
    sentinels = [f"▁<extra_id_{number}>" for number in range(100)]
    size = _write_sentencepiece(
        folder, ALL_LINES, user_defined_symbols=sentinels, byte_fallback=True
    )
    write_json(folder / "tokenizer_config.json", extra_ids=0)
    return _write_bin(folder, tiny.random_t5(size + 12, kind=MT5ForConditionalGeneration))


def english_t5(folder, **sentencepiece_options):
    size = _write_sentencepiece(folder, ENGLISH_LINES, PROMPTS[1:], **sentencepiece_options)
    return _write_bin(folder, tiny.random_t5(size + 128, "1.0"))


def uer(folder):
    size = _write_wordpiece(folder, [f"extra{number}" for number in range(100)])
    model = tiny.random_t5(size, "1.0", decoder_start_token_id=CLS, tokenizer_class="BertTokenizer")
    return _write_bin(folder, model)


def t5_pegasus(folder):
    """Its vocabulary holds whole words, and no file says that jieba must find them."""
    size = _write_wordpiece(folder, [character + "们" for character in tiny.HANZI[:1000]])
    return _write_bin(folder, tiny.random_t5(size, kind=MT5ForConditionalGeneration))


def chinese_bart(folder):
    ids = {"pad_token_id": 0, "bos_token_id": CLS, "eos_token_id": SEP, "forced_eos_token_id": None}
    model = _random_bart(
        _write_wordpiece(folder), decoder_start_token_id=SEP, tokenizer_class="BertTokenizer", **ids
    )
    return _write_bin(folder, model)


def bart(folder):
    """Byte-level BPE. As in bart-large-cnn, `<mask>` lies past the model's last row."""
    tokenizer = ByteLevelBPETokenizer()
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    tokenizer.train_from_iterator(ENGLISH_LINES, 600, show_progress=False, special_tokens=specials)
    tokenizer.save_model(str(folder))
    model = _random_bart(tokenizer.get_vocab_size())
    model.generation_config.forced_bos_token_id = 0
    model.save_pretrained(folder)
    return folder


def write_json(path, **fields):
    """Add fields to a JSON file, which need not exist."""
    content = json.loads(path.read_bytes()) if path.exists() else {}
    path.write_text(json.dumps(content | fields), encoding="utf-8")


def _write_bin(folder, model):
    model.config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return folder


def _write_sentencepiece(folder, lines, prompts=PROMPTS, **options):
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines + prompts),
            model_writer=file,
            vocab_size=2000,
            hard_vocab_limit=False,
            character_coverage=1.0,
            pad_id=0,
            eos_id=1,
            unk_id=2,
            bos_id=-1,
            num_threads=1,
            minloglevel=2,
            **options,
        )
    return len(sentencepiece.SentencePieceProcessor(str(folder / "spiece.model")))


def _write_wordpiece(folder, more=()):
    letters = string.ascii_lowercase + string.digits
    names = [
        "[PAD]",
        *[f"[unused{number}]" for number in range(1, 100)],
        *["[UNK]", "[CLS]", "[SEP]", "[MASK]"],
        *letters + tiny.PUNCTUATION + "，！？；：（）" + tiny.HANZI,
        *[f"##{letter}" for letter in letters],
        *more,
    ]
    (folder / "vocab.txt").write_text("\n".join(names) + "\n", encoding="utf-8")
    return len(names)


def _random_bart(vocab_size, **options):
    sizes = {
        f"{side}_{name}": value
        for side in ("encoder", "decoder")
        for name, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 32}.items()
    }
    config = BartConfig(
        vocab_size, max_position_embeddings=512, d_model=16, init_std=0.2, **sizes, **options
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return BartForConditionalGeneration(config).eval()
