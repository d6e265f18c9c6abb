"""The passages of a page, and which of them its own markup sets apart from the prose."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kse_edge.runtime.documents.html_roles import Purpose, PurposeKind
from kse_edge.runtime.documents.prose import Paragraph
from kse_edge.runtime.splitting.blocks import PROSE_KINDS, Kind

# An element that holds more of the page's prose than this is the content, whatever it is called.
_MOST_IF_HINTED, _MOST_IF_DECLARED = 0.5, 0.9


@dataclass(eq=False, slots=True)
class Region:
    """An element with a purpose."""

    purpose: Purpose
    parent: "Region | None"


class Passage(NamedTuple):
    """Passages have the same `nest` when the containers around them have the same names."""

    paragraph: Paragraph
    region: Region | None = None
    nest: int = 0
    is_link: bool = False
    is_quoted: bool = False
    in_main: bool = False
    cell: int = 0  # numbers the table cell that it is in

    @property
    def size(self) -> int:
        """Its characters of prose."""
        is_prose = self.paragraph.kind != "heading" and not self.is_link
        return len(self.paragraph.text) if is_prose else 0

    @property
    def is_title(self) -> bool:
        return self.paragraph[1:] == ("heading", 1)

    def marked(self, kind: Kind) -> "Passage":
        if self.paragraph.kind not in PROSE_KINDS:
            return self
        return self._replace(paragraph=Paragraph(self.paragraph.text, kind))


@dataclass
class Page:
    """Regions are in the order in which they open."""

    passages: list[Passage] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    elements: int = 0
    depth: int = 0
    most_attributes: int = 0

    def content(self, known_prose: Sequence[Passage] | None = None) -> list[Passage]:
        """The passages without menus and chrome, with captions and asides marked.

        Unless the prose is known, what only sounds like chrome stays as an aside: in a book or a
        report, "comment" and "related" may well name content.
        """
        prose = self.passages if known_prose is None else known_prose
        kinds = self._region_kinds(prose, "aside" if known_prose is None else "chrome")
        main_size = sum(passage.size for passage in prose if passage.in_main)
        has_main = main_size > (1 - _MOST_IF_DECLARED) * sum(passage.size for passage in prose)
        content = []
        for passage in self.passages:
            kind = kinds[passage.region]
            if kind == "chrome" or (has_main and not passage.in_main):
                if passage.is_title and not passage.is_link:  # it may be in the page's header
                    content.append(passage)
            elif not passage.is_link or passage.paragraph.kind == "heading":
                content.append(passage.marked(kind) if kind else passage)
        return content

    def _region_kinds(
        self, prose: Sequence[Passage], hinted_chrome: PurposeKind
    ) -> dict[Region | None, PurposeKind | None]:
        sizes: Counter[Region | None] = Counter()  # None is the whole page
        for passage in prose:
            sizes[passage.region] += passage.size
        for region in reversed(self.regions):
            sizes[region.parent] += sizes[region]
        kinds: dict[Region | None, PurposeKind | None] = {None: None}
        for region in self.regions:
            most = _MOST_IF_DECLARED if region.purpose.declared else _MOST_IF_HINTED
            inherited = kinds[region.parent]
            holds = inherited != "chrome" and sizes[region] <= most * sizes[None]
            kind = hinted_chrome if region.purpose == ("chrome", False) else region.purpose.kind
            kinds[region] = kind if holds else inherited
        return kinds
