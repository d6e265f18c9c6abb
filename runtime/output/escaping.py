"""Keep a user's text from acting on a terminal, in each kind of output."""

import html
import json
import re

# Control characters, bidirectional controls, and lone surrogates, which no encoding can write.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_LINE_END = re.compile(r"\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
_encode_json = json.JSONEncoder(ensure_ascii=False).encode


def as_text(text: str) -> str:
    """Line feeds and tabs stay; every other active character is spelt out, as in `\\u001b`."""
    return _ACTIVE.sub(_spell_out, text)


def as_line(text: str) -> str:
    return as_text(text).replace("\t", " ").replace("\n", r"\n")


def as_json(value: object) -> str:
    """JSON reads `\\u001b` back as the character, so nothing is lost."""
    return as_text(_encode_json(value))


def as_html(text: str) -> str:
    return html.escape(as_text(_LINE_END.sub("\n", text)))


def _spell_out(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
