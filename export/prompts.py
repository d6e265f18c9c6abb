"""Choose a checkpoint's prompts, and turn them into the ids around a user's text."""

import re
from functools import partial

from tokenizers import Tokenizer
from transformers import PretrainedConfig, PreTrainedTokenizerFast

from kse_edge.export.vocabulary import control_ids, first_sentinel, runtime_tokenizer
from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.bundle.manifest import Template
from kse_edge.runtime.bundle.settings import Settings

TEXT = "{text}"
SENTINEL = "{sentinel}"

_PAPER = Settings()
_ENGLISH = Settings(encoder_prompt="Article: ", decoder_prompt="The key sentence is: ")
# A model that only learnt to fill spans answers nothing else.
_SPAN_FILLING = Settings(
    encoder_prompt=_PAPER.encoder_prompt + TEXT + SENTINEL,
    decoder_prompt=SENTINEL + _PAPER.decoder_prompt,
)


def default_settings(config: PretrainedConfig, tokenizer: PreTrainedTokenizerFast) -> Settings:
    """For a checkpoint that brings no settings of its own."""
    if not knows_chinese(tokenizer):
        return _ENGLISH
    return _PAPER if first_sentinel(tokenizer, config) is None else _SPAN_FILLING


def knows_chinese(tokenizer: PreTrainedTokenizerFast) -> bool:
    """A byte-level vocabulary spells out any language, but needs several tokens a character."""
    probe = _PAPER.decoder_prompt
    ids = tokenizer.encode(probe, add_special_tokens=False)
    return tokenizer.unk_token_id not in ids and len(ids) <= len(probe) + 1


def build_template(
    config: PretrainedConfig, tokenizer: PreTrainedTokenizerFast, settings: Settings
) -> Template:
    encode = partial(
        _encode_prompt, runtime_tokenizer(tokenizer), first_sentinel(tokenizer, config)
    )
    opening, closing = _text_markers(config, tokenizer)
    start = _decoder_start(config, opening)
    before, _, after = settings.encoder_prompt.partition(TEXT)
    prompts = [encode(prompt) for prompt in (before, after, settings.decoder_prompt)]
    if any(tokenizer.unk_token_id in ids for ids in prompts):
        raise ValueError(
            f"This model's tokenizer cannot read the prompts {settings.encoder_prompt!r} and "
            f"{settings.decoder_prompt!r}. Write them in the model's language."
        )
    template = Template(
        encoder_prefix=opening + prompts[0],
        encoder_suffix=prompts[1] + closing,
        decoder_prefix=start + prompts[2],
        separator=closing[0],
        reserved=sorted(control_ids(tokenizer) | {*opening, *closing, *start}),
        unknown=tokenizer.unk_token_id,
    )
    _check_vocabulary(config, tokenizer, template)
    _check_lengths(config, settings, template)
    return template


def _text_markers(
    config: PretrainedConfig, tokenizer: PreTrainedTokenizerFast
) -> tuple[Tokens, Tokens]:
    """The ids that the tokenizer puts before and after any text."""
    encoding = tokenizer("a", return_special_tokens_mask=True)
    ids, is_marker = encoding["input_ids"], encoding["special_tokens_mask"]
    first, end = is_marker.index(0), len(ids) - is_marker[::-1].index(0)
    if not ids[end:] and config.eos_token_id is None:
        raise ValueError("The checkpoint names no end token. Set eos_token_id in its config.json.")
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


def _encode_prompt(tokenizer: Tokenizer, sentinel: int | None, prompt: str) -> Tokens:
    """Sentinels go in by id: WordPiece misses one that touches a letter."""
    ids: Tokens = []
    for index, words in enumerate(prompt.split(SENTINEL)):
        if stray := re.search(r"\{\w*\}", words):
            raise ValueError(
                f"A prompt cannot hold {stray[0]} there. {TEXT} may stand once in the encoder's "
                f"prompt, and {SENTINEL} anywhere."
            )
        if index:
            if sentinel is None:
                raise ValueError(f"This model has no sentinel. Take {SENTINEL} out of the prompts.")
            ids.append(sentinel)
        ids += tokenizer.encode(words.strip(), add_special_tokens=False).ids
    return ids


def _check_vocabulary(
    config: PretrainedConfig, tokenizer: PreTrainedTokenizerFast, template: Template
) -> None:
    from_text = set(tokenizer.get_vocab().values()) - set(template.reserved)
    highest = max(
        *from_text, *template.encoder_prefix, *template.encoder_suffix, *template.decoder_prefix
    )
    if highest >= config.vocab_size:
        raise ValueError(
            f"The tokenizer gives ids up to {highest}, and the model has {config.vocab_size} "
            "tokens. Use the tokenizer that the model was trained with."
        )


def _check_lengths(config: PretrainedConfig, settings: Settings, template: Template) -> None:
    taken = len(template.encoder_prefix) + len(template.encoder_suffix) + settings.context_tokens
    if taken + 1 >= settings.window_tokens:
        raise ValueError(
            f"The encoder's prompt and context_tokens take {taken} of {settings.window_tokens} "
            "tokens, which leaves none for the text. Shorten them, or raise window_tokens."
        )
    positions = getattr(config, "max_position_embeddings", None)
    longest = max(settings.window_tokens, len(template.decoder_prefix) + settings.candidate_tokens)
    if positions is not None and longest > positions:
        raise ValueError(
            f"This model reads at most {positions} tokens, and the settings ask for {longest}. "
            "Lower window_tokens or candidate_tokens."
        )
