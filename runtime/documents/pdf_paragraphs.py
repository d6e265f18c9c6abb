"""Join lines that stand one under another into passages."""

import re

from kse_edge.runtime.documents.pdf_layout import (
    Body,
    Line,
    Passage,
    same_size,
)
from kse_edge.runtime.documents.pdf_line_ends import (
    BULLET,
    DANGLING,
    INNER_PUNCTUATION,
    NARROWEST_COLUMN,
    breaks_off,
    is_full,
    share_column,
    with_room,
)
from kse_edge.runtime.splitting.spans import LIST_MARKER, is_wide

_NUMBERED_TITLE = re.compile(r"\w{1,2}(?:\.\w{1,2})+\.?(?: (?:[A-Z][\w-]*|[a-z]{1,4}))+")
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})* |第.{1,7}[章节節]")
_TICK_BOXES = "□☐☑☒✓√"
_RUNNING_TEXT = re.compile(rf"[a-z][,.] |{DANGLING.pattern}")


def join_lines(lines: list[Line], body: Body) -> list[Passage]:
    passages: list[Passage] = []
    for line in with_room(lines):
        if passages and _continues(passages[-1], line, body):
            passages[-1].lines.append(line)
        else:
            passages.append(Passage([line]))
    parted = []
    for passage, following in zip(passages, [*passages[1:], None], strict=False):
        is_list = len(passage.lines) > 1 and _is_list(passage, following, body)
        parted += [Passage([line]) for line in passage.lines] if is_list else [passage]
    return parted


def _continues(passage: Passage, below: Line, body: Body) -> bool:
    line = passage.last
    step = below.baseline - line.baseline
    if below.page != line.page or step < line.size / 2 or not share_column(line, below):
        return False
    if below.opens_note or BULLET.match(below.text) or below.text[0] in _TICK_BOXES:
        return False
    if body.face != "code" and "code" == line.face == below.face:
        return False
    broken = breaks_off(line, below)
    # Text recognition gives each line of a scan a size of its own.
    runs_on = broken or (INNER_PUNCTUATION.search(line.text) and not line.has_ended)
    if not (same_size(line, below) or (runs_on and abs(line.size / below.size - 1) < 0.25)):
        return False
    pitch = max(body.pitch(line.size), 1.2 * line.size)
    # A raised character or a formula pushes lines apart.
    may_be_last = line.has_ended or LIST_MARKER.match(line.text)
    slack = 1.25 if may_be_last or not INNER_PUNCTUATION.search(line.text) else 1.45
    if step > (max(1.6 * pitch, 2.5 * line.size) if broken else slack * pitch):
        return False
    if broken:
        return True
    if line.face == "bold" != below.face and len(passage.lines) < 3:
        return False
    if below.face == "bold" != line.face and (line.has_ended or line.room > 2):
        return False
    if len(passage.lines) == 1 and _NUMBERED_TITLE.fullmatch(line.text) and below.face == "":
        return False
    if _is_title_wrap(line, below, body):
        return True
    return is_full(line, below) and not _opens_paragraph(passage, below)


def _is_title_wrap(line: Line, below: Line, body: Body) -> bool:
    """Titles are broken by hand, so their lines need not be full."""
    centred = abs(line.left + line.right - below.left - below.right) < line.size
    bold = line.face == below.face == "bold" != body.face
    is_label = line.has_ended or LIST_MARKER.match(below.text) or _NUMBERED.match(below.text)
    may_wrap = (centred and (bold or line.size > 1.15 * body.size)) or (bold and line.ems > 14)
    return may_wrap and line.ems >= NARROWEST_COLUMN and not is_label


def _opens_paragraph(passage: Passage, below: Line) -> bool:
    line = passage.last
    marker = LIST_MARKER.match(below.text)
    if not line.has_ended:
        is_item = LIST_MARKER.match(passage.first.text) or line.text.endswith(("; and", "; or"))
        return bool(marker and is_item and abs(below.left - passage.first.left) < line.size / 2)
    if below.text[0].islower() and not marker:
        return False
    shift = (below.left - line.left) / line.size
    hangs = len(passage.lines) == 1 and (LIST_MARKER.match(line.text) or BULLET.match(line.text))
    indented = 0.6 < shift < 5 and not hangs
    outdented = shift < -0.6 and len(passage.lines) > 1
    is_label = below.room > 2 and not below.has_ended and not DANGLING.search(below.text[-8:])
    is_label = is_label and (is_wide(below.text[0]) or below.room > below.ems / 2)
    return bool(indented or outdented or marker or is_label)


def _is_list(passage: Passage, following: Passage | None, body: Body) -> bool:
    """As in English lines of about one length, whose bullets are drawn or missing."""
    first, last = passage.first, passage.last
    if first.face == "bold" or first.size > 1.15 * body.size or BULLET.match(first.text):
        return False
    may_go_on = following and following.first.baseline < last.baseline and following.is_sentence
    return (len(passage.lines) > 2 or not may_go_on) and all(
        line.text[0].isupper() and not (line.has_ended or _RUNNING_TEXT.search(line.text))
        for line in passage.lines
    )
