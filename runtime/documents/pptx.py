"""Read the slides of a PowerPoint file, with their speaker's notes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from kse_edge.runtime.documents.archive import Archive
from kse_edge.runtime.documents.equations import office_math_text
from kse_edge.runtime.documents.prose import Paragraph, Prose, row_paragraphs
from kse_edge.runtime.documents.scripts import Run, Script, join_runs
from kse_edge.runtime.documents.symbols import in_font
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.splitting.spans import BLANKS

_FURNITURE = {"sldNum", "dt", "ftr", "hdr"}
_PRIVATE_USE = re.compile("[\uf020-\uf0ff]+")


def pptx_prose(archive: Archive, presentation: str) -> Document:
    """Each slide counts as a page."""
    links = archive.links(presentation)
    prose = Prose()
    starts = []
    for entry in archive.elements(presentation, "sldId"):
        if "r:id" not in entry.attrib:  # sections list their slides again, by number
            continue
        if entry.attrib["r:id"] not in links:
            raise archive.damaged("a slide is missing")
        starts.append(prose.next_offset)
        prose.extend(_slide(archive, links[entry.attrib["r:id"]].part))
    return replace(prose.document(), page_starts=starts)


def _slide(archive: Archive, part: str) -> Iterator[Paragraph]:
    for slide in archive.elements(part, "sld"):
        if slide.get("show") in ("0", "false"):
            return
        yield from sorted(_shapes(slide, ""), key=lambda paragraph: paragraph.kind != "heading")
    for kind, linked in archive.links(part).values():
        if kind == "diagramData":  # SmartArt
            for point in archive.elements(linked, "pt"):
                yield from _shapes(point, "body")
        elif kind == "notesSlide":
            for notes in archive.elements(linked, "notes"):
                yield from (Paragraph(note.text) for note in _shapes(notes, ""))


def _shapes(parent: Element, placeholder: str) -> Iterator[Paragraph]:
    for child in parent:
        if child.tag == "p":
            if text := join_runs(_runs(child)).strip(BLANKS):
                yield _paragraph(text, child.find("pPr"), placeholder)
        elif child.tag == "tr":
            yield from row_paragraphs([list(_shapes(cell, "")) for cell in child])
        elif child.tag == "sp" and (role := child.find("nvSpPr/nvPr/ph")) is not None:
            if role.get("type") not in _FURNITURE:
                yield from _shapes(child, role.get("type", "body"))
        elif child.tag != "Fallback":
            yield from _shapes(child, placeholder)


def _paragraph(text: str, properties: Element | None, placeholder: str) -> Paragraph:
    if placeholder in ("title", "ctrTitle"):
        return Paragraph(text, "heading", 1)
    properties = Element("pPr") if properties is None else properties
    settings = {setting.tag for setting in properties}
    inherits_bullet = placeholder in ("body", "obj") and "buNone" not in settings
    if inherits_bullet or settings & {"buChar", "buAutoNum", "buBlip"}:
        level = properties.get("lvl", "")
        return Paragraph(text, "item", int(level) + 1 if re.fullmatch("[0-8]", level) else 1)
    return Paragraph(text)


def _runs(parent: Element) -> Iterator[Run]:
    for child in parent:
        if child.tag in ("r", "fld"):
            yield _run(child)
        elif child.tag == "br":
            yield Run("\n")
        elif child.tag in ("oMath", "oMathPara"):
            yield Run(office_math_text(child), is_formula=True)
        elif child.tag != "Fallback":
            yield from _runs(child)


def _run(run: Element) -> Run:
    text = run.findtext("t", "")
    properties = run.find("rPr")
    if properties is None:
        return Run(text)
    if properties.get("strike", "noStrike") != "noStrike":
        return Run("")
    fonts = {font.tag: font.get("typeface", "") for font in properties}
    text = _PRIVATE_USE.sub(lambda signs: in_font(signs[0], fonts.get("sym", "")), text)
    rise = properties.get("baseline", "").strip("0%")
    script: Script = "_" if rise.startswith("-") else "^" if rise else ""
    return Run(in_font(text, fonts.get("latin", "")), script)
