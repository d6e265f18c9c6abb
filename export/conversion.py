"""Make sure that a tokenizer, as the runtime will run it, gives the ids its model learnt from."""

import json
import re
from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import import_protobuf

from kse_edge.export.samples import sample_texts

SENTENCEPIECE_FILE = "spiece.model"
_HAN_WORD = re.compile(r"[\u4e00-\u9fff]{2,}")
_RARE_CHARACTERS = "鱻龘 𠮷 ǅ 🦉"


def complete_conversion(tokenizer: PreTrainedTokenizerFast, folder: Path) -> None:
    """Put back two SentencePiece options that transformers drops. mT5 needs the first."""
    if not (folder / SENTENCEPIECE_FILE).is_file():
        return
    original = import_protobuf().ModelProto.FromString((folder / SENTENCEPIECE_FILE).read_bytes())
    backend = tokenizer.backend_tokenizer
    if original.trainer_spec.byte_fallback:
        state = json.loads(backend.to_str())
        state["model"]["byte_fallback"] = True
        backend.model = Tokenizer.from_str(json.dumps(state)).model
    if not original.normalizer_spec.add_dummy_prefix:
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")


def find_discrepancy(tokenizer: PreTrainedTokenizerFast, folder: Path) -> str | None:
    """Why the runtime cannot reproduce this tokenizer, if it cannot."""
    if not tokenizer.is_fast:
        return f"{type(tokenizer).__name__} runs only as Python code"
    if _expects_segmented_words(tokenizer):
        return "its vocabulary holds Chinese words, which a segmenter such as jieba must cut first"
    kind = tokenizer.slow_tokenizer_class
    if kind is None or not all((folder / n).is_file() for n in kind.vocab_files_names.values()):
        return None
    original = kind.from_pretrained(folder)
    for text in _probes():
        ours, theirs = (t.encode(text, add_special_tokens=False) for t in (tokenizer, original))
        both_fail = tokenizer.unk_token_id in set(ours) & set(theirs)
        # Sorted, because a tie such as `0 00` against `00 0` may fall either way.
        if sorted(ours) != sorted(theirs) and not both_fail:
            files = " and ".join(kind.vocab_files_names.values())
            return f"converted to tokenizer.json, it gives other ids than {files} does"
    return None


def _expects_segmented_words(tokenizer: PreTrainedTokenizerFast) -> bool:
    """BERT's own rules cut Chinese into characters, so they never reach a longer word."""
    if not isinstance(tokenizer.backend_tokenizer.model, models.WordPiece):
        return False
    vocabulary = tokenizer.backend_tokenizer.get_vocab(with_added_tokens=False)
    words = sum(1 for name in vocabulary if _HAN_WORD.fullmatch(name))
    return words > len(vocabulary) / 100


def _probes() -> list[str]:
    text = "\n".join([*sample_texts("chinese"), *sample_texts("english"), _RARE_CHARACTERS])
    return [piece.strip() for piece in re.split(r"(?<=[。.\n])", text) if piece.strip()]
