"""Tiny random checkpoints, written on the spot."""

import string
from itertools import product

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast, T5ForConditionalGeneration

from kse_edge.runtime.bundle.settings import Settings

# The first level of GB 2312: the 3,755 commonest characters.
HANZI = b"".join(map(bytes, product(range(0xB0, 0xD8), range(0xA1, 0xFF))))[:7510].decode("gb2312")
PUNCTUATION = string.punctuation + "。、“”‘’《》—"
SIZES = {
    "d_model": 32,
    "d_kv": 8,
    "d_ff": 64,
    "num_heads": 4,
    "num_layers": 2,
    "num_decoder_layers": 2,
}
T5_VERSIONS = {
    "1.0": {"feed_forward_proj": "relu", "tie_word_embeddings": True},
    "1.1": {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False},
}


def bilingual_tokenizer():
    """Like the default model's: BPE with byte fallback, pad 0, end 1 and sentinels 3 to 34."""
    merges = list(product(string.ascii_lowercase, repeat=2))
    names = [
        *["<pad>", "</s>", "<unk>"],
        *[f"<extra_id_{number}>" for number in range(32)],
        *[f"<0x{byte:02X}>" for byte in range(256)],
        *string.ascii_lowercase + string.digits + PUNCTUATION + HANZI,
        *map("".join, merges),
    ]
    vocabulary = {name: index for index, name in enumerate(names)}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        model_input_names=["input_ids", "attention_mask"],
    )


def random_t5(vocab_size, version="1.1", kind=T5ForConditionalGeneration, **config):
    options = SIZES | T5_VERSIONS[version] | {"decoder_start_token_id": 0} | config
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = kind(kind.config_class(vocab_size=vocab_size, **options))
        # As initialised, norms are all ones and position biases faint, so mistakes would not show.
        for name, weight in model.named_parameters():
            if "layer_norm" in name:
                weight.uniform_(0.5, 1.5)
            elif "relative_attention_bias" in name:
                weight.normal_()
            elif name == "lm_head.weight":
                weight.normal_(std=model.config.d_model**-0.5)
    return model.eval()


def write_t5(folder, version="1.1", settings=None, **config):
    """A T5 checkpoint that reads Chinese and English. `config` overrides fields of T5Config."""
    tokenizer = bilingual_tokenizer()
    random_t5(len(tokenizer), version, **config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (settings or Settings()).write(folder)
    return folder
