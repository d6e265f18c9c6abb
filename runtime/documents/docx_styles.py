"""What Word's formatting means, whether it is set directly or comes from a style."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from kse_edge.runtime.documents.scripts import OFFICE_SCRIPTS, Script
from kse_edge.runtime.splitting.blocks import Kind

# A style's id is in the language of the Word that wrote it. Its name is always in English.
_HEADING = re.compile(r"(?:heading|标题|標題) ?([1-9])|title")
_CONTENTS = re.compile(r"toc ?\d|table of figures|index \d")
_ASIDE = re.compile(r"subtitle|author|date|signature|closing|bibliography|(?:foot|end)note text")
_LIST = re.compile(r"list (?:bullet|number)(?: ([2-5]))?")
_NOTE_MARK = re.compile(r"(?:foot|end)note ?reference")
_RAISED = re.compile(r"[4-9]|[1-9]\d")  # in half points
_SETTINGS = {
    "outlineLvl",
    "numId",
    "ilvl",
    "vertAlign",
    "vanish",
    "strike",
    "dstrike",
    "rFonts",
    "position",
}
MAX_STYLES = 50_000
_LONGEST_LINEAGE = 20


class Look(NamedTuple):
    """Of a run. Hidden text, struck-out text and footnote marks are removed."""

    removed: bool = False
    script: Script = ""
    font: str = ""
    is_nudged: bool = False


class _Style(NamedTuple):
    name: str
    parent: str
    settings: Mapping[str, str]


class Styles:
    def __init__(self, definitions: Iterable[Element]) -> None:
        self._styles = {
            style.get("styleId", ""): _Style(
                _value(style, "name"),
                _value(style, "basedOn"),
                _settings(style.find("pPr")) | _settings(style.find("rPr")),
            )
            for style in islice(definitions, MAX_STYLES + 1)
        }
        if len(self._styles) > MAX_STYLES:
            raise ValueError(f"the DOCX file has more than {MAX_STYLES:,} styles; save it as text")

    def role(self, properties: Element | None) -> tuple[Kind, int] | None:
        """A paragraph's kind and level, or None for a line of the table of contents."""
        name, settings = self._resolve(properties, "pStyle")
        if _CONTENTS.fullmatch(name):
            return None
        if name == "caption" or _ASIDE.fullmatch(name):
            return "caption" if name == "caption" else "aside", 0
        if heading := _HEADING.fullmatch(name):
            return "heading", int(heading[1] or 1)
        if level := _level(settings.get("outlineLvl", "")):
            return "heading", level
        listed = _LIST.fullmatch(name)
        if settings.get("numId", "1" if listed else "0") != "0":
            return "item", _level(settings.get("ilvl", "")) or int((listed and listed[1]) or 1)
        return "paragraph", 0

    def look(self, properties: Element | None) -> Look:
        if properties is None:
            return Look()
        name, settings = self._resolve(properties, "rStyle")
        switches = (settings.get(switch, "0") for switch in ("vanish", "strike", "dstrike"))
        is_off = all(value in ("0", "false", "off") for value in switches)
        script = OFFICE_SCRIPTS.get(settings.get("vertAlign", ""), "")
        is_removed = not is_off or bool(_NOTE_MARK.fullmatch(name))
        is_nudged = bool(_RAISED.fullmatch(settings.get("position", "")))
        return Look(is_removed, script, settings.get("rFonts", ""), is_nudged)

    def _resolve(self, properties: Element | None, reference: str) -> tuple[str, dict[str, str]]:
        """The style's name, and the settings after inheritance."""
        settings = _settings(properties)
        style_id = "" if properties is None else _value(properties, reference)
        style = self._styles.get(style_id)
        name = style.name if style else style_id
        for _ in range(_LONGEST_LINEAGE):
            if style is None:
                break
            settings = {**style.settings, **settings}
            style = self._styles.get(style.parent)
        return name[:40].lower(), settings


def _settings(properties: Element | None) -> dict[str, str]:
    if properties is None:
        return {}
    return {
        setting.tag: setting.get("ascii" if setting.tag == "rFonts" else "val", "")
        for setting in (*properties, *properties.iterfind("numPr/*"))
        if setting.tag in _SETTINGS
    }


def _value(parent: Element, tag: str) -> str:
    child = parent.find(tag)
    return "" if child is None else child.get("val", "")


def _level(value: str) -> int:
    """Word counts nine levels from 0, and writes 9 for body text."""
    return int(value) + 1 if re.fullmatch("[0-8]", value) else 0
