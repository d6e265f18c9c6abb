"""Split a sentence into clauses, the paper's unit."""

import re

from kse_edge.runtime.splitting.spans import BLANKS, STOPS, Span, find_letter_or_digit, trim

_SEPARATOR = re.compile(
    r"(?P<address>(?:://|www\.)[!-~]*[\w/=](?<=[!-~]))"
    r"|(?P<number>\d(?:\s*\n\s*)?,(?:\s*\n\s*)?(?=\d{3}(?!\d)))"
    r"|(?:[，。！？；｡,;]|[!?](?![A-Za-z\d=]))[，。！？；｡,;!?”’」』]*"
)


def split_clauses(text: str, sentence: Span) -> list[Span]:
    """The parts between ，。！？； and their ASCII forms, without that punctuation."""
    start, end, heading = sentence
    clauses = []
    for separator in _SEPARATOR.finditer(text, start, end):
        if not separator.lastgroup:
            clauses.append(trim(text, start, separator.start()))
            start = separator.end()
    clauses.append(trim(text, start, start + len(text[start:end].rstrip(STOPS + BLANKS))))
    return [Span(*clause, heading) for clause in clauses if find_letter_or_digit(text, *clause)]
