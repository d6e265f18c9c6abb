"""The styles that change what inline text says: raised, lowered, struck out or in a symbol font."""

from typing import NamedTuple

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.html_roles import Attributes
from kse_edge.runtime.documents.scripts import Script

_SCRIPTS: dict[str, Script] = {"sup": "^", "sub": "_"}
_SCRIPT = re.compile(r"vertical-align\s*:\s*(su[pb])")
_SCRIPT_CLASS = re.compile(r"(?<!\S)(su[pb])(?:er)?script(?!\S)")
_NUDGE = re.compile(r"vertical-align\s*:\s*(?:(?:text-)?top|[0.]*+[1-9])|(?<![\w-])top\s*:\s*-")
_FONT = re.compile(r"(?<![\w-])font-family\s*:[\s\"']*([\w ]*)")
_COMMENT = re.compile(r"/\*(?:[^*]|\*(?!/))*+(?:\*/)?")
_CLASS_SELECTOR = re.compile(r"(?:span)?\.([\w-]+)")


class Look(NamedTuple):
    script: Script = ""
    is_nudged: bool = False
    is_struck: bool = False
    font: str = ""

    def within(self, outer: "Look") -> "Look":
        return Look(
            self.script or outer.script,
            self.is_nudged or outer.is_nudged,
            self.is_struck or outer.is_struck,
            self.font or outer.font,
        )


class StyleSheet:
    """The page's rules for single classes, which is how word processors export formatting."""

    def __init__(self) -> None:
        self._classes: dict[str, Look] = {}

    def add(self, source: str) -> None:
        for rule in _COMMENT.sub("", source).split("}"):
            selectors, _, declarations = rule.partition("{")
            if any(look := _declared(declarations)):
                for selector in selectors.split(","):
                    if named := _CLASS_SELECTOR.fullmatch(selector.strip()):
                        self._classes[named[1]] = look

    def look(self, tag: str, attributes: Attributes, outer: Look) -> Look:
        if tag in _SCRIPTS:
            outer = outer._replace(script=_SCRIPTS[tag])
        if not attributes:
            return outer
        names = attributes.get("class", "")
        named = _SCRIPT_CLASS.search(names)
        script = _SCRIPTS[named[1]] if named else ""
        look = Look(script, names == "sup", font=attributes.get("face", "")).within(outer)
        for name in names.split():
            if name in self._classes:
                look = self._classes[name].within(look)
        return _declared(attributes.get("style", "")).within(look)


def _declared(style: str) -> Look:
    style = style.lower()
    script, font = _SCRIPT.search(style), _FONT.search(style)
    return Look(
        _SCRIPTS[script[1]] if script else "",
        bool(_NUDGE.search(style)),
        "line-through" in style,
        font[1].strip() if font else "",
    )
