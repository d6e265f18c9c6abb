"""Read the main content of an HTML page.

trafilatura says where the article is. The text comes from this package's reader, because the
library's own flattens powers and formulas.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lxml import etree
from lxml.html import HTMLParser

from kse_edge.runtime.documents.cover import with_cover
from kse_edge.runtime.documents.html_lines import rejoin_lines
from kse_edge.runtime.documents.html_page import Page, Passage
from kse_edge.runtime.documents.html_reader import read_markup
from kse_edge.runtime.documents.prose import Prose
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.splitting.blocks import PROSE_KINDS

# A larger page is a report or a book, of which the library would lose parts, and slowly.
MOST_ARTICLE_ELEMENTS = 20_000
MOST_ARTICLE_CHARACTERS = 200_000
_MOST_DEPTH = _MOST_ATTRIBUTES = 250  # the library recurses, and its tree is quadratic in these
_LEAST_CHROME = 0.04  # with a smaller share of links and doubtful text, the page is a document
_BODY_SHARE = 2 / 3
_MOST_STRAY = 1200  # characters; more than this beside the body is more of the article
_GRAM = 6
_NOT_A_LETTER = re.compile(r"[\W\d_]+")


def html_prose(source: str) -> Document:
    page = read_markup([source])
    passages = _article(page, source) if _may_surround_an_article(page) else None
    return with_cover(Prose(rejoin_lines(passages or page.content())).document())


def _may_surround_an_article(page: Page) -> bool:
    characters = sum(len(passage.paragraph.text) for passage in page.passages)
    if page.elements > MOST_ARTICLE_ELEMENTS or characters > MOST_ARTICLE_CHARACTERS:
        return False
    if page.depth > _MOST_DEPTH or page.most_attributes > _MOST_ATTRIBUTES:
        return False
    around = (
        passage
        for passage in page.passages
        if passage.is_link or (passage.region and not passage.region.purpose.declared)
    )
    return sum(len(passage.paragraph.text) for passage in around) > _LEAST_CHROME * characters


def _article(page: Page, source: str) -> list[Passage]:
    """The title and the body. What the library takes from elsewhere on the page is an aside."""
    known = set(_grams(_library_text(source)))
    found = [passage for passage in page.passages if _is_among(passage, known)]
    texts = {passage.paragraph.text for passage in found}
    passages = page.content(found)
    chosen = {
        index: passage
        for index, passage in enumerate(passages)
        if passage.paragraph.text in texts and passage.paragraph.kind in PROSE_KINDS
    }
    if not chosen:
        return []
    nests = _body_nests(chosen)
    body = _body_range(passages, chosen, nests)
    titles = [index for index in range(body.start + 1) if passages[index].is_title]
    title = titles[-1] if titles else body.start
    extent = range(title, body.stop)
    if sum(passage.size for index, passage in chosen.items() if index not in extent) > _MOST_STRAY:
        extent = range(len(passages))
    article = []
    for index, passage in enumerate(passages):
        is_chosen = passage.paragraph.text in texts
        is_body = index in body and passage.nest in nests
        if is_body or index == title or (is_chosen and index in extent):
            article.append(passage)
        elif is_chosen or index in body:
            article.append(passage.marked("aside"))
    return article


def _library_text(source: str) -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its downloader, never used, wants PySocks
        import trafilatura

    parser = HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    tree = etree.fromstring(source.encode("utf-8", "replace"), parser)
    etree.strip_attributes(tree, "style")  # a script may reveal the article
    found = trafilatura.extract(tree, fast=True, favor_precision=True, include_comments=False)
    return found or ""


def _body_nests(chosen: Mapping[int, Passage]) -> set[int]:
    """The fewest kinds of container that hold most of the chosen text."""
    sizes: Counter[int] = Counter()
    for passage in {passage.paragraph.text: passage for passage in chosen.values()}.values():
        sizes[passage.nest] += passage.size
    nests, missing = set(), _BODY_SHARE * sizes.total()
    for nest, size in sizes.most_common():
        nests.add(nest)
        if (missing := missing - size) <= 0:
            break
    return nests


def _body_range(
    passages: Sequence[Passage], chosen: Mapping[int, Passage], nests: set[int]
) -> range:
    """From the first chosen passage in these nests to the last, with their unchosen neighbours."""
    body = [index for index, passage in chosen.items() if passage.nest in nests]
    start, stop = body[0], body[-1] + 1
    while start and passages[start - 1].nest in nests:
        start -= 1
    while stop < len(passages) and passages[stop].nest in nests:
        stop += 1
    return range(start, stop)


def _is_among(passage: Passage, known: set[str]) -> bool:
    grams = list(_grams(passage.paragraph.text))
    return not passage.is_link and 2 * sum(gram in known for gram in grams) > len(grams)


def _grams(text: str) -> Iterator[str]:
    letters = _NOT_A_LETTER.sub("", text)
    return (letters[start : start + _GRAM] for start in range(len(letters) - _GRAM + 1))
