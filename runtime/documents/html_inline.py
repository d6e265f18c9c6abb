"""Gather the text of one HTML paragraph."""

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.scripts import Run, Script, join_runs, write_script
from kse_edge.runtime.splitting import unwrap
from kse_edge.runtime.splitting.spans import BLANKS, is_terminated

_BREAK = "\0"  # stands for <br>, since a line end in the source is only a space
_SPACES = re.compile(r"[ \t]{2,}|\t")
_DISPLAYED_TEX = re.compile(r"\$\$(?:[^$]|\$(?!\$))*+\$\$|\\\[(?:(?!\\\]).)*+\\\]", re.DOTALL)
_BRACKETED_MARK = re.compile(r"\[\w{1,3}\]|[*†‡↩]\ufe0e?")
_WORD_END = re.compile(r"[A-Za-z\d.,;”。，；]")


class Inline:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._linked = 0
        self._formula = ""

    def add(self, run: Run, in_link: bool) -> None:
        self.runs.append(run)
        if in_link:
            self._linked += _count_letters(run.text)

    def add_break(self) -> None:
        self.runs.append(Run(_BREAK))

    def add_formula(self, text: str) -> None:
        self._formula = text
        self.runs.append(Run(text, is_formula=True))

    def nest_script(self, start: int, script: Script, outer: Script) -> None:
        """Write out the runs from `start`, which are a script within a script."""
        if text := "".join(run.text for run in self.runs[start:]):
            self.runs[start:] = [Run(write_script(text, script), outer)]

    def drop_note_mark(self, start: int) -> None:
        """Remove the runs from `start`, a link within the page, if they are a footnote's mark."""
        runs = self.runs[start : start + 8]
        text = "".join(run.text for run in runs).strip()
        is_raised = len(text) < 8 and all(run.script == "^" for run in runs)
        before = self.runs[start - 1].text[-1:] if runs and start else ""
        is_attached = len(text) < 4 and text.isdigit() and _WORD_END.match(before)
        if len(runs) < 8 and (is_raised or is_attached or _BRACKETED_MARK.fullmatch(text)):
            del self.runs[start:]
            self._linked -= _count_letters(text)

    def text(self) -> str:
        lines = join_runs(self.runs).split(_BREAK)
        return "\n".join(_SPACES.sub(" ", unwrap(line)).strip(BLANKS) for line in lines).strip()

    def preformatted_text(self) -> str:
        return join_runs(self.runs).replace(_BREAK, "\n")

    def is_link(self, text: str) -> bool:
        """Whether the paragraph is links and little else."""
        is_linked = self._linked > 0 and self._linked > 0.8 * _count_letters(text)
        return is_linked and not is_terminated(text)

    def is_formula(self, text: str) -> bool:
        return text.rstrip(".,") == self._formula or bool(_DISPLAYED_TEX.fullmatch(text))


def _count_letters(text: str) -> int:
    return sum(map(str.isalnum, text))
