"""Find where the sentences of one unwrapped paragraph end."""

from collections.abc import Iterator

from kse_edge.runtime.compat import re
from kse_edge.runtime.splitting.full_stops import is_full_stop, is_missing_space
from kse_edge.runtime.splitting.spans import BLANKS, CLOSERS, CLOSING_QUOTES, STOPS, is_wide


def _pair(openers: str, closers: str) -> str:
    """The rest of a pair, which may hold others of its kind.

    The search for a closer gives up at the third opener, which keeps the scan linear.
    """
    plain = f"[^{openers}{closers}]"
    return f"(?<=[{openers}])(?:{plain}++|[{openers}]{plain}*+[{closers}])*+[{closers}]"


# Straight quotes have no direction, so their neighbours tell openers from closers, inch marks
# and apostrophes.
_STRAIGHT_PAIRS = [
    r'(?<=")(?<![A-Za-z\d]")(?! )[^"]++(?<![：(])(?:(?<! )"|"(?!\w))',
    r'(?<=")[^"。！？.!?]{1,30}+(?<![ ：])"',
    r"(?<=')(?<![A-Za-z\d]')(?![ \d])(?:[^']++|(?<=\w)'(?=[a-z]))++(?<=[.,!?。！？])'",
    r"(?<=‘)(?:[^‘’]++|(?<=[A-Za-z])’(?=[a-z]))*+’",
    r"(?<=＂)[^＂]++＂",
]
_PAIRS = [("“", "”"), ("（(", "）)"), ("《", "》"), ("「", "」"), ("『", "』"), ("【", "】")]
_PAIRS += [(r"\[［〔", r"\]］〕"), ("〈", "〉")]
_ANY_PAIR = "|".join([_pair(*pair) for pair in _PAIRS] + _STRAIGHT_PAIRS)
_OPENERS = "".join(openers for openers, _ in _PAIRS) + "\"'‘＂"
# One leading character class lets `re` skip ordinary text quickly.
_STOP_OR_PAIR = re.compile(f"[{STOPS}{_OPENERS}](?:(?<=[{STOPS}])|{_ANY_PAIR})")
_STOP = re.compile(f"[{STOPS}]")
_CITATIONS = [
    r"\[(?:注 ?|note )?\d[\d,，–-]{0,12}\]|\[(?:[a-z]|citation needed)\]",
    r"(?<=[¹²³⁰⁴-⁹])[,⁻–-] ?(?=[¹²³⁴-⁹])",
    r"(?<=\.) \[\d[\d,–-]{0,12}\](?= [A-Z]|\[|$)",
    # Copying from a paper flattens raised numbers: "as shown.12 The" and "as shown. 3, 7 The".
    r"(?=\d)(?:(?<=[A-Za-z)\]%”\"’]\.)|(?<=[a-z][.!?][”\"’)])|(?<=[a-z][!?])|(?<= (?:19|20)\d\d\.))"
    r"\d{1,3}(?:[,–-] ?\d{1,3}){0,8}(?= +[“\"]?[A-Z])",
    r"(?<=[a-z)]\.) \d{1,2}(?:[,–-] ?\d{1,2}){1,8}(?= [A-Z][a-z]*,? [a-z])",
]
# What stays with a stop: more stops, closers and citation marks. Then the gap after them.
_TAIL = re.compile(
    rf"((?:[{STOPS}…”’」』）)\]】〕》¹²³⁰⁴-⁹]| \.(?!\w)| ”|[\"'＂](?![\w\"'(（《])"
    rf"|(?=[\[\d ,⁻–-])(?:{'|'.join(_CITATIONS)}))*+)[{BLANKS}]*+"
)
_QUOTED_PHRASE_GOES_ON = re.compile(r"的(?!确|確)|之[类類]|[和与與或及][“「]")
# The lookbehind leaves out words such as 知道 and 小说.
_CHINESE_ATTRIBUTION = re.compile(
    r"[^，。！？；：,.!?:“”「」\"]{0,24}?"
    r"(?:(?<![知味街频頻报報难難轨軌渠通小传傳学學名简簡昵疑访訪顾顧])[说說道问問答喊叫称稱讲講]"
    r"|表示|指出|强调|強調|介[绍紹]|解[释釋]|[补補]充|回[应應忆憶]|坦言|感[叹嘆慨]|提醒|透露"
    r"|[认認][为為]|告[诉訴][记記]者|叮[嘱囑])[着著]?(?:[。.]|$|(?P<comma>[，,]))"
)
_ENGLISH_ATTRIBUTION = re.compile(
    r"(?:[\w.'’-]{1,20} ){1,4}(?:said|says|asked|asks|replied|answered|added|shouted|cried|yelled"
    r"|whispered|exclaimed|wrote|told \w+)(?: \w+ly)?[.,](?! [\"“])"
)
_NEVER_FIRST = "，、；：,;:"


def sentence_ranges(text: str, inside_pairs: bool = False) -> Iterator[tuple[int, int]]:
    """The trimmed ranges of the sentences in a trimmed paragraph."""
    search = (_STOP if inside_pairs else _STOP_OR_PAIR).search
    start = position = 0
    while mark := search(text, position):
        opener, position = mark.span()
        stop = opener if position - opener == 1 else _final_stop(text, start, opener, position)
        if stop < 0:
            continue
        tail = _TAIL.match(text, position)
        assert tail  # it matches the empty string
        end, position = tail.span(1)[1], tail.end()
        if position == len(text):
            break
        plain = text[stop] == "。" and end - stop == 1
        if (plain and text[position] not in _NEVER_FIRST) or _ends(
            text, start, stop, end, position
        ):
            yield start, end
            start = position
    yield start, len(text)


def _final_stop(text: str, start: int, opener: int, end: int) -> int:
    """The offset of a stop with which a pair may end its sentence, or -1."""
    stop = end - 2
    while stop > opener and text[stop] in CLOSING_QUOTES + " )）":
        stop -= 1
    if text[stop] not in STOPS + "…" or text[opener] in "《〈":
        return -1
    if text[end - 1] in CLOSING_QUOTES:
        # A quoted phrase that trails off is part of its sentence, unlike reported speech.
        return -1 if text[stop] == "…" and opener > start and text[opener - 1].isalpha() else stop
    return stop if opener == start or text[stop] in "。." else -1


def _ends(text: str, start: int, stop: int, end: int, following: int) -> bool:
    """Whether the marks from `stop` to `end` end the sentence begun at `start`."""
    mark, after = text[stop], text[following]
    if after in _NEVER_FIRST:
        return False
    if text[end - 1] in CLOSERS:
        if after.islower() and not is_wide(mark):
            return False
        if text[end - 1] in CLOSING_QUOTES and _continues_quote(text, start, mark, following):
            return False
    if mark in ".．":
        if text.startswith(("..", ". ."), stop) and not text[stop:end].strip(". "):
            return after.isupper() and following > end and stop > start
        return is_full_stop(text, start, stop, following)
    if mark in "!?" and not is_wide(text[stop - 1 : stop]) and not is_wide(after):
        # Not inside an address or code, nor in "Yahoo! is".
        if following == end:
            return is_missing_space(text, start, stop) or (end > stop + 1 and after.isupper())
        name = text[max(start, stop - 16) : stop].rpartition(" ")[2]
        return not (after.islower() and name.istitle() and mark == "!")
    return True


def _continues_quote(text: str, start: int, mark: str, following: int) -> bool:
    if mark != "." and _ENGLISH_ATTRIBUTION.match(text, following):
        return True
    if attribution := _CHINESE_ATTRIBUTION.match(text, following):
        # If the quote already has its speaker, "他表示，" introduces the next sentence.
        return not attribution["comma"] or text[start] in '“「『"'
    return bool(_QUOTED_PHRASE_GOES_ON.match(text, following))
