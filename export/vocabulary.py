"""Load a checkpoint's tokenizer, and make sure that the runtime can reproduce it."""

import re
from pathlib import Path

from tokenizers import Tokenizer, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from kse_edge.export.weights import unreadable

# T5's, mT5's and uer's names for the token that stands for a masked span.
_SENTINEL = re.compile(r"▁?<extra_id_(\d+)>|extra(\d+)")
# Control tokens that a tokenizer's own files often fail to declare.
_UNDECLARED = re.compile(r"</?s>|<(pad|mask)>|\[(PAD|CLS|SEP|MASK|unused\d+)\]")


def load_tokenizer(folder: Path) -> PreTrainedTokenizerFast:
    try:
        tokenizer: PreTrainedTokenizerFast = AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False
        )
    except Exception as error:
        raise unreadable(folder, "tokenizer", error) from error
    return tokenizer


def runtime_tokenizer(tokenizer: PreTrainedTokenizerFast) -> Tokenizer:
    """A copy of the tokenizer, set up as a bundle holds it."""
    copy = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    copy.no_padding()
    copy.no_truncation()
    if isinstance(copy.pre_tokenizer, pre_tokenizers.ByteLevel):
        # Sentences are tokenised one by one, and would otherwise run together.
        copy.pre_tokenizer.add_prefix_space = True
    return copy


def control_ids(tokenizer: PreTrainedTokenizerFast) -> set[int]:
    named = {
        token
        for name, token in tokenizer.get_vocab().items()
        if _SENTINEL.fullmatch(name) or _UNDECLARED.fullmatch(name)
    }
    added = {token for token, entry in tokenizer.added_tokens_decoder.items() if entry.special}
    return named | added | set(tokenizer.all_special_ids)


def first_sentinel(tokenizer: PreTrainedTokenizerFast) -> int | None:
    vocabulary = tokenizer.get_vocab()
    # mT5 has its own piece, and transformers may add the second name past the model's embedding.
    names = ("▁<extra_id_0>", "<extra_id_0>", "extra0")
    return next((vocabulary[name] for name in names if name in vocabulary), None)
