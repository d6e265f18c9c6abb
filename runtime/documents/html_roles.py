"""What an HTML element is for, going by its tag and attributes."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

Attributes = Mapping[str, str]
PurposeKind = Literal["chrome", "caption", "aside"]

BLOCK_TAG = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|dialog|div|fieldset"
    "|figcaption|figure|footer|form|h[1-6r]|header|legend|li|main|menu|nav|[ou]l|p|pre|section"
    "|summary|table|t[dhr]"
)
EMBEDDED_TAGS = (
    "audio|button|canvas|iframe|noembed|noscript|select|svg|template|textarea|title|video"
)
_SILENT_TAG = re.compile(f"{EMBEDDED_TAGS}|del|r[pt]|s|script|strike|style")
# Footnote marks, page numbers, labels for screen readers, and the copy of a formula that a
# renderer draws beside its source, in which 10⁵ reads 105.
_SILENT_NAME = re.compile(
    r"(?:^| |doc-)(?:noteref|backlink|pagebreak|\S{0,30}pagenum|footnote-(?:back)?ref\w*|headerlink"
    r"|sr-only|visually-hidden|screen-reader-text|mw-editsection|katex-html|MathJax(?:_\w+)?)(?!\S)"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none", re.IGNORECASE)

_CHROME_TAGS = {"dialog", "footer", "menu", "nav"}
_CHROME_ROLE = re.compile(
    r"\b(?:banner|complementary|contentinfo|dialog|menu|menubar|navigation|search|toc|landmarks)\b"
)
_ASIDE_ROLE = re.compile(r"(?:foot|end|rear)note|bibliography|colophon|titlepage|copyright-page")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_STATE_CLASS = re.compile(r"(?:has|with|no|is|tag|category)[-_]")  # "has-sidebar" is no sidebar
_CHROME_WORD = re.compile(
    "nav(bar|box|igation)?|menu|sidebar|footer|breadcrumbs?|cookies?|consent|ads?|advert(isement)?"
    "|shar(e|ing)|social|related|recommend(s|ed)?|comments?|copyright|toc|promo|popup|modal"
    "|newsletter|subscribe|signup|login|teasers?|trending|noprint"
)
_ASIDE_WORD = re.compile(
    "byline|dateline|author|bio|credits?|(foot|end)notes?|references|reflist|bibliography|hatnote"
    "|boilerplate|disclaimer|infobox"
)


class Purpose(NamedTuple):
    """Why a block element may not be prose. A class name is a hint; a tag or role is declared."""

    kind: PurposeKind
    declared: bool


def is_silent(tag: str, attributes: Attributes) -> bool:
    """Whether the element's text is no part of what a person reads, or is struck out."""
    if _SILENT_TAG.fullmatch(tag):
        return True
    return bool(attributes) and bool(
        "line-through" in attributes.get("style", "")
        or _SILENT_NAME.search(f"{attributes.get('class', '')} {_roles(attributes)}")
    )


def is_hidden(attributes: Attributes) -> bool:
    has_attribute = attributes.get("hidden", "until-found") != "until-found"
    return has_attribute or bool(_HIDING_STYLE.search(attributes.get("style", "")))


def purpose_of(tag: str, attributes: Attributes) -> Purpose | None:
    roles = _roles(attributes)
    if tag == "address" or _ASIDE_ROLE.search(roles):
        return Purpose("aside", declared=True)
    if tag in _CHROME_TAGS or _CHROME_ROLE.search(roles) or is_hidden(attributes):
        return Purpose("chrome", declared=True)
    if tag == "aside":
        return Purpose("chrome", declared=False)
    if tag in ("caption", "figcaption"):
        return Purpose("caption", declared=True)
    if not attributes or tag in ("body", "main", "article"):
        return None
    names = attributes.get("class", "").split()
    if tag in ("div", "ul", "table") and "section" not in names:  # a section's id is its title
        names.append(attributes.get("id", ""))
    named = " ".join(name for name in names if not _STATE_CLASS.match(name))
    words = {word.lower() for word in _WORD.findall(named)}
    if any(map(_CHROME_WORD.fullmatch, words)):
        return Purpose("chrome", declared=False)
    if any(word.endswith("caption") for word in words):
        return Purpose("caption", declared=False)
    if "signature" in words or any(map(_ASIDE_WORD.fullmatch, words)):
        return Purpose("aside", declared="signature" in words)
    return None


def tex_of_image(attributes: Attributes) -> str:
    """The source of a formula that is shown as a picture, or else nothing."""
    is_formula = not {"latex", "tex", "math"}.isdisjoint(attributes.get("class", "").split())
    return attributes.get("alt", "") if is_formula else ""


def _roles(attributes: Attributes) -> str:
    return f"{attributes.get('role', '')} {attributes.get('epub:type', '')}"
