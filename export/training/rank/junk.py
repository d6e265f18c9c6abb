"""Lines that must never rank first. A likelihood loves repetition until it is taught not to."""

from collections.abc import Sequence
from random import Random

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.tokenizer import TextTokenizer

MAX_JUNK_LINES = 2

_FILLERS = "哈呵嘿嘻啊哦嗯呜好对顶赞6238ahzwx"
_ENDINGS = ("", "", "。", "！", "!!!", "……", "~", ".")
_EMOJI = (0x1F600, 0x1F64F)
# Greek, Cyrillic, Arabic, Thai, kana and Hangul.
_SCRIPTS = (
    (0x03B1, 0x03C9),
    (0x0430, 0x044F),
    (0x0627, 0x063A),
    (0x0E01, 0x0E2E),
    (0x3041, 0x3093),
    (0xAC00, 0xD7A3),
)


class Junk:
    def __init__(self, tokenizer: TextTokenizer) -> None:
        self._tokenizer = tokenizer

    def line(self, own: Sequence[Tokens], foreign: Sequence[Tokens], rng: Random) -> Tokens:
        """`own` holds the document's sentences, and `foreign` another document's, if any."""
        match rng.randrange(6):
            case 0:
                line = self._encode(rng.choice(_FILLERS) * rng.randint(3, 30))
            case 1:
                line = _fragment(rng.choice(own), rng) * rng.randint(3, 12)
            case 2:
                line = self._encode(_letters(_EMOJI, rng.randint(1, 2), rng) * rng.randint(1, 8))
            case 3:
                line = self._encode(_foreign_words(rng))
            case 4 if foreign:
                return rng.choice(foreign)
            case _:
                pool = [*own, *foreign]
                line = [rng.choice(rng.choice(pool)) for _ in range(rng.randint(3, 24))]
        return line + self._encode(rng.choice(_ENDINGS))

    def _encode(self, text: str) -> Tokens:
        return self._tokenizer.encode([text])[0]


def _fragment(sentence: Tokens, rng: Random) -> Tokens:
    start = rng.randrange(len(sentence))
    return sentence[start : start + rng.randint(1, 3)]


def _foreign_words(rng: Random) -> str:
    script = rng.choice(_SCRIPTS)
    return " ".join(_letters(script, rng.randint(2, 6), rng) for _ in range(rng.randint(1, 4)))


def _letters(bounds: tuple[int, int], length: int, rng: Random) -> str:
    return "".join(chr(rng.randint(*bounds)) for _ in range(length))
