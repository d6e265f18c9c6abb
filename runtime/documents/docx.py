"""Read the body of a Word document as it is unpacked, without building its tree."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from lxml import etree

from kse_edge.runtime.documents.prose import Prose, check_markup
from kse_edge.runtime.splitting import Document

MAX_UNPACKED_BYTES = 64 * 2**20
# Headers, footers, footnotes and comments are in other parts, which are never unpacked.
_BODY = re.compile(r"word/document\d*\.xml")
# Tracked deletions, second copies of text boxes, pinyin guides, tab stops and former styles.
_SKIPPED = {"del", "moveFrom", "Fallback", "rt", "tabs", "pPrChange", "rPrChange"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading ?\d|(sub)?title", re.IGNORECASE)
_CONTENTS_STYLE = re.compile(r"toc ?\d", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, EOFError, RuntimeError)


def docx_prose(data: bytes) -> Document:
    """The paragraphs, tables and text boxes, with tracked changes accepted."""
    parser = etree.XMLParser(target=_BodyReader(), resolve_entities=False, huge_tree=True)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(_body(archive)) as body:
            while piece := body.read(2**16):
                parser.feed(piece)
        prose: Document = parser.close()
    except _DAMAGE as error:
        raise ValueError(f"not a readable DOCX file ({error}); save it again as .docx") from None
    return prose


def _body(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    body = next((part for part in archive.infolist() if _BODY.fullmatch(part.filename)), None)
    # Word uses no other method, and zipfile unpacks the others without a bound.
    if body is None or body.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("a ZIP archive, but not a Word document; save its text as .docx or .txt")
    if body.file_size > MAX_UNPACKED_BYTES:  # zipfile reads no further than this stated size
        raise ValueError(
            f"the DOCX text unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB; split it up"
        )
    return body


@dataclass
class _Paragraph:
    pieces: list[str] = field(default_factory=list)
    style: str = ""
    hidden_run: bool = False


class _BodyReader:
    """An lxml parser target. Paragraphs nest where one holds a text box."""

    def __init__(self) -> None:
        self._elements = 0
        self._prose = Prose()
        self._paragraphs = [_Paragraph()]
        self._open: list[str] = []  # element names; empty inside a skipped element

    def doctype(self, *_: object) -> None:
        raise ValueError("not a readable DOCX file (it declares a DTD); save it again as .docx")

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        check_markup(self._elements, len(self._open))
        name = tag.rpartition("}")[2]
        if name in _SKIPPED or self._open[-1:] == [""]:
            name = ""
        self._open.append(name)
        paragraph = self._paragraphs[-1]
        if name == "p":
            self._paragraphs.append(_Paragraph())
        elif name == "r":
            paragraph.hidden_run = False
        elif name == "vanish":
            paragraph.hidden_run = _value(attributes) not in ("0", "false", "off")
        elif name == "pStyle":
            paragraph.style = _value(attributes)
        elif name == "tr":
            self._prose.start_row()
        elif name in _CHARACTERS:
            paragraph.pieces.append(_CHARACTERS[name])

    def end(self, _tag: str) -> None:
        name = self._open.pop()
        if name == "p":
            paragraph = self._paragraphs.pop()
            if not _CONTENTS_STYLE.fullmatch(paragraph.style):
                heading = _HEADING_STYLE.fullmatch(paragraph.style)
                self._prose.add("".join(paragraph.pieces), "heading" if heading else "paragraph")
        elif name == "tr":
            self._prose.end_row()

    def data(self, text: str) -> None:
        if self._open[-1] == "t" and not self._paragraphs[-1].hidden_run:
            self._paragraphs[-1].pieces.append(text)

    def close(self) -> Document:
        return self._prose.document()


def _value(attributes: Mapping[str, str]) -> str:
    return next((value for name, value in attributes.items() if name.endswith("}val")), "")
