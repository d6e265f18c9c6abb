"""Turn the characters that a PDF's fonts report into those that its author typed."""

import re
import unicodedata

from kse_edge.runtime.documents.symbols import in_font

# The ideograph that Unicode gives as the equivalent of each radical from U+2E80 on.
_RADICAL_IDEOGRAPHS = (
    "⺀厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑𫜹忄心扌攵⺚旡日月歺母民氵氺灬爫爫丬"
    "牛犭王𤴔目示礻𥫗糹纟罓罒㓁冗𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹艹虎衤覀西见角𧢲讠贝𧾷车辶辶"
    "辶邑钅長镸长门𨸏阝雨青韦页风飞食𩙿飠饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟"
)
# Fonts often map a glyph to a look-alike: a radical for 一 or 长, or the ligature ﬁ.
_LOOK_ALIKES = dict(enumerate(_RADICAL_IDEOGRAPHS, 0x2E80)) | {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0x2F00, 0x2FD6), *range(0xF900, 0xFB07))
}
_PRIVATE_CODE = re.compile("[\uf020-\uf0ff]")
_SPACE_IN_CHINESE = re.compile("(?<=[\u3001-\u9fff，；：！？]) (?=[\u3001-\u9fff，；：！？])")
# TeX draws an accent as a glyph of its own, before its letter.
_ACCENTS = dict(
    zip("´¨ˆ˜¯˘ˇ˙˚¸", "\u0301\u0308\u0302\u0303\u0304\u0306\u030c\u0307\u030a\u0327", strict=True)
)
_ACCENTED = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")


def plain_characters(text: str, face: str = "") -> str:
    """`face` may name a symbol font, whose signs Word leaves as private codes."""
    text = _PRIVATE_CODE.sub(lambda code: in_font(code[0], face), text)
    # Characters outside the BMP arrive as surrogate pairs.
    return (
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_LOOK_ALIKES)
    )


def tidy(text: str) -> str:
    """Close the gaps that justification leaves in Chinese, and put accents on their letters."""
    closed, gaps = _SPACE_IN_CHINESE.subn("", text)
    is_title = gaps == 1 and not re.search("[，。；]", text)  # as in "第一节 总则"
    text = (text if is_title else closed).replace("‘‘", "“").replace("’’", "”")
    return _ACCENTED.sub(_compose, text)


def _compose(accented: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", accented[2].replace("ı", "i") + _ACCENTS[accented[1]])
    is_apostrophe = accented[0] in ("´s", "´m", "´l", "´r")
    return letter if len(letter) == 1 and not is_apostrophe else accented[0]
