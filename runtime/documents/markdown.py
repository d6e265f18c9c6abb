"""Read the prose of Markdown, by rendering it block by block for the HTML reader."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kse_edge.runtime.documents.html import html_prose
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.splitting.spans import is_wide

MAX_CHARACTERS = 2_000_000
MAX_LINES = 100_000
MAX_PARAGRAPH = 100_000
# A list level takes two. The parser silently drops what lies deeper than its own limit.
MAX_NESTING = 40
_MAX_TOKENS = 300_000

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*\n(?:#.*\n|\n)*+[\w\"'-]+ ?[:=](?s:.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)"
)
_EMBEDDED_IMAGE = re.compile(r"data:image/[\w+.-]{1,20};base64,[A-Za-z\d+/=]*")
# CommonMark leaves these in the text: "**" beside Chinese punctuation, footnotes and task boxes.
_LEFTOVER_MARKUP = re.compile(r"\*\*(?! )|\[\^[\w-]{1,30}\]:?|^\[(?:[ xX]|TOC|![A-Z]+)\]")
_FORMATTING_TAG = re.compile(
    r"<!--|</?(?:[abipsu]|abbr|br|center|code|del|div|em|font|img|ins|kbd|li|mark|r[pt]|ruby|small"
    r"|span|strong|su[bp]|[ou]l)[\s/>]",
    re.IGNORECASE,
)


class _BoundedTokens(list[Token]):
    """Stops the parser as soon as it passes a limit."""

    def append(self, token: Token) -> None:
        if token.level > MAX_NESTING:
            raise _too_much(f"lists or quotes nested more than {MAX_NESTING // 2} deep")
        if len(self) >= _MAX_TOKENS:
            raise _too_much("too many paragraphs, list items or table cells")
        super().append(token)


def markdown_prose(text: str) -> Document:
    """The paragraphs and headings, without code, formulas, front matter or markup."""
    text = _EMBEDDED_IMAGE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    if text.count("\n") > MAX_LINES or len(text) > MAX_CHARACTERS:
        raise _too_much(f"more than {MAX_LINES:,} lines or {MAX_CHARACTERS:,} characters")
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
    return html_prose(_render(text))


def _render(text: str) -> Iterator[str]:
    parser = _parser()
    tokens = _BoundedTokens()
    references: dict[str, Any] = {}
    parser.block.parse(text, parser, references, tokens)
    parser.options["maxNesting"] = 8  # deeper inline markup stays as text; each level costs time
    for token in tokens:
        if token.type == "inline" or _is_indented_prose(token):
            if len(token.content) > MAX_PARAGRAPH:
                raise _too_much(f"a paragraph of more than {MAX_PARAGRAPH:,} characters")
            if not (token.content.startswith("$$") and token.content.endswith("$$")):
                inline = parser.renderInline(token.content, references)
                yield inline if token.type == "inline" else f"<p>{inline}</p>"
        elif token.type == "html_block":
            yield token.content
        elif token.nesting:
            yield f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"
        else:
            yield "<hr>"  # code still parts the text around it


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 4})
    parser.enable(["table", "strikethrough"])
    parser.add_render_rule("text", _render_text)
    parser.add_render_rule("html_inline", _render_inline_tag)
    # Without addresses: one long reference, used many times, would grow to gigabytes.
    parser.add_render_rule("link_open", lambda *_: "<a href>")
    parser.add_render_rule("image", lambda *_: "")
    return parser


def _render_text(_renderer: object, tokens: list[Token], index: int, *_: object) -> str:
    return escape(_LEFTOVER_MARKUP.sub("", tokens[index].content))


def _render_inline_tag(_renderer: object, tokens: list[Token], index: int, *_: object) -> str:
    """Other tags are text: "List<T>", or a stray "<script>" that would swallow the rest."""
    tag = tokens[index].content
    return tag if _FORMATTING_TAG.match(tag) else escape(tag)


def _is_indented_prose(token: Token) -> bool:
    """Chinese paragraphs are often indented by four spaces, which Markdown takes for code."""
    content = token.content.strip()
    return token.type == "code_block" and is_wide(content[:1]) and content[-1] in "。！？”」"


def _too_much(what: str) -> ValueError:
    return ValueError(f"the Markdown has {what}; split it up, or read it as a .txt file")
