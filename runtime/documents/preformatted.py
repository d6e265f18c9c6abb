"""Tell prose from code in text that is preformatted or indented."""

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.prose import Paragraph
from kse_edge.runtime.splitting.spans import columns

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_QUOTE_MARKS = re.compile(r"^[ >]*>", re.MULTILINE)
_SIGN_OF_CODE = re.compile(r"[{}=<>_\\|#`]|\$(?!\d)|[a-z]\(|\);|(?<!\S)--?[a-z]|(?<!:)//")
_ENGLISH_SENTENCE = re.compile(
    r"[a-z,]\s++[\w’',*]++\s++[\w*]++[.!?](?!\w)|[a-z], [a-z]++ [a-z]++ "
)
_HAN = re.compile("[\u4e00-\u9fff]")


def preformatted_prose(text: str) -> list[Paragraph]:
    """All of its paragraphs, still wrapped, or none if the text is code or a listing."""
    pieces = [piece.strip() for piece in _BLANK_LINE.split(text) if piece.strip()]
    if 3 * sum(len(piece) for piece in pieces if _reads_as_prose(piece)) < sum(map(len, pieces)):
        return []
    return [
        Paragraph(_QUOTE_MARKS.sub("", piece), "aside") if piece[0] == ">" else Paragraph(piece)
        for piece in pieces
    ]


def _reads_as_prose(text: str) -> bool:
    size = columns(text)
    if 40 * _SIGN_OF_CODE.subn("", _QUOTE_MARKS.sub("", text))[1] > size:
        return False
    return 5 * _HAN.subn("", text)[1] > size or bool(_ENGLISH_SENTENCE.search(text))
