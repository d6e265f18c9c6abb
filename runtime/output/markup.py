"""Text and labels as HTML."""

import re

from kse_edge.runtime.output.escaping import as_html
from kse_edge.runtime.output.wording import Language, Words

_DIRECTION_MARK = re.compile("([\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069])")


def html_text(text: str) -> str:
    """Each direction mark is kept, alone in an element, where it can turn nothing around."""
    parts = _DIRECTION_MARK.split(text)
    return "".join(
        f"<bdi>&#{ord(part)};</bdi>" if index % 2 else as_html(part)
        for index, part in enumerate(parts)
    )


def html_plain(text: str) -> str:
    """For a title or an attribute, which can hold no element."""
    return as_html(_DIRECTION_MARK.sub("", text))


def label(words: Words, language: Language) -> str:
    """It carries both languages, for `translate` in page.js."""
    en, zh = map(html_plain, words)
    return f'<span data-en="{en}" data-zh="{zh}">{zh if language == "zh" else en}</span>'
