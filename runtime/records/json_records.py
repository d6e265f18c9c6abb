"""Stream the objects of JSONL, or of a JSON array."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain, count
from typing import Any

from kse_edge.runtime.records.lines import MAX_LINE_CHARS, Line, Text
from kse_edge.runtime.records.record import Record

MAX_NESTING = 100
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
_PIECE_CHARS = 1 << 16
_BLANKS = re.compile(r"[ \t\r\n\ufeff]*")


def _number(digits: str) -> float | str:
    return number if math.isfinite(number := float(digits)) else digits


# Python reads NaN and infinity, but they would not be JSON when written back.
_DECODER = json.JSONDecoder(strict=False, parse_float=_number, parse_constant=lambda _: None)


def line_record(line: Line) -> Record:
    if line.error:
        return Record(line.number, error=line.error)
    try:
        return _record(line.number, _DECODER.decode(line.text.strip()))
    except RecursionError:
        return Record(line.number, error=_TOO_DEEP)
    except ValueError as error:
        # The decoder's own message would name a line too, always the first.
        cause = re.sub(r"line \d+ | \(char \d+\)", "", str(error))
        return Record(line.number, error=f"it is not one line of valid JSON ({cause})")


def array_records(text: Text) -> Iterator[Record]:
    """An array's objects or strings, or objects that follow each other on several lines each."""
    values = _Values(text)
    in_array = False
    for number in count(1):
        try:
            in_array = values.reach_next(in_array)
            if not values.peek():
                return
            value, source = values.take()
        except ValueError as error:
            yield Record(number, error=f"{error}, so nothing from here on can be read")
            return
        if fault := text.fault(source):
            yield Record(number, error=fault)
        else:
            yield _record(number, {"text": value} if isinstance(value, str) else value)


class _Values:
    """Holds little more than one value at a time, wherever the lines end."""

    def __init__(self, text: Text) -> None:
        self._stream = text.stream
        self._buffer, self._position = "", 0

    def reach_next(self, in_array: bool) -> bool:
        """Pass the commas and brackets before a value. Returns whether it is in an array."""
        while True:
            sign = self.peek()
            if not sign and in_array:
                raise ValueError("the file is cut short")
            if not sign or sign not in (",]" if in_array else "["):
                return in_array
            in_array = sign != "]"
            self._position += 1

    def peek(self) -> str:
        while True:
            blanks = _BLANKS.match(self._buffer, self._position)
            assert blanks  # it matches the empty string
            self._position = blanks.end()
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def take(self) -> tuple[Any, str]:
        """The next value, and its source."""
        while True:
            start = self._position
            try:
                value, self._position = _DECODER.raw_decode(self._buffer, start)
            except RecursionError:
                raise ValueError(_TOO_DEEP) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(error.doc) - 16
                if cut and len(self._buffer) - start >= MAX_LINE_CHARS:
                    raise ValueError(f"it has {MAX_LINE_CHARS:,} characters or more") from None
                if not (cut and self._read_more()):
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise ValueError(f"it is not valid JSON ({cause})") from None
            else:
                return value, self._buffer[start : self._position]

    def _read_more(self) -> bool:
        # Doubling keeps the repeated attempts at one long value linear.
        rest = self._buffer[self._position :]
        more = self._stream.read(max(_PIECE_CHARS, min(len(rest), MAX_LINE_CHARS - len(rest))))
        self._buffer, self._position = rest + more, 0
        return bool(more)


def _record(number: int, value: object) -> Record:
    if not isinstance(value, dict):
        return Record(number, error="it is not a JSON object")
    return (
        Record(number, error=_TOO_DEEP) if _nesting(value) > MAX_NESTING else Record(number, value)
    )


def _nesting(value: dict[str, Any]) -> int:
    depth = 0
    level: list[Any] = [value]
    while level:
        depth += 1
        children = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for each in chain.from_iterable(children) if isinstance(each, dict | list)]
    return depth
