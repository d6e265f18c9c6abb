"""Texts of many kinds: half calibrate int8, and the other half check a bundle."""

from pathlib import Path
from typing import Literal

Language = Literal["chinese", "english"]


def sample_texts(language: Language) -> list[str]:
    content = Path(__file__).with_name(f"{language}.txt").read_text(encoding="utf-8")
    return content.strip().split("\n---\n")
