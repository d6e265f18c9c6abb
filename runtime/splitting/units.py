"""The units that coverage counts, and that training takes its labels from."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import TypeVar

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_LATIN = "a-z\xdf-\xf6\xf8-\u024f\u1e00-\u1eff"
_UNIT = re.compile(f"[{HAN}]|[0-9{_LATIN}]+")

T = TypeVar("T")


def units(text: str) -> list[str]:
    """Each Han character and each run of Latin letters and digits, after NFKC and lower-casing."""
    return _UNIT.findall(unicodedata.normalize("NFKC", text).lower())


def bigrams(items: Iterable[T]) -> set[tuple[T, T]]:
    """The distinct pairs of neighbours among one sentence's units or tokens."""
    return set(pairwise(items))
