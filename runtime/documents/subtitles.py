"""Read SRT and WebVTT subtitles as running text."""

from collections.abc import Iterator
from dataclasses import replace
from html import unescape
from itertools import zip_longest
from typing import NamedTuple

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.decoding import unify_line_ends
from kse_edge.runtime.documents.prose import Prose
from kse_edge.runtime.splitting import Document
from kse_edge.runtime.splitting.blocks import Cue, Kind
from kse_edge.runtime.splitting.spans import BLANKS, is_terminated, is_wide

MAX_LINES = 400_000
_TIME = r"(?:(\d{1,3}):)?(\d\d?):(\d\d?)(?:[,.:](\d{1,3}))?"
_TIMING = re.compile(rf"^[ \t]*+{_TIME}[ \t]*+--?>[ \t]*+{_TIME}.*", re.MULTILINE)
_ARROW = re.compile(r"^[\d:：,，. -]{5,30}--> *\d.*", re.MULTILINE)
_VTT_NOTE = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b.*+(?:\n.++)*+")
_VOICE = re.compile(r"<v[.\w]{0,40} ([^<>]{1,60})>")
_MARKUP = re.compile(
    r"<rt>[^<]*+|</?(?:[bciusv]|font|lang|rt|ruby)(?:[ .][^<>]*+)?>|<[\d:.]++>|\{\\[^{}]*+\}",
    re.IGNORECASE,
)
_SOUND = re.compile(r"-? ?(?:[(（\[【][^()（）\[\]【】]{1,40}[)）\]】]|[♪♫ ]+)")
_NEW_SPEAKER = re.compile(r"(?:[-–] |-(?=[^\d-])|>> ?)")
_NAME = re.compile(r"[^:：,，.。]{1,30}(?:: |：)")
_HAN = re.compile("[\u4e00-\u9fff]")
_FULL_STOP = re.compile(r"。|(?<!\.)\.(?![.\w])")
_PAUSE, _LONG_PAUSE = 2.0, 6.0  # seconds that end a paragraph: after a stop, and anywhere


class _Subtitle(NamedTuple):
    lines: list[str]
    appears: float
    vanishes: float


def subtitle_prose(text: str) -> Document:
    text = unify_line_ends(text)
    if text.count("\n") > MAX_LINES:
        raise ValueError(f"the subtitles have more than {MAX_LINES:,} lines; split them up")
    for line in _ARROW.finditer(text):
        if not _TIMING.match(line[0]):
            raise ValueError(f"the time code {line[0][:40]!r} cannot be read; correct it")
    subtitles = list(_subtitles(text))
    if not subtitles and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise ValueError("no time code such as 00:00:01,000 --> 00:00:02,000; save it as .txt")
    prose = Prose()
    cues: list[Cue] = []
    for track, is_translation in zip(_tracks(subtitles), (False, True), strict=False):
        track = list(_without_repeats(track))
        stops = sum(any(map(_FULL_STOP.search, subtitle.lines)) for subtitle in track)
        has_sentences = 10 * stops >= len(track)
        # An item is prose with no final stop, which the splitter would not take for a heading.
        kind: Kind = "aside" if is_translation else "paragraph" if has_sentences else "item"
        for passage in _passages(track) if has_sentences else ([each] for each in track):
            prose.add(_joined(passage, prose.next_offset, cues), kind, int(kind == "item"))
    return replace(prose.document(), cues=cues)


def _joined(passage: list[_Subtitle], offset: int, cues: list[Cue]) -> str:
    """The passage on one line, to be placed at `offset`. Its cues are added to `cues`."""
    pieces: list[str] = []
    for subtitle in passage:
        for line in subtitle.lines:
            needs_space = pieces and not (is_wide(pieces[-1][-1]) or is_wide(line[0]))
            pieces.append(f" {line}" if needs_space else line)
            cues.append(Cue(offset, subtitle.appears, subtitle.vanishes))
            offset += len(pieces[-1])
    return "".join(pieces)


def _subtitles(text: str) -> Iterator[_Subtitle]:
    is_vtt = text.lstrip().startswith("WEBVTT")
    timings = list(_TIMING.finditer(text))
    ends = [timing.start() for timing in timings[1:]]
    for timing, end in zip_longest(timings, ends):
        body = text[timing.end() : end]
        if end:
            body = _without_cue_name(body, is_vtt)
        if is_vtt:
            body = _VTT_NOTE.sub("", body)
        body = unescape(_MARKUP.sub("", _VOICE.sub(r"\1: ", body)))
        lines = [" ".join(line.split()).strip(BLANKS) for line in body.split("\n")]
        lines = [line for line in lines if line and not _SOUND.fullmatch(line)]
        yield _Subtitle(lines, _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]))


def _without_cue_name(body: str, is_vtt: bool) -> str:
    """A cue's last line may be the next cue's number or name, and not speech."""
    before, _, last = body.rstrip().rpartition("\n")
    follows_blank = before.rstrip(" \t").endswith("\n")
    touches_next = not body.rstrip(" \t").endswith("\n\n")
    if last.strip(BLANKS).isdigit():
        return before if follows_blank or touches_next else body
    return before if is_vtt and follows_blank and touches_next else body


def _seconds(*parts: str | None) -> float:
    hours, minutes, seconds, fraction = (part or "0" for part in parts)
    return float(f"{3600 * int(hours) + 60 * int(minutes) + int(seconds)}.{fraction}")


def _tracks(subtitles: list[_Subtitle]) -> list[list[_Subtitle]]:
    """Where most cues are in both Chinese and English, the upper language and then the lower."""
    both = [each for each in subtitles if len({_is_chinese(line) for line in each.lines}) == 2]
    if 2 * len(both) <= len(subtitles):
        return [subtitles]
    chinese_first = 2 * sum(_is_chinese(each.lines[0]) for each in both) >= len(both)
    upper, lower = [], []
    for subtitle in subtitles:
        lines = subtitle.lines
        chinese = [_is_chinese(line) for line in lines]
        # A line of the Chinese may be a bare name or number, and so look like the English.
        cut = chinese.count(chinese_first) if len(set(chinese)) == 2 else (len(lines) + 1) // 2
        upper.append(subtitle._replace(lines=lines[:cut]))
        lower.append(subtitle._replace(lines=lines[cut:]))
    return [upper, lower]


def _is_chinese(line: str) -> bool:
    return bool(_HAN.search(line))


def _without_repeats(track: list[_Subtitle]) -> Iterator[_Subtitle]:
    """Rolling captions show each line twice, and meeting transcripts name each cue's speaker."""
    shown = _Subtitle([""], 0, 0)
    speaker = ""
    for subtitle in track:
        if not subtitle.lines:
            continue
        rolls = subtitle.lines[0] == shown.lines[-1] and subtitle.appears - shown.vanishes < 0.05
        lines, shown = subtitle.lines[rolls:], subtitle
        if lines and (name := _NAME.match(lines[0])):
            if name[0] == speaker:
                lines[0] = lines[0][name.end() :].strip(BLANKS) or lines[0]
            speaker = name[0]
        if lines:
            yield subtitle._replace(lines=lines)


def _passages(track: list[_Subtitle]) -> Iterator[list[_Subtitle]]:
    """Runs of speech, a line at a time, that end at a pause or a change of speaker."""
    passage: list[_Subtitle] = []
    for subtitle in track:
        for line in subtitle.lines:
            dash = _NEW_SPEAKER.match(line)
            if passage:
                pause = subtitle.appears - passage[-1].vanishes
                ended = is_terminated(passage[-1].lines[0])
                if dash or pause > _LONG_PAUSE or (ended and (pause > _PAUSE or _NAME.match(line))):
                    yield passage
                    passage = []
            if spoken := line[dash.end() if dash else 0 :].strip(BLANKS):
                passage.append(subtitle._replace(lines=[spoken]))
    if passage:
        yield passage
