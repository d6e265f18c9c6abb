"""Stream a text file's lines, in bounded memory."""

import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from kse_edge.runtime.documents.decoding import sample_encoding

MAX_LINE_CHARS = 16_000_000  # the longest text that can be extracted, with JSON's \u escapes
_SAMPLE_BYTES = 1 << 18
# In every encoding, a character ends after an even number of bytes whose last is below "0".
_WHOLE_CHARACTERS = re.compile(rb"(?:..)*.[\0-/]", re.DOTALL)
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}

# No decoder yields a lone surrogate, so one can mark the bytes that did not decode.
_UNDECODED = "\udfff"
codecs.register_error("kse-edge-mark", lambda error: (_UNDECODED, getattr(error, "end", 0)))


class Line(NamedTuple):
    """`text` keeps its line ending. With an `error`, it is empty."""

    number: int
    text: str
    error: str | None = None

    @property
    def blank(self) -> bool:
        return not (self.error or self.text.strip())


def read_lines(path: Path, encoding: str | None = None) -> Iterator[Line]:
    """The lines of a file, which may be compressed as .gz or .xz."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as raw:
            buffered = io.BufferedReader(raw, _SAMPLE_BYTES)
            encoding = encoding or sample_encoding(_sample(buffered))
            yield from _lines(io.TextIOWrapper(buffered, encoding, "kse-edge-mark", ""), encoding)
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from error
    except (LookupError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error


def _sample(stream: io.BufferedReader) -> bytes:
    sample = stream.peek()
    whole = len(sample) == _SAMPLE_BYTES and _WHOLE_CHARACTERS.match(sample)
    return whole[0] if whole else sample


def _lines(stream: IO[str], encoding: str) -> Iterator[Line]:
    for number in count(1):
        text = stream.readline(MAX_LINE_CHARS)
        if not text:
            return
        if _is_cut(text):
            while _is_cut(stream.readline(MAX_LINE_CHARS)):
                pass
            yield Line(number, "", f"it has {MAX_LINE_CHARS:,} characters or more")
        elif _UNDECODED in text:
            yield Line(number, "", f"it is not {encoding} text; name its encoding with --encoding")
        elif "\0" in text:
            yield Line(number, "", "it holds a NUL byte; if it is UTF-16, name its --encoding")
        else:
            # Files that were joined end to end have a byte-order mark at each seam.
            yield Line(number, text.removeprefix("\ufeff"))


def _is_cut(text: str) -> bool:
    return len(text) == MAX_LINE_CHARS and text[-1] not in "\r\n"
