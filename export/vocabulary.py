"""Load a checkpoint's tokenizer, and make sure that the runtime can reproduce it."""

import json
import re
from pathlib import Path

from tokenizers import Tokenizer, pre_tokenizers
from transformers import AutoTokenizer, BertTokenizerFast, PretrainedConfig, PreTrainedTokenizerFast
from transformers.models.auto.tokenization_auto import get_tokenizer_config
from transformers.tokenization_utils_base import TOKENIZER_CONFIG_FILE

from kse_edge.export.conversion import SENTENCEPIECE_FILE, complete_conversion, find_discrepancy
from kse_edge.export.quiet import quiet_libraries
from kse_edge.export.weights import unreadable
from kse_edge.runtime.bundle.manifest import TOKENIZER_FILE

_VOCABULARY_FILES = [TOKENIZER_FILE, "*.model", "vocab.*"]
# mT5's, T5's and uer's names for the tokens that stand for masked spans.
_FIRST_SENTINELS = ("▁<extra_id_0>", "<extra_id_0>", "extra0")
_SENTINEL = re.compile(r"▁?<extra_id_\d+>|extra\d+")
# Control tokens that a tokenizer's own files often fail to declare.
_UNDECLARED = re.compile(r"</?s>|<(pad|mask)>|\[(PAD|CLS|SEP|MASK|unused\d+)\]")


@quiet_libraries()
def load_tokenizer(folder: Path, config: PretrainedConfig) -> PreTrainedTokenizerFast:
    if not any(any(folder.glob(pattern)) for pattern in _VOCABULARY_FILES):
        raise ValueError(
            f"{folder} has no tokenizer. Copy its tokenizer.json, spiece.model or vocab.txt there."
        )
    try:
        tokenizer = _open_tokenizer(folder, config)
        if tokenizer.is_fast:
            complete_conversion(tokenizer, folder)
        discrepancy = find_discrepancy(tokenizer, folder)
    except Exception as error:  # from transformers, tokenizers and sentencepiece alike
        raise unreadable(folder, "tokenizer", error) from error
    if discrepancy:
        raise ValueError(
            f"The runtime cannot reproduce the tokenizer in {folder}: {discrepancy}. "
            "Use a checkpoint whose tokenizer a tokenizer.json can describe."
        )
    return tokenizer


def write_tokenizer(tokenizer: PreTrainedTokenizerFast, folder: Path) -> None:
    """The runtime's file, and the little that transformers needs to load it again."""
    runtime_tokenizer(tokenizer).save(str(folder / TOKENIZER_FILE), pretty=False)
    content = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "attention_mask"],
        **tokenizer.special_tokens_map,
    }
    text = json.dumps(content, ensure_ascii=False, indent=1)
    (folder / TOKENIZER_CONFIG_FILE).write_text(text + "\n", encoding="utf-8")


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
        for token, name in enumerate(_token_names(tokenizer))
        if _SENTINEL.fullmatch(name) or _UNDECLARED.fullmatch(name)
    }
    added = {token for token, entry in tokenizer.added_tokens_decoder.items() if entry.special}
    return named | added | set(tokenizer.all_special_ids)


def first_sentinel(tokenizer: PreTrainedTokenizerFast, config: PretrainedConfig) -> int | None:
    # transformers appends sentinels of its own, even where the model has no rows for them.
    names = _token_names(tokenizer)[: config.vocab_size]
    return next((names.index(name) for name in _FIRST_SENTINELS if name in names), None)


def _token_names(tokenizer: PreTrainedTokenizerFast) -> list[str]:
    """By id, because a converted vocabulary can hold one name twice."""
    ids = range(max(tokenizer.get_vocab().values()) + 1)
    return [tokenizer.backend_tokenizer.id_to_token(token) or "" for token in ids]


def _open_tokenizer(folder: Path, config: PretrainedConfig) -> PreTrainedTokenizerFast:
    declared = get_tokenizer_config(folder)
    if "auto_map" in declared:
        raise ValueError("it is made of custom code, which the runtime cannot reproduce")
    # An mT5 configuration names T5's tokenizer by default, whatever file lies beside it.
    name = declared.get("tokenizer_class") or config.tokenizer_class
    is_bert = name in (None, "T5Tokenizer") and (folder / "vocab.txt").is_file()
    is_bert = is_bert and not (folder / SENTENCEPIECE_FILE).is_file()
    kind = BertTokenizerFast if is_bert else AutoTokenizer
    tokenizer: PreTrainedTokenizerFast = kind.from_pretrained(folder, trust_remote_code=False)
    return tokenizer
