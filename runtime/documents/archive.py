"""Read the parts of a ZIP package, such as DOCX or EPUB, within fixed bounds."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder

from lxml import etree

from kse_edge.runtime.documents.prose import MAX_ELEMENTS, count_elements

MAX_UNPACKED_BYTES = 64 * 2**20
MAX_PARTS = 20_000
MAX_XML_DEPTH = 128  # low enough that readers can recurse
MAX_HELD_NODES = 500_000  # elements and attributes in memory at once
_DAMAGE = (zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError, EOFError, RuntimeError)


class Link(NamedTuple):
    """An Office relationship. `kind` is like "styles"."""

    kind: str
    part: str


class Archive:
    """The limits count what is read, so pictures cost nothing. `name` is like "DOCX file"."""

    def __init__(
        self,
        data: bytes,
        name: str,
        max_bytes: int = MAX_UNPACKED_BYTES,
        max_elements: int = MAX_ELEMENTS,
    ) -> None:
        self.name = name
        self._max_bytes, self._max_elements = max_bytes, max_elements
        self._bytes = self._elements = self._reads = 0
        if data.count(b"PK\x01\x02") > MAX_PARTS:  # zipfile would list them all
            raise self._too_much(f"holds more than {MAX_PARTS:,} parts")
        with self._reading():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part.filename.lower(): part for part in self._zip.infolist()}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._parts

    def read(self, part: str) -> bytes:
        return b"".join(self._pieces(self._entry(part)))

    def elements(self, part: str, *tags: str) -> Iterator[Element]:
        """Each outermost element with one of these tags, as it is unpacked.

        Names lose their namespaces, except that a relationship's id is "r:id".
        """
        entry = self._entry(part)
        self._elements += sum(map(count_elements, self._pieces(entry)))
        if self._elements > self._max_elements:
            raise self._too_much(f"has more than {self._max_elements:,} elements")
        builder = _Subtrees(tags)
        parser = etree.XMLParser(target=builder, resolve_entities=False)
        for piece in self._pieces(entry):
            with self._reading():
                parser.feed(piece)
            yield from builder.take()
        with self._reading():
            parser.close()
        yield from builder.take()

    def links(self, part: str = "") -> dict[str, Link]:
        """A part's relationships by id, or the package's own."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.get("Id", ""): Link(
                posixpath.basename(link.get("Type", "")), resolve(part, link.get("Target", ""))
            )
            for link in (self.elements(listing, "Relationship") if listing in self else ())
        }

    def linked(self, kind: str, part: str = "") -> str | None:
        """The part that this one links to. The package's main part is its "officeDocument"."""
        links = self.links(part).values()
        return next((link.part for link in links if link.kind == kind and link.part in self), None)

    def damaged(self, cause: object) -> ValueError:
        return ValueError(f"not a readable {self.name} ({cause}); save it again")

    def _entry(self, part: str) -> zipfile.ZipInfo:
        """A part that is about to be read, and counts against the limits."""
        self._reads += 1
        if self._reads > MAX_PARTS:
            raise self._too_much(f"refers to more than {MAX_PARTS:,} parts")
        if part not in self:
            raise self.damaged(f"it lacks {part[:100]!r}")
        entry = self._parts[part.lower()]
        # zipfile unpacks the other methods without a bound.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.damaged("it is packed by an unusual method")
        self._bytes += entry.file_size  # zipfile reads no further than this stated size
        if self._bytes > self._max_bytes:
            raise self._too_much(f"unpacks to more than {self._max_bytes // 2**20} MiB")
        return entry

    def _pieces(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        with self._reading(), self._zip.open(entry) as file:
            while piece := file.read(2**16):
                yield piece

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, ValueError, OverflowError) as error:
            raise self.damaged(error) from None

    def _too_much(self, what: str) -> ValueError:
        return ValueError(f"the {self.name} {what}; split it up")


def resolve(part: str, address: str) -> str:
    """The part that an address in another part points to."""
    path = posixpath.join(posixpath.dirname(part), unquote(address.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


class _Subtrees:
    """An lxml parser target that builds only the wanted elements."""

    def __init__(self, tags: Container[str]) -> None:
        self._tags = tags
        self._finished: list[Element] = []
        self._builder = TreeBuilder()
        self._depth = self._inner_depth = self._held = 0

    def take(self) -> list[Element]:
        finished, self._finished = self._finished, []
        return finished

    def doctype(self, _name: str, public_id: str | None, _address: str | None) -> None:
        if not public_id:
            raise ValueError("it declares its own DTD")

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_XML_DEPTH:
            raise ValueError(f"its elements are nested more than {MAX_XML_DEPTH} deep")
        tag = tag.rpartition("}")[2]
        if self._inner_depth or tag in self._tags:
            self._inner_depth += 1
            self._held += 1 + len(attributes)
            if self._held > MAX_HELD_NODES:
                raise ValueError(f"one of its pieces has more than {MAX_HELD_NODES:,} nodes")
            self._builder.start(tag, {_short(name): attributes[name] for name in attributes})

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._inner_depth:
            self._inner_depth -= 1
            element = self._builder.end(tag.rpartition("}")[2])
            if not self._inner_depth:
                self._finished.append(element)
                self._builder, self._held = TreeBuilder(), 0

    def data(self, text: str) -> None:
        if self._inner_depth:
            self._builder.data(text)

    def close(self) -> None:
        pass


def _short(attribute: str) -> str:
    return "r:id" if attribute.endswith("/relationships}id") else attribute.rpartition("}")[2]
