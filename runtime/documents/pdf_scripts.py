"""Find a line's raised and lowered characters, and its footnote marks."""

import re

from kse_edge.runtime.documents import scripts
from kse_edge.runtime.documents.pdf_layout import Run

_SURE_SPACE = 0.3  # ems
_MARK = re.compile(r"\d{1,3}|[a-z]|[*∗†‡§¶①-⑳]{1,3}")
_LED = re.compile(r"[^\W\d]|[/⁄]$")
_WORD_END = re.compile(r"(?:[A-Za-z]{3}|[)\]）]|\d{3}) ?$")


def opens_note(runs: list[Run], body_size: float) -> bool:
    """Whether a line of small print starts with a raised mark."""
    if len(runs) < 2 or runs[1].size > 0.97 * body_size:
        return False
    mark, text = runs[:2]
    is_raised = mark.size < text.size and _script(mark, text) == "^"
    return is_raised and bool(_MARK.fullmatch(mark.text.strip()))


def line_text(runs: list[Run], main: Run, notes: frozenset[str]) -> str:
    """`notes` are the marks with which the page's footnotes open. A mark is left out."""
    pieces: list[scripts.Run] = []
    right = runs[0].left
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        script, text = _script(run, main), run.text.lstrip().replace("∗", "*")
        spaced = run.text[0] == " " or run.left - right > _SURE_SPACE * main.size
        right = run.right
        if script == "^" and text in notes and pieces and _WORD_END.search(pieces[-1].text[-4:]):
            continue
        # A script belongs to the word before it, unless it touches the next, as in ¹⁴C or ¹/₂.
        leads = (
            following and _LED.match(following.text) and following.left - right < 0.1 * main.size
        )
        if spaced and (not script or leads):
            pieces.append(scripts.Run(" "))
        pieces.append(scripts.Run(text, script))
    return scripts.join_runs(pieces)


def _script(run: Run, main: Run) -> scripts.Script:
    rise = (main.baseline - run.baseline) / main.size
    if run.size > 0.9 * main.size:
        return "^" if rise > 0.28 and len(run.text) < 5 else ""
    return "^" if rise > 0.15 else "_" if rise < -0.07 else ""
