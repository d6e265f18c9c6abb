"""Read the body and the notes of a Word document."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from kse_edge.runtime.documents.archive import Archive
from kse_edge.runtime.documents.cover import with_cover
from kse_edge.runtime.documents.docx_styles import Styles
from kse_edge.runtime.documents.equations import office_math_text
from kse_edge.runtime.documents.prose import Paragraph, Prose, row_paragraphs
from kse_edge.runtime.documents.scripts import Run, join_runs
from kse_edge.runtime.documents.symbols import in_font
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.splitting.spans import BLANKS

# Tracked deletions, second copies of text boxes, pinyin guides, and formatting.
_SKIPPED = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def docx_prose(archive: Archive, body: str) -> Document:
    """The paragraphs, tables and text boxes, with tracked changes accepted, and then the notes."""
    styles = archive.linked("styles", body)
    reader = _Reader(Styles(archive.elements(styles, "style") if styles else ()))
    prose = Prose(reader.paragraphs(archive.elements(body, "p", "tr")))
    for kind in ("footnotes", "endnotes"):
        if notes := archive.linked(kind, body):
            for note in reader.paragraphs(archive.elements(notes, "p")):
                prose.add(note.text, "aside")
    return with_cover(prose.document())


class _Reader:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles

    def paragraphs(self, elements: Iterable[Element]) -> Iterator[Paragraph]:
        runs: list[Run] = []
        for element in elements:
            if element.tag == "p":
                boxes: list[Element] = []
                runs += self._runs(element, boxes)
                if element.find("pPr/rPr/del") is None:  # a deleted mark joins two paragraphs
                    yield from self._paragraph(element, runs)
                    runs = []
                yield from self.paragraphs(boxes)
            elif element.tag == "tr":
                if element.find("trPr/del") is None:
                    yield from row_paragraphs([list(self.paragraphs(cell)) for cell in element])
            elif element.tag not in _SKIPPED:
                yield from self.paragraphs(element)
        if text := join_runs(runs).strip(BLANKS):
            yield Paragraph(text)

    def _paragraph(self, element: Element, runs: list[Run]) -> Iterator[Paragraph]:
        role = self._styles.role(element.find("pPr"))
        if role and (text := join_runs(runs).strip(BLANKS)):
            is_equation = element.find("oMathPara") is not None and element.find("r/t") is None
            yield Paragraph(text, "aside") if is_equation else Paragraph(text, *role)

    def _runs(self, parent: Element, boxes: list[Element]) -> Iterator[Run]:
        """The runs of a paragraph. Its text boxes are set aside in `boxes`."""
        look = self._styles.look(parent.find("rPr"))
        if look.removed and parent.tag == "r":
            return
        for child in parent:
            if child.tag == "t":
                text = in_font(child.text or "", look.font)
                yield Run(text, look.script, is_nudged=look.is_nudged)
            elif child.tag == "sym":
                yield Run(_symbol(child), look.script)
            elif child.tag in _CHARACTERS:
                yield Run(_CHARACTERS[child.tag])
            elif child.tag in ("oMath", "oMathPara"):
                yield Run(office_math_text(child), is_formula=True)
            elif child.tag == "OLEObject" and child.get("ProgID", "").startswith("Equation"):
                yield Run("[equation]")  # the old equation editor stores only a picture
            elif child.tag == "txbxContent":
                boxes.append(child)
            elif child.tag not in _SKIPPED:
                yield from self._runs(child, boxes)


def _symbol(element: Element) -> str:
    try:
        character = bytes.fromhex(element.get("char", "").zfill(4)).decode("utf-16-be")
    except ValueError:
        return "\ufffd"
    return in_font(character, element.get("font", ""))
