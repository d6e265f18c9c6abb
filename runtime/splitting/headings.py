"""Tell headings and labels from list items, messages and other content without a final stop."""

import re

from kse_edge.runtime.splitting.blocks import Kind
from kse_edge.runtime.splitting.furniture import furniture_kind
from kse_edge.runtime.splitting.spans import LIST_MARKER, SPEAKER, Sentence, columns

# Sizes in words, counting two Han characters as one.
_LABEL, _STATEMENT, _TITLE = 4, 12, 22
_LATIN_WORD = re.compile(r"[A-Za-z][!-~]*")
_NOT_HAN = re.compile(r"[ -~\W\d]+")
SECTION_NUMBER = re.compile(
    r"#{1,6} |第[\d一二三四五六七八九十百]+(?:[章节節篇编]|部分)|[一二三四五六七八九十]+、"
    r"|\d+(?:\.\d+)+\s|[(（][一二三四五六七八九十]+[)）]|(?:Chapter|Section|Part) [\dIVX]"
)
_SIGNATURE = re.compile(r"\w{2,24}(?:公司|政府|法院|[大中小][学學]|[学學]院|中心|[局部处處])")


class Lines:
    """Lines of one sentence that lack a final stop, or else start like a section."""

    def __init__(self) -> None:
        self.bare: dict[int, str] = {}  # by the sentence's index
        self.numbered: dict[int, str] = {}

    def mark(self, text: str, sentences: list[Sentence]) -> None:
        """Give each its kind, in place."""
        if len(sentences) < 2:
            return
        guess = _Guess(text, sentences, self.bare)
        kinds = {index: guess.bare_line(index, line) for index, line in self.bare.items()}
        kinds |= {index: guess.numbered_line(index, line) for index, line in self.numbered.items()}
        for index, kind in kinds.items():
            sentences[index] = sentences[index]._replace(kind=kind)


class _Guess:
    def __init__(self, text: str, sentences: list[Sentence], bare: dict[int, str]) -> None:
        self._text, self._sentences, self._bare = text, sentences, bare
        # A marked title alone does not show that the author marks sections too.
        self._has_markup = len({each.paragraph for each in sentences if each.kind == "heading"}) > 1

    def bare_line(self, index: int, line: str) -> Kind:
        if kind := furniture_kind(line):
            return kind
        size = _size(line)
        if self._is_item(index, line, size):
            return "item"
        if columns(line) > 160 or line[-1] in "；;":
            return "paragraph"
        if lead := SPEAKER.match(line):
            neighbours = (self._line(index + step) for step in (-1, 1))
            if index or any(map(SPEAKER.match, neighbours)):
                return "aside" if _size(line[lead.end() :]) < _LABEL else "paragraph"
        if index > len(self._sentences) - 5 and _SIGNATURE.fullmatch(line):
            return "aside"
        if size < _LABEL or (size <= _TITLE and self._introduces(index, line, size)):
            return self._label_kind(index, line)
        return "paragraph"

    def numbered_line(self, index: int, line: str) -> Kind:
        """Official documents end their headings with a stop, just as they do a list's items."""
        if line[-1] in "？?":
            is_title = _size(line) < _TITLE
        else:
            # A contract's clause has a decimal number, and is no mere label for what follows it.
            is_title = not line[0].isdigit() and _size(line) < _STATEMENT
            is_title = is_title and self._paragraph_length(index + 1) > 3 * len(line)
        return "heading" if is_title and self._stands_before_prose(index) else "paragraph"

    def _paragraph_length(self, first: int) -> int:
        """Of its first few sentences."""
        ahead = self._sentences[first : first + 4]
        return sum(each.end - each.start for each in ahead if each.paragraph == ahead[0].paragraph)

    def _is_item(self, index: int, line: str, size: float) -> bool:
        marker = LIST_MARKER.match(line)
        if not marker or size < _LABEL / 2:
            return False
        is_bullet = not any(map(str.isalnum, marker[0]))
        if is_bullet and size >= _LABEL:
            return True
        # Neighbours that are numbered in another way are the levels of an outline.
        neighbours = (LIST_MARKER.match(self._line(index + step)) for step in (-1, 1))
        return any(each and _style(each[0]) == _style(marker[0]) for each in neighbours)

    def _introduces(self, index: int, line: str, size: float) -> bool:
        """A heading stands before prose; messages stand among their like."""
        bare, count = self._bare, len(self._sentences)
        if line[-1] in "，,":
            return False
        if SECTION_NUMBER.match(line):
            return self._stands_before_prose(index) or (size < _STATEMENT and "，" not in line)
        if line.isascii() and (line.istitle() or line.isupper()):
            return True
        if index == 0:
            following = [later for later in range(1, min(count, 5)) if later in bare]
            statements = sum(_size(bare[later]) >= _LABEL for later in following)
            return len(bare) < count and (statements < 2 or 2 * len(bare) < count)
        if 2 * len(bare) < count and all(earlier in bare for earlier in range(min(index, 9))):
            return index < 9 and "，" not in line  # the rest of a cover
        after_statement = index > 1 and _size(bare.get(index - 1, "")) >= _LABEL
        before_prose = index + 1 < count and index + 1 not in bare
        return before_prose and not after_statement and size < _STATEMENT

    def _stands_before_prose(self, index: int) -> bool:
        before, after = self._line(index - 1), self._line(index + 1)
        in_list = before.endswith(("；", ";")) or (
            LIST_MARKER.match(before) and index - 1 not in self._bare and self._is_alone(index - 1)
        )
        is_prose = index + 1 not in self._bare and not LIST_MARKER.match(after)
        return bool(after) and is_prose and not in_list

    def _label_kind(self, index: int, line: str) -> Kind:
        """Only a heading starts a section: not a greeting, a lead-in or a menu's entry."""
        leads_in = line[-1] in "：:,，"
        if SECTION_NUMBER.match(line) or not (index or leads_in):
            return "heading"
        following = self._line(index + 1)
        ends_run = index + 1 not in self._bare or _size(following) >= _LABEL
        is_label = leads_in or _size(line) < 1 or index - 1 in self._bare
        starts_section = following and ends_run and not (is_label or self._has_markup)
        return "heading" if starts_section else "aside"

    def _is_alone(self, index: int) -> bool:
        sentences = self._sentences
        return not index or sentences[index - 1].paragraph != sentences[index].paragraph

    def _line(self, index: int) -> str:
        if not 0 <= index < len(self._sentences):
            return ""
        return self._text[self._sentences[index].start : self._sentences[index].end]


def _style(marker: str) -> str:
    return re.sub("[一二三四五六七八九十]+", "一", re.sub(r"\d+|[a-z]|[①-⒛]", "1", marker.strip()))


def _size(line: str) -> float:
    """How much a line says. Numbers don't count, so dates and figures say little."""
    han = 0 if line.isascii() else len(_NOT_HAN.sub("", line))
    return len(_LATIN_WORD.findall(line)) + han / 2
