"""Write raised and lowered text so that it keeps its meaning: 10⁵, H₂O, x^(a+b)."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

Script = Literal["", "^", "_"]
OFFICE_SCRIPTS: dict[str, Script] = {"superscript": "^", "subscript": "_"}

_PLAIN = "0123456789+-−–=()"
_SMALL = {
    "^": str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"),
    "_": str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"),
}
# Ordinals, signs that are raised by habit, and small print.
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|TM|SM|[®™©°′″'*†‡§$.,，。]*|.{40,}", re.DOTALL)
_ALWAYS_A_MARK = re.compile(r"(?:[\[［〔【][^\]］〕】]{1,30}[\]］〕】][,，\s–-]*)+|[①-⒇]+|注 ?\d*")
_NUMBERS = re.compile(r"\(?\d{1,3}(?: ?[,，–-] ?\d{1,3})*\)?")
# Words, years and punctuation have no powers. Units and short names, such as "km" or "sin", do.
_NO_BASE = re.compile(
    r"(?:[a-z]{4}|[A-Z][a-z]{3}|[\u4e00-\u9fff]|\b(?:19|20)\d\d|[.,;:!?%”’\"。，；：！？、》])$"
)
_UNIT = re.compile(r"(?:met(?:er|re)|inch(?:es)?|foot|feet|mile|yard|second|[米尺寸里秒])s?$")
# So do the words of a formula, as in "weight/height²", and elements have mass numbers: 碳¹⁴.
_TERM = re.compile(r"(?:[=＝×÷][^,.;:，。；：]*|/)\w+$")
_ELEMENT = re.compile(r"(?:[氢氦碳氮氧氟磷钴锶锝碘铯氡镭钍铀钚]|[Cc]arbon|[Uu]ranium)$")
_WORD_OR_AMOUNT = re.compile(r"(?:[A-Za-z][a-z]{3}|\d,\d{3}|%)$")
_EXPONENT = re.compile(r"[-−–+]?\d{0,3}")


class Run(NamedTuple):
    """A nudged run is shifted upwards by some distance, which may be only to align it."""

    text: str
    script: Script = ""
    is_formula: bool = False
    is_nudged: bool = False


def join_runs(runs: Iterable[Run]) -> str:
    """The text of a paragraph, without its footnote marks."""
    groups = groupby(_spaced(runs), key=lambda run: run.script)
    merged = [Run("".join(run.text for run in group), script) for script, group in groups]
    pieces = []
    for index, (text, script, *_) in enumerate(merged):
        if script and (core := text.strip()):
            before = merged[index - 1].text[-40:] if index else ""
            after = merged[index + 1].text[:2] if index + 1 < len(merged) else ""
            text = text.replace(core, _in_prose(core, script, before, text[len(core) :] + after))
        pieces.append(text)
    return "".join(pieces)


def write_script(text: str, script: Script, after: str = "") -> str:
    """In small digits where Unicode has them, or else after a caret or an underscore."""
    if not text.strip(_PLAIN):
        return text.translate(_SMALL[script])
    needs_brackets = not text.isalnum() or (after[:1].isascii() and after[:1].isalnum())
    return f"{script}({text})" if needs_brackets else script + text


def _spaced(runs: Iterable[Run]) -> Iterator[Run]:
    """Without empty runs, and with numbers kept apart: 2¾ is not 23/4, nor 10⁵ 105."""
    last = Run("")
    for run in runs:
        follows_number = last.text[-1:].isdecimal()
        if run.is_formula and follows_number and run.text[:1].isdecimal():
            yield Run(" ")
        if run.is_nudged and not run.script and _EXPONENT.fullmatch(run.text):
            is_power = last.script == "^" if last.is_nudged else follows_number
            run = run._replace(script="^" if is_power else "")
        if run.text:
            last = run
            yield run


def _in_prose(text: str, script: Script, before: str, after: str) -> str:
    if script == "^" and _is_note_mark(text, before, after):
        return " " * (after[:1].isascii() and after[:1].isalpha())
    if script == "^" and text == "o" and before[-1:].isdigit():
        return "°"
    return text if _SAME_ON_THE_LINE.fullmatch(text) else write_script(text, script, after)


def _is_note_mark(text: str, before: str, after: str) -> bool:
    if _ALWAYS_A_MARK.fullmatch(text):
        return True
    if text in ("2", "3") and _TERM.search(before):
        return False
    if text in ("a", "b", "c", "d", "1") and _WORD_OR_AMOUNT.search(before):
        return True
    is_isotope = re.fullmatch(r"[A-Z][^A-Z]?", after) and not before.endswith(".")
    if is_isotope or _ELEMENT.search(before) or _UNIT.search(before):
        return False
    if not _NUMBERS.fullmatch(text):
        return False
    return bool(_NO_BASE.search(before)) or "," in text
