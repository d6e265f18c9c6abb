"""Learn the default model's kind of tokenizer."""

import json
from collections import Counter
from collections.abc import Iterable

from opencc import OpenCC
from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

PAD, END, UNKNOWN = "<pad>", "</s>", "<unk>"
SENTINELS = [f"<extra_id_{number}>" for number in range(32)]
FIXED_TOKENS = [PAD, END, UNKNOWN, *SENTINELS, *(f"<0x{byte:02X}>" for byte in range(256))]
# Single characters take at most this share of the learnt tokens; rarer ones fall back to bytes.
ALPHABET_SHARE = 0.3
# Merges are learnt from a sample, as the trainer keeps every distinct run of Han in memory.
SAMPLE_CHARS = 20_000_000
TEXT_CHARS = 2_600

# No token spans two of these, so pieces cut at punctuation get the ids that they have in the whole.
_PIECE = r"\p{Han}+|\p{Latin}+|\d{1,2}|\S"
_QUOTES = {"“": '"', "”": '"', "「": '"', "」": '"', "‘": "'", "’": "'", "『": "'", "』": "'"}
_HAN = range(0x3400, 0xA000)


def learn_tokenizer(texts: Iterable[str], vocabulary_size: int) -> PreTrainedTokenizerFast:
    """BPE with byte fallback, from shuffled texts. Little text gives fewer tokens than asked."""
    learnt = vocabulary_size - len(FIXED_TOKENS)
    if learnt <= 0:
        raise ValueError(f"The vocabulary needs more than {len(FIXED_TOKENS)} tokens.")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = _folding_normalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_PIECE), "removed", invert=True)
    sample = _sample(texts)
    # Chosen here: the trainer breaks ties between characters at random, and a resumed run needs
    # the same tokenizer again.
    counts = Counter("".join(tokenizer.normalizer.normalize_str(" ".join(sample)).split()))
    alphabet = [character for character, _ in counts.most_common(int(ALPHABET_SHARE * learnt))]
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary_size,
        min_frequency=2,
        special_tokens=FIXED_TOKENS,
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        show_progress=False,
    )
    tokenizer.train_from_iterator(sample, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=_finish(tokenizer),
        pad_token=PAD,
        eos_token=END,
        unk_token=UNKNOWN,
        model_input_names=["input_ids", "attention_mask"],
    )


def _sample(texts: Iterable[str]) -> list[str]:
    sample, size = [], 0
    for text in texts:
        sample.append(text[:TEXT_CHARS].encode(errors="replace").decode())
        size += len(sample[-1])
        if size >= SAMPLE_CHARS:
            break
    return sample


def _folding_normalizer() -> normalizers.Normalizer:
    """One table look-up folds width, case, quotation marks and traditional characters."""
    traditional = list(map(chr, _HAN))
    simplified = OpenCC("t2s").convert("\n".join(traditional)).split("\n")
    folds = _QUOTES | {
        old: new for old, new in zip(traditional, simplified, strict=True) if old != new
    }
    standard = dict(SentencePieceNormalizer(rule_name="nmt_nfkc_cf").decompile())
    table = str.maketrans(folds)
    rules = folds | {old: new.translate(table) for old, new in standard.items()}
    compiled = SentencePieceNormalizer(norm_map=list(rules.items())).serialized_normalizer_spec()
    spec = sentencepiece_model_pb2.NormalizerSpec.FromString(compiled)  # type: ignore[attr-defined]
    return normalizers.Precompiled(spec.precompiled_charsmap)


def _finish(trained: Tokenizer) -> Tokenizer:
    """The fixed tokens stay in the vocabulary, but are no longer looked for in the text."""
    content = json.loads(trained.to_str())
    content["added_tokens"] = []
    content["model"] |= {"unk_token": UNKNOWN, "byte_fallback": True}
    tokenizer = Tokenizer.from_str(json.dumps(content))
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"$A {END}", pair=f"$A $B:1 {END}", special_tokens=[(END, FIXED_TOKENS.index(END))]
    )
    return tokenizer
