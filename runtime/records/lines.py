"""Stream a text file's lines, in bounded memory."""

import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from kse_edge.runtime.documents.decoding import sample_encoding

MAX_LINE_CHARS = 16_000_000  # the longest text that can be extracted, with JSON's \u escapes
_SAMPLE_BYTES, _OPENING_BYTES = 1 << 18, 1 << 12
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


class Text(NamedTuple):
    """An open file. `opening` is how it starts, and is still to be read from `stream`."""

    stream: IO[str]
    encoding: str
    opening: str

    def fault(self, piece: str) -> str | None:
        if _UNDECODED in piece:
            return f"it is not {self.encoding} text; repair it, or name another --encoding"
        if "\0" in piece:
            return "it holds a NUL byte; if it is UTF-16, name its --encoding"
        return None

    def lines(self) -> Iterator[Line]:
        for number in count(1):
            text = self.stream.readline(MAX_LINE_CHARS)
            if not text:
                return
            if _is_cut(text):
                while _is_cut(self.stream.readline(MAX_LINE_CHARS)):
                    pass
                yield Line(number, "", f"it has {MAX_LINE_CHARS:,} characters or more")
            elif fault := self.fault(text):
                yield Line(number, "", fault)
            else:
                # Files that were joined end to end have a byte-order mark at each seam.
                yield Line(number, text.removeprefix("\ufeff"))


def read_lines(path: Path, encoding: str | None = None) -> Iterator[Line]:
    with open_text(path, encoding) as text:
        yield from text.lines()


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[Text]:
    """The file may be compressed as .gz or .xz, or be a pipe that is still being written."""
    try:
        # FileIO has no buffer of its own, which would wait for a pipe to fill it.
        with _OPENERS.get(path.suffix.lower(), io.FileIO)(path, "rb") as raw:
            buffered = io.BufferedReader(raw, _SAMPLE_BYTES)
            sample = buffered.peek()
            try:
                encoding = encoding or _encoding(_whole(sample, path.is_file()))
                stream = io.TextIOWrapper(buffered, encoding, "kse-edge-mark", "")
            except (LookupError, ValueError) as error:
                raise ValueError(f"{path}: {error}") from error
            opening = sample[:_OPENING_BYTES].decode(encoding, "ignore")
            yield Text(stream, encoding, opening.lstrip("\ufeff \t\r\n"))
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"{path} is damaged or cut short: {error}") from error
    except UnicodeError as error:  # UTF-16 that lacks its byte-order mark
        raise ValueError(f"{path}: {error}") from error


def _encoding(sample: bytes) -> str:
    """One damaged byte can rule out the right encoding, so then the intact lines decide."""
    try:
        return sample_encoding(sample)
    except ValueError:
        lines = sample.splitlines(keepends=True)
        for codec in ("utf-8", "gb18030"):
            intact = [line for line in lines if "\ufffd" not in line.decode(codec, "replace")]
            if 2 * len(intact) >= len(lines) and b"\0" not in sample:
                return sample_encoding(b"".join(intact))
        raise


def _whole(sample: bytes, is_file: bool) -> bytes:
    may_be_cut = len(sample) >= (_SAMPLE_BYTES if is_file else _OPENING_BYTES)
    whole = may_be_cut and _WHOLE_CHARACTERS.match(sample)
    return whole[0] if whole else sample


def _is_cut(text: str) -> bool:
    return len(text) == MAX_LINE_CHARS and text[-1] not in "\r\n"
