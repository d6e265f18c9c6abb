"""Choose a checkpoint's prompts, and turn them into the ids around a user's text."""

from tokenizers import Tokenizer
from transformers import PretrainedConfig, PreTrainedTokenizerFast

from kse_edge.export.vocabulary import control_ids, first_sentinel, runtime_tokenizer
from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.manifest import Template
from kse_edge.runtime.settings import Settings

TEXT = "{text}"
SENTINEL = "{sentinel}"

_PAPER = Settings()
_ENGLISH = Settings(encoder_prompt="Article: ", decoder_prompt="The key sentence is: ")
# A model that only learnt to fill spans answers nothing else.
_SPAN_FILLING = Settings(
    encoder_prompt=_PAPER.encoder_prompt + TEXT + SENTINEL,
    decoder_prompt=SENTINEL + _PAPER.decoder_prompt,
)


def default_settings(tokenizer: PreTrainedTokenizerFast) -> Settings:
    """For a checkpoint that brings no settings of its own."""
    if not knows_chinese(tokenizer):
        return _ENGLISH
    return _PAPER if first_sentinel(tokenizer) is None else _SPAN_FILLING


def knows_chinese(tokenizer: PreTrainedTokenizerFast) -> bool:
    """A byte-level vocabulary spells out any language, but needs several tokens a character."""
    probe = _PAPER.decoder_prompt
    ids = tokenizer.encode(probe, add_special_tokens=False)
    return tokenizer.unk_token_id not in ids and len(ids) <= len(probe) + 1


def build_template(
    config: PretrainedConfig, tokenizer: PreTrainedTokenizerFast, settings: Settings
) -> Template:
    backend = runtime_tokenizer(tokenizer)
    opening, closing = _text_markers(config, tokenizer)
    start = _decoder_start(config, opening)
    before, _, after = settings.encoder_prompt.partition(TEXT)
    return Template(
        encoder_prefix=opening + _encode_prompt(before, tokenizer, backend),
        encoder_suffix=_encode_prompt(after, tokenizer, backend) + closing,
        decoder_prefix=start + _encode_prompt(settings.decoder_prompt, tokenizer, backend),
        separator=closing[0],
        reserved=sorted(control_ids(tokenizer) | {*opening, *closing, *start}),
        unknown=tokenizer.unk_token_id,
    )


def _text_markers(
    config: PretrainedConfig, tokenizer: PreTrainedTokenizerFast
) -> tuple[Tokens, Tokens]:
    """The ids that the tokenizer puts before and after any text."""
    encoding = tokenizer("a", return_special_tokens_mask=True)
    ids, is_marker = encoding["input_ids"], encoding["special_tokens_mask"]
    first, end = is_marker.index(0), len(ids) - is_marker[::-1].index(0)
    return ids[:first], ids[end:] or [config.eos_token_id]


def _decoder_start(config: PretrainedConfig, opening: Tokens) -> Tokens:
    start = config.decoder_start_token_id
    if start is None:
        raise ValueError(
            "The checkpoint does not say which token starts its decoder. "
            "Set decoder_start_token_id in its config.json."
        )
    if (forced := getattr(config, "forced_bos_token_id", None)) is not None:
        return [start, forced]
    # BART learns from targets that open as its inputs do, after the start token.
    return [start, *opening] if config.model_type == "bart" else [start]


def _encode_prompt(prompt: str, tokenizer: PreTrainedTokenizerFast, backend: Tokenizer) -> Tokens:
    """Sentinels go in by id: WordPiece misses one that touches a letter."""
    ids: Tokens = []
    for index, words in enumerate(prompt.split(SENTINEL)):
        if index:
            sentinel = first_sentinel(tokenizer)
            if sentinel is None:
                raise ValueError(f"This tokenizer has no sentinel. Take {SENTINEL} out.")
            ids.append(sentinel)
        ids += backend.encode(words.strip(), add_special_tokens=False).ids
    if tokenizer.unk_token_id in ids:
        raise ValueError(
            f"This model's tokenizer cannot read the prompt {prompt!r}. "
            "Write the prompt in the model's language."
        )
    return ids
