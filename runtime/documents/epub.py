"""Read the chapters of an EPUB book, in reading order."""

from collections.abc import Iterator

from kse_edge.runtime.documents.archive import Archive, resolve
from kse_edge.runtime.documents.cover import with_cover
from kse_edge.runtime.documents.decoding import decode_text
from kse_edge.runtime.documents.html_lines import rejoin_lines
from kse_edge.runtime.documents.html_reader import read_markup
from kse_edge.runtime.documents.prose import Prose
from kse_edge.runtime.splitting import Document

CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"


def epub_prose(archive: Archive) -> Document:
    chapters = list(_chapters(archive))
    # Books without DRM encrypt their fonts, so the list's presence says nothing.
    locks = archive.elements(_ENCRYPTION, "CipherReference") if _ENCRYPTION in archive else ()
    if {resolve("", lock.get("URI", "")) for lock in locks}.intersection(chapters):
        raise ValueError("the EPUB book is protected by DRM; use a copy without it")
    page = read_markup(decode_text(archive.read(chapter)) for chapter in chapters)
    return with_cover(Prose(rejoin_lines(page.content())).document())


def _chapters(archive: Archive) -> Iterator[str]:
    roots = [root.get("full-path", "") for root in archive.elements(CONTAINER, "rootfile")]
    if not roots:
        raise archive.damaged("it names no contents")
    addresses: dict[str | None, str] = {}
    for entry in archive.elements(roots[0], "item", "itemref"):
        if entry.tag == "itemref":
            if address := addresses.pop(entry.get("idref"), None):
                yield resolve(roots[0], address)
        elif "html" in entry.get("media-type", "") and "nav" not in entry.get("properties", ""):
            addresses[entry.get("id")] = entry.get("href", "")
