"""Join the halves of paragraphs that a column's end, a footnote or a figure has parted."""

from kse_edge.runtime.documents.pdf_layout import SMALL, Body, Passage, overlap
from kse_edge.runtime.documents.pdf_line_ends import BULLET, NARROWEST_COLUMN, breaks_off, is_full
from kse_edge.runtime.splitting.blocks import PROSE_KINDS
from kse_edge.runtime.splitting.spans import LIST_MARKER

_MOST_PAGES_OF_FLOATS = 3


def resume_paragraphs(passages: list[Passage], body: Body) -> list[Passage]:
    """Small print that stands between two halves is context."""
    joined: list[Passage] = []
    # By font size, with the number of passages that stood before the break.
    unfinished: dict[int, tuple[Passage, int]] = {}
    for passage in passages:
        size = round(passage.first.size)
        earlier, place = unfinished.get(size, (None, 0))
        may_resume = passage.kind in ("paragraph", "aside") and not passage.first.opens_note
        between = joined[-1] if len(joined) > place else None
        if earlier and may_resume and _resumes(earlier, passage, between):
            for each in joined[place:]:
                if each.kind == "paragraph" and each.first.size < SMALL * earlier.last.size:
                    each.kind = "aside"
            earlier.lines += passage.lines
            unfinished[size] = earlier, len(joined)
            continue
        joined.append(passage)
        is_note = passage.kind == "aside" and passage.first.size < SMALL * body.size
        is_open = earlier and not earlier.last.has_ended
        # A lone label, such as a figure's, does not take the place of a broken sentence.
        if (passage.kind in PROSE_KINDS or is_note) and (passage.is_sentence or not is_open):
            unfinished[size] = passage, len(joined)
        if passage.kind == "paragraph" and len(passage.lines) > 1 and size == round(body.size):
            # Only small print that is a note goes on past the body.
            unfinished = {
                key: found
                for key, found in unfinished.items()
                if key == size or found[0].kind == "aside"
            }
    return joined


def _resumes(earlier: Passage, later: Passage, between: Passage | None) -> bool:
    """`between` is the last passage that stands between them."""
    line, below = earlier.last, later.first
    if line.has_ended or BULLET.match(below.text):
        return False
    if below.page - line.page > _MOST_PAGES_OF_FLOATS or line.ems < NARROWEST_COLUMN:
        return False
    same_page = below.page == line.page
    if same_page and abs(below.baseline - line.baseline) < line.size / 2 and len(later.lines) < 2:
        return False  # cells of one row
    if breaks_off(line, below):
        return later.is_sentence or between is None
    # Nothing but a full line speaks for it now, so any sign of a new start speaks against it.
    is_under = same_page and below.baseline > line.baseline and overlap(line, below)
    if (between.kind == "heading" if between else is_under) or later.kind == "aside":
        return False
    if len(earlier.lines) == 1 and (is_under or earlier.kind == "aside"):
        return False
    indented = len(later.lines) > 1 and below.left - later.lines[1].left > 0.6 * below.size
    is_item = LIST_MARKER.match(below.text) and LIST_MARKER.match(earlier.first.text)
    goes_on = later.is_sentence or (between is None and below.room < 2)
    return is_full(line, below) and goes_on and not (indented or is_item)
