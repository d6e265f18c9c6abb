"""Tell titles, labels and signatures from content that merely lacks a final stop."""

import re

from kse_edge.runtime.splitting.blocks import Kind
from kse_edge.runtime.splitting.spans import LIST_MARKER, SPEAKER, Sentence, columns

# Sizes in words, counting two Han characters as one.
_LABEL, _STATEMENT, _TITLE = 4, 12, 22
_LATIN_WORD = re.compile(r"[A-Za-z][!-~]*")
_NOT_HAN = re.compile(r"[ -~\W\d]+")
_SECTION = re.compile(
    r"#{1,6} |第[\d一二三四五六七八九十百]+(?:[章节節篇]|部分)|[一二三四五六七八九十]+、"
    r"|\d+(?:\.\d+)+ |[(（][一二三四五六七八九十]+[)）]"
    r"|(?:Chapter|Section|Part|Table|Figure) \d|[图圖表] ?\d"
)
_FIELD = re.compile(
    r"[(（]?(?:原?[标標][题題]|主[题題]|[来來]源|作者|[记記]者|(?:[责責]任)?[编編][辑輯]"
    r"|[关關][键鍵][词詞字]|[发發收]件人|抄送|Subject|From|To|Cc|Date|Keywords|Source)[：:]"
)
_BYLINE = re.compile(r"[^，。]{0,14}[记記]者[ /\u3000]*\w{2,3}(?:[ \u3000）)]|$)")
_SIGNATURE = re.compile(
    r"\w{2,24}(?:公司|[委员員]{2}[会會]|[办辦]公[室厅廳]|政府|法院|[大中小][学學]|[学學]院|中心|[局部处處])"
)


def guess_kinds(sentences: list[Sentence], bare_lines: dict[int, str]) -> None:
    """Mark context in place. `bare_lines` has, by index, the sentences that lack a final stop."""
    if len(sentences) == 1:
        return
    for index, line in bare_lines.items():
        if _is_heading(line, index, bare_lines, len(sentences)):
            kind: Kind = "row" if is_table_row(line) else "heading"
            sentences[index] = sentences[index]._replace(kind=kind)


def is_table_row(line: str) -> bool:
    """Whether pipes or tabs divide the line into cells."""
    return line[0] == "|" == line[-1] or line.count("\t") > 1 or line.count(" | ") > 1


def _is_heading(line: str, index: int, bare_lines: dict[int, str], count: int) -> bool:
    if is_table_row(line) or _FIELD.match(line) or (len(line) < 30 and _BYLINE.match(line)):
        return True
    if columns(line) > 160 or line[-1] in "；;":
        return False
    if lead := SPEAKER.match(line):
        is_dialogue = any(SPEAKER.match(bare_lines.get(index + step, "")) for step in (-1, 1))
        if index or is_dialogue:
            return _size(line[lead.end() :]) < _LABEL
    size = _size(line)
    if size < _LABEL or (index > count - 5 and _SIGNATURE.fullmatch(line)):
        return True
    if line[-1] in "：:":
        return size < _STATEMENT
    if line[-1] in "，," or size > _TITLE:
        return False
    if _SECTION.match(line) and "，" not in line:
        return size < _STATEMENT
    return _introduces_prose(line, size, index, bare_lines, count)


def _introduces_prose(
    line: str, size: float, index: int, bare_lines: dict[int, str], count: int
) -> bool:
    """A heading stands before prose; list items and messages stand among their like."""
    if marker := LIST_MARKER.match(line):
        is_bullet = not any(map(str.isalnum, marker[0]))
        if is_bullet or any(
            LIST_MARKER.match(bare_lines.get(index + step, "")) for step in (-1, 1)
        ):
            return False
    if line.isascii() and (line.istitle() or line.isupper()):
        return True
    if index == 0:
        following = [later for later in range(1, min(count, 5)) if later in bare_lines]
        statements = sum(_size(bare_lines[later]) >= _LABEL for later in following)
        return len(bare_lines) < count and (statements < 2 or 2 * len(bare_lines) < count)
    before_prose = index + 1 < count and index + 1 not in bare_lines
    after_statement = index > 1 and _size(bare_lines.get(index - 1, "")) >= _LABEL
    return before_prose and not after_statement and size < (7 if "，" in line else _STATEMENT)


def _size(line: str) -> float:
    """How much a line says. Numbers don't count, so dates and figures say little."""
    han = 0 if line.isascii() else len(_NOT_HAN.sub("", line))
    return len(_LATIN_WORD.findall(line)) + han / 2
