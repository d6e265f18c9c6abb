"""Turn a user's text into ids, and never into control ids."""

import os
from collections.abc import Sequence

from tokenizers import Tokenizer

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.bundle.manifest import Template

# The library's own thread pool ignores CPU quotas, does not survive a fork, and costs more to
# wake than a document costs to tokenise.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
# Texts in one call. The library's results are many times the size of their ids.
_CHUNK = 256


class TextTokenizer:
    """Takes over `tokenizer`, whose padding, truncation and special tokens it turns off."""

    def __init__(self, tokenizer: Tokenizer, template: Template) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer
        self._unknown = template.unknown
        self._reserved = frozenset(template.reserved) - {template.unknown}

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        encoded = (
            ids
            for first in range(0, len(texts), _CHUNK)
            for ids in self._encode(texts[first : first + _CHUNK])
        )
        return [ids if self._reserved.isdisjoint(ids) else self._spell_out(ids) for ids in encoded]

    def fold(self, text: str) -> str:
        """The text as the model sees it: by default without width, case or traditional forms."""
        normalizer = self._tokenizer.normalizer
        return normalizer.normalize_str(text) if normalizer else text

    def check_readable(self, texts: Sequence[str], encoded: Sequence[Tokens]) -> None:
        """Refuse a document most of whose letters are unknown to the tokenizer."""
        if not any(self._unknown in ids for ids in encoded):
            return
        unknown_letters = 0
        for text in map(_without_surrogates, texts):
            encoding = self._tokenizer.encode(text, add_special_tokens=False)
            for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
                if token == self._unknown:
                    unknown_letters += _count_letters(text[start:end])
        letters = sum(map(_count_letters, texts))
        if 2 * unknown_letters > letters:
            raise ValueError(
                f"This model's tokenizer cannot read {unknown_letters / letters:.0%} of the text. "
                "Use a model for the text's language; the default one reads Chinese and English."
            )

    def _encode(self, texts: Sequence[str]) -> list[Tokens]:
        encode = self._tokenizer.encode_batch_fast
        try:
            encodings = encode(texts, add_special_tokens=False)
        except TypeError:  # the library's answer to a lone surrogate
            encodings = encode(list(map(_without_surrogates, texts)), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def _spell_out(self, ids: Tokens) -> Tokens:
        """Unigram and WordPiece find `</s>` or `extra0` in their vocabulary: cut those in two."""
        spelt: Tokens = []
        for token in ids:
            if token in self._reserved:
                name = self._tokenizer.id_to_token(token)
                head, tail = self._encode([name[:2], name[2:]])
                spelt += [piece for piece in head + tail if piece not in self._reserved]
            else:
                spelt.append(token)
        return spelt


def _without_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()


def _count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))
