"""Read the prose of Markdown, by rendering it for the HTML reader."""

from collections.abc import Iterator
from typing import Any

from markdown_it.token import Token

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.cover import with_cover
from kse_edge.runtime.documents.decoding import unify_line_ends
from kse_edge.runtime.documents.html_reader import read_markup
from kse_edge.runtime.documents.markdown_dialect import dialect_parser, prepare, render_inline
from kse_edge.runtime.documents.preformatted import preformatted_prose
from kse_edge.runtime.documents.prose import Prose
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.splitting.blocks import MAX_TEXT_CHARS
from kse_edge.runtime.splitting.spans import is_terminated

MAX_LINES = 100_000
MAX_PARAGRAPH = 100_000
# A list level takes two. The parser silently drops what lies deeper than its own limit.
MAX_NESTING = 40
_MAX_TOKENS = 300_000

_FENCED_OPENING = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL
)
_SETTING = re.compile(r"[\w\"'][\w\"'. -]{0,40}(?::(?= |$)|=|：)")
_EMBEDDED_IMAGE = re.compile(r"data:image/[\w+.-]{1,20};base64,[A-Za-z\d+/=]*")


class _BoundedTokens(list[Token]):
    """Stops the parser as soon as it passes a limit."""

    def append(self, token: Token) -> None:
        if token.level > MAX_NESTING:
            raise _too_much(f"lists or quotes nested more than {MAX_NESTING // 2} deep")
        if len(self) >= _MAX_TOKENS:
            raise _too_much("too many paragraphs, list items or table cells")
        super().append(token)


def markdown_prose(text: str) -> Document:
    """The blocks, without code, front matter or markup."""
    text = _EMBEDDED_IMAGE.sub("", unify_line_ends(text))
    if text.count("\n") > MAX_LINES or len(text) > MAX_TEXT_CHARS:
        raise _too_much(f"more than {MAX_LINES:,} lines or {MAX_TEXT_CHARS:,} characters")
    if (opening := _FENCED_OPENING.match(text)) and _is_front_matter(opening[2]):
        text = text[opening.end() :]
    page = read_markup(["".join(_render(prepare(text)))])
    return with_cover(Prose(passage.paragraph for passage in page.content()).document())


def _is_front_matter(text: str) -> bool:
    """Whether the text between two opening rules is settings, unlike "Note: it stops today."."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    settings = [line for line in lines if line[0] not in " \t#-[]{}"]
    if not (settings and all(map(_SETTING.match, settings))):
        return False
    if len(settings) == 1 and "：" in settings[0] and not settings[0][0].isascii():
        return False
    return any(line[0].islower() or not is_terminated(line) for line in settings)


def _render(text: str) -> Iterator[str]:
    parser = dialect_parser(text, MAX_NESTING + 4)
    tokens = _BoundedTokens()
    references: dict[str, Any] = {}
    parser.block.parse(text, parser, references, tokens)
    parser.options["maxNesting"] = 8  # deeper inline markup stays as text; each level costs time
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and _is_sentence_over_a_rule(token, tokens[index + 1]):
            token.tag = tokens[index + 2].tag = "p"
        is_prose = _may_be_prose(token) and bool(preformatted_prose(token.content))
        if token.type == "inline" or is_prose:
            if len(token.content) > MAX_PARAGRAPH:
                raise _too_much(f"a paragraph of more than {MAX_PARAGRAPH:,} characters")
            for paragraph in token.content.split("\n\n"):
                inline = render_inline(parser, paragraph, references)
                yield f"<p>{inline}</p>" if is_prose else inline
        elif token.type == "html_block":
            yield token.content
        elif token.nesting:
            yield f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"
        else:
            yield "<hr>"  # code still parts the text around it


def _is_sentence_over_a_rule(heading: Token, content: Token) -> bool:
    return heading.markup == "-" and content.content.endswith(("。", ".", "。”", '."'))


def _may_be_prose(token: Token) -> bool:
    """Markdown takes indented prose for code, and all that follows a fence that is left open."""
    if token.type == "fence" and token.map:
        return token.map[1] - token.map[0] < len(token.content.splitlines()) + 2
    return token.type == "code_block"


def _too_much(what: str) -> ValueError:
    return ValueError(f"the Markdown has {what}; split it up, or read it as a .txt file")
