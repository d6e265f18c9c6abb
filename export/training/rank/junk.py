"""Lines that must never rank first. A likelihood loves repetition until it is taught not to."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from kse_edge.runtime.arrays import Tokens
from kse_edge.runtime.tokens.tokenizer import TextTokenizer

MAX_JUNK_LINES = 3
# Below any prose, so that junk stays out of the top three and not only out of first place.
JUNK_RELEVANCE = -0.4

_BOILERPLATE = Path(__file__).with_name("boilerplate.txt")
# A real caption borrows the words of its article.
_CAPTIONS = (
    ("图为", "。"),
    ("图为", "。记者 王某 摄"),
    ("资料图：", "。"),
    ("", "。（资料图片）"),
    ("", "。通讯员 李某 摄"),
    ("", "。受访者供图"),
    ("图1 ", ""),
    ("▲", "。图/某某"),
    ("Photo: ", "."),
    ("Figure 2. ", "."),
)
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
        lines = _BOILERPLATE.read_text(encoding="utf-8").splitlines()
        self._boilerplate = tokenizer.encode([line for line in lines if line and line[0] != "#"])

    def line(self, own: Sequence[Tokens], rng: Random) -> Tokens:
        """`own` holds the document's sentences."""
        match rng.randrange(14):
            case 0:
                line = self._encode(rng.choice(_FILLERS) * rng.randint(3, 30))
            case 1:
                line = _fragment(rng.choice(own), rng) * rng.randint(3, 12)
            case 2:
                line = self._encode(_letters(_EMOJI, rng.randint(1, 2), rng) * rng.randint(1, 8))
            case 3:
                line = self._encode(_foreign_words(rng))
            case 4:
                line = [rng.choice(rng.choice(own)) for _ in range(rng.randint(3, 24))]
            case 5:
                before, after = self._tokenizer.encode(rng.choice(_CAPTIONS))
                return before + rng.choice(own)[:-1][: rng.randint(4, 14)] + after
            case _:
                return rng.choice(self._boilerplate)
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
