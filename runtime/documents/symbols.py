"""Read text set in a symbol font, whose character codes stand for other signs."""

_SYMBOL = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"
    "αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑",
    0xF1: "〉∫",
}
# Of the picture fonts, the signs that say something: boxes, ticks, arrows and bullets.
_WINGDINGS = {0x6C: "●", 0x6E: "■☐", 0xA7: "▪☐", 0xD8: "➢", 0xDF: "←→↑↓", 0xFB: "✗✓☒☑"}
_WINGDINGS_2 = {0x4F: "✗✓☒☑☒☒", 0xA3: "☐"}
_PRIVATE_USE = 0xF000  # Office stores a symbol's code as it is, or with this added
_FONTS = {
    font: {
        base + first + index: sign
        for first, signs in ranges.items()
        for index, sign in enumerate(signs)
        for base in (0, _PRIVATE_USE)
    }
    for font, ranges in [
        ("symbol", _SYMBOL),
        ("wingdings", _WINGDINGS),
        ("wingdings 2", _WINGDINGS_2),
    ]
}


def in_font(text: str, font: str) -> str:
    """What the text shows when it is set in the named font."""
    signs = _FONTS.get(font.lower())
    return text.translate(signs) if signs else text
