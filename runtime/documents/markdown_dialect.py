"""CommonMark, bent to read what people write: TeX, footnotes, 2*3*4, List<T> and **注意：**."""

from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.html_roles import EMBEDDED_TAGS

_DISPLAYED_TEX = r"\$\$(?:[^$`\n]|\n(?![ \t]*\n)){1,5000}+\$\$"
_BRACKETED_TEX = r"\\\((?=[^()]*?[\\^_=*])[^\n]{1,300}?\\\)|\\\[\s[^\[\]]{1,2000}?\s\\\]"
# As in Pandoc, "$5 and $10" is no formula.
_INLINE_TEX = r"\$(?!\s)[^$\n]{1,500}+(?<!\s)\$(?!\d)"
_OPERATOR = (
    r"(?<=[A-Za-z\d)])\*{1,2}(?=[A-Za-z\d(])|(?<=\d)(?:\*++|~~)(?=-?\d)"
    # Products in Chinese: 3米*4米, 长*宽*高, 总价=单价*数量*折扣.
    r"|(?:(?<=\d[\w%])|(?<=\d\w\w))\*(?=\d)|(?<=[长長宽寬])\*(?=[宽寬高])"
    r"|= ?\w{1,20}+(?:\*\w{1,20}+)++"
)
_VERBATIM = re.compile(f"{_DISPLAYED_TEX}|{_BRACKETED_TEX}|{_INLINE_TEX}|{_OPERATOR}")
_NOTE_MARK = r"\[\^[\w-]{1,30}\]"
_MARK = re.compile(rf"{_NOTE_MARK}|^\[(?:[ xX]|TOC|![A-Z]+)\](?![(\[])")
_NOTE = re.compile(rf"^({_NOTE_MARK}):", re.MULTILINE)
_YEAR_AS_NUMBER = re.compile(r"^(\d{4})(?=[.)] )", re.MULTILINE)
_REMARK_AS_LINK = re.compile(r"^(?=\[[^\]^\n]{1,30}\]: *+[\u4e00-\u9fff][^./\n]*$)", re.MULTILINE)
_TIGHT_HEADING = re.compile(r"^(#{1,6})(?=[\u4e00-\u9fff][^#。\n]{0,40}$)", re.MULTILINE)
_NOTE_START = re.compile(rf"{_NOTE_MARK}\\:")
# CommonMark sees no bold where the stars lie between punctuation and a letter, as in Chinese.
_BOLD = re.compile(r"(?<!\*)\*\*(?![\s*])([^*\n]{1,500}+)(?<!\s)\*\*(?!\*)")
_EDGE_PUNCTUATION = re.compile(r"^[“「『《（【(]|[”」』》）】)：:。！？，；%]$")

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)|<!--|-->|<\?|\?>")
_COMPARISONS = re.compile(r"<[A-Za-z](?:\s++\w++)++\s*+>")
_FORMATTING_TAG = re.compile(
    r"!--|[abipsu]|abbr|big|br|center|cite|code|del|div|em|font|img|ins|kbd|li|mark|r[pt]|ruby|small"
    r"|span|strike|strong|su[bp]|[ou]l|semantics|annotation"
    r"|m(?:[inos]|ath|fenced|frac|over|root|row|space|sqrt|style|su[bp]|subsup|text|under)"
)
_SWALLOWING_TAG = re.compile(
    rf"{EMBEDDED_TAGS}|!--|\?|del|math|pre|s|script|strike|style|su[bp]"
    "|address|aside|dialog|figcaption|footer|header|menu|nav"
)


def prepare(text: str) -> str:
    """Keep formulas, footnotes, "1986. It…" and "[注]: …" from being read as other blocks."""
    text = _REMARK_AS_LINK.sub(r"\\", _YEAR_AS_NUMBER.sub(r"\1\\", text))
    text = _TIGHT_HEADING.sub(r"\1 ", text)
    text = re.sub(_DISPLAYED_TEX, lambda formula: formula[0].replace("\n", " "), text)
    return _NOTE.sub(r"\n\1\\:", text)


def dialect_parser(text: str, max_nesting: int) -> MarkdownIt:
    ends = _TagEnds(text)

    def closed_html_block(state: StateBlock, line: int, last_line: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        if ends.is_left_open(state.src, start) or not html_block(state, line, last_line, silent):
            return False
        if not silent:
            state.tokens[-1].content = ends.escape_unclosed(state.tokens[-1].content)
        return True

    parser = MarkdownIt("commonmark", {"maxNesting": max_nesting})
    parser.enable(["table", "strikethrough"])
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("html_block", closed_html_block, {"alt": interrupts})
    parser.inline.ruler.before("escape", "verbatim", _verbatim)
    parser.add_render_rule("html_inline", _render_tag)
    # Without addresses: one long reference, used many times, would grow to gigabytes.
    parser.add_render_rule("link_open", _render_link)
    parser.add_render_rule("image", lambda *_: "")
    return parser


def render_inline(parser: MarkdownIt, source: str, references: dict[str, Any]) -> str:
    if note := _NOTE_START.match(source):
        text = render_inline(parser, source[note.end() :].lstrip("[^ "), references)
        return f'<div role="doc-footnote">{text}</div>'
    source = _BOLD.sub(
        lambda bold: bold[1] if _EDGE_PUNCTUATION.search(bold[1]) else bold[0], source
    )
    references["tag_ends"] = _TagEnds(source)
    rendered: str = parser.renderInline(source, references)
    return rendered


class _TagEnds:
    """Where each kind of tag is last closed."""

    def __init__(self, text: str) -> None:
        self._last = {_name(tag): tag.start() for tag in _TAG.finditer(text) if _closes(tag)}

    def is_left_open(self, text: str, start: int) -> bool:
        """Whether a tag starts here that would swallow the rest of the text."""
        tag = _TAG.match(text, start)
        if tag is None or _closes(tag) or not _SWALLOWING_TAG.fullmatch(_name(tag)):
            return False
        return self._last.get(_name(tag), -1) < start

    def escape_unclosed(self, markup: str) -> str:
        return _TAG.sub(
            lambda tag: escape(tag[0]) if self.is_left_open(tag[0], 0) else tag[0], markup
        )


def _name(tag: re.Match[str]) -> str:
    return tag[2].lower() if tag[2] else "?" if "?" in tag[0] else "!--"


def _closes(tag: re.Match[str]) -> bool:
    return bool(tag[1]) or tag[0][0] != "<"


def _verbatim(state: StateInline, silent: bool) -> bool:
    """Take formulas and operators as they stand, and skip footnote marks and task boxes."""
    found = _VERBATIM.match(state.src, state.pos, state.posMax)
    if found and not silent:
        state.pending += found[0]
    if found := found or _MARK.match(state.src, state.pos, state.posMax):
        state.pos = found.end()
    return bool(found)


def _render_link(_renderer: object, tokens: list[Token], index: int, *_: object) -> str:
    is_within_page = str(tokens[index].attrs["href"]).startswith("#")
    return '<a href="#">' if is_within_page else '<a href="/">'


def _render_tag(
    _renderer: object, tokens: list[Token], index: int, _options: object, env: dict[str, Any]
) -> str:
    """Other tags are text: "List<T>", "a<b and c>d", or a stray "<s>" that is never closed."""
    source = tokens[index].content
    tag = _TAG.match(source)
    if tag is None or not _FORMATTING_TAG.fullmatch(_name(tag)) or _COMPARISONS.fullmatch(source):
        return escape(source)
    return escape(source) if env["tag_ends"].is_left_open(source, 0) else source
