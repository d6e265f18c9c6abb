"""Split a sentence into clauses, the paper's unit."""

from kse_edge.runtime.compat import re
from kse_edge.runtime.splitting.full_stops import is_full_stop
from kse_edge.runtime.splitting.spans import BLANKS, STOPS, Span, find_letter_or_digit, trim

# Addresses and numbers are matched so as to pass over them.
_SEPARATOR = re.compile(
    r"(?=[:w，。！？；｡,;!?.．])"
    r"(?:(?P<address>(?:://|www\.)[!-~]*(?<![,;!?.]))"
    r"|(?P<number>(?<=[\d\n]),(?:\r?\n)?(?=\d{3}(?!\d)))"
    r"|(?:[，。！？；｡,;]|[!?](?![A-Za-z\d=])|\.(?=[\"”’'])|(?P<dot>[.．]\s*+)(?=\w))"
    r"[，。！？；｡,;!?”’」』]*+(?:[\"'](?!\w))?)"
)


def split_clauses(text: str, sentence: Span) -> list[Span]:
    """The parts between ，。！？； and their ASCII forms, without that punctuation."""
    start, end, heading = sentence
    clauses = []
    for separator in _SEPARATOR.finditer(text, start, end):
        kind, (first, last) = separator.lastgroup, separator.span()
        if not kind or (kind == "dot" and is_full_stop(text, sentence.start, first, last)):
            clauses.append(trim(text, start, first))
            start = last
    clauses.append(trim(text, start, start + len(text[start:end].rstrip(STOPS + BLANKS))))
    return [Span(*clause, heading) for clause in clauses if find_letter_or_digit(text, *clause)]
