"""Write MathML and Office equations on one line, as in (a+b)/2 or √(x²+1)."""

import re
from xml.etree.ElementTree import Element

from kse_edge.runtime.documents.scripts import Script, write_script

MAX_EQUATION = 10_000
_ATOM = re.compile(r"\d+(?:\.\d+)?|[^\W\d][⁰-₎¹²³]*|\([^()]*\)|")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))
_FRACTION_EDGE = "\0"  # becomes a space where a neighbour would run into the fraction
_CROWDED_EDGE = re.compile(r"(?<=[\w)])\0+(?=[\w(√])")


def mathml_text(element: Element) -> str:
    return _tidy(_mathml(element))


def office_math_text(element: Element) -> str:
    return _tidy(_office(element))


def _mathml(element: Element) -> str:
    if element.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_mathml(child) for child in element]
    first, second, third, *_ = [*parts, "", "", ""]
    match element.tag:
        case "mfrac":
            return _fraction(first, second, has_bar=element.get("linethickness", "1")[:2] != "0")
        case "msup" | "mover":
            return _scripted(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripted(first, second, third)
        case "mmultiscripts":
            tags = [child.tag for child in element]
            split = tags.index("mprescripts") if "mprescripts" in tags else len(tags)
            behind, ahead = parts[1:split], parts[split + 1 :]
            prefix = _scripted("", "".join(ahead[::2]), "".join(ahead[1::2]))
            return prefix + _scripted(first, "".join(behind[::2]), "".join(behind[1::2]))
        case "msqrt":
            return _root("".join(parts), "")
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
        case "mtable":
            return "; ".join(parts)
        case "mtr":
            return " ".join(parts)
        case "mspace":
            return " "
        case "mtext":
            return element.text or ""
    return (element.text or "").strip() + "".join(parts)


def _office(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    if element.tag in ("del", "moveFrom") or element.tag.endswith("Pr"):
        return ""
    children = [(child.tag, _office(child)) for child in element if not child.tag.endswith("Pr")]
    parts = [text for _, text in children]
    named = dict(children)
    base, below, above = (named.get(tag, "") for tag in ("e", "sub", "sup"))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", default)

    match element.tag:
        case "f":
            has_bar = setting("type", "bar") != "noBar"
            return _fraction(named.get("num", ""), named.get("den", ""), has_bar)
        case "sSup" | "sSub" | "sSubSup":
            return _scripted(base, below, above)
        case "sPre":
            return _scripted("", below, above) + base
        case "limLow":
            return _scripted(base, named.get("lim", ""), "")
        case "limUpp":
            return _scripted(base, "", named.get("lim", ""))
        case "nary":
            return f"{_scripted(setting('chr', '∫'), below, above)} {base}"
        case "rad":
            return _root(base, named.get("deg", ""))
        case "d":
            return (
                setting("begChr", "(") + setting("sepChr", "|").join(parts) + setting("endChr", ")")
            )
        case "acc":
            return _grouped(base) + setting("chr", "\u0302")
        case "bar":
            return _grouped(base) + "\u0305"
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(parts)
        case "mr" | "func":
            return " ".join(parts)
    return "".join(parts)


def _fraction(top: str, bottom: str, has_bar: bool) -> str:
    if not has_bar:
        return f"{top}; {bottom}"
    return f"{_FRACTION_EDGE}{_grouped(top)}/{_grouped(bottom)}{_FRACTION_EDGE}"


def _scripted(base: str, below: str, above: str) -> str:
    if _FRACTION_EDGE in base:
        base = _grouped(base)
    return base + _script(below, "_") + _script(above, "^")


def _script(text: str, script: Script) -> str:
    text = _tidy(text)
    if not text.strip("′″'*°"):
        return text
    # In an equation a letter may follow directly, so a letter is always bracketed.
    return write_script(text, script, after="x")


def _root(radicand: str, degree: str) -> str:
    return f"{_script(degree, '^')}√({_tidy(radicand)})"


def _grouped(text: str) -> str:
    text = _tidy(text)
    return text if _ATOM.fullmatch(text) else f"({text})"


def _tidy(text: str) -> str:
    if len(text) > MAX_EQUATION:
        raise ValueError(f"an equation has more than {MAX_EQUATION:,} characters; split it up")
    text = _CROWDED_EDGE.sub(" ", text.translate(_INVISIBLE_OPERATORS))
    return text.replace(_FRACTION_EDGE, "").strip()
