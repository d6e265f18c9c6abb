"""Read the body of a saved mail."""

import io
from collections.abc import Iterable, Iterator
from email import message_from_binary_file
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.policy import Policy, compat32
from itertools import chain, count, islice
from typing import cast

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.decoding import decode_text, unify_line_ends
from kse_edge.runtime.documents.html_reader import read_markup
from kse_edge.runtime.documents.mail_replies import Line, mark_context
from kse_edge.runtime.documents.prose import Prose
from kse_edge.runtime.splitting import Document

MAX_BYTES = 48 * 2**20
MAX_LINES = 1_000_000
MAX_PARTS = 1000
MAX_DEPTH = 20
MAX_BODY_BYTES = 16 * 2**20
MAX_BODY_LINES = 100_000
_LONGEST_HEADER = 1000  # the parser of a header's parameters is quadratic
_USED_HEADERS = {"subject", "content-type", "content-transfer-encoding", "content-disposition"}
_FORWARD = re.compile(r"\s*(?:fwd?|转发|轉寄|轉發) ?[:：]", re.IGNORECASE)
# Mail programs label these as the subset, and then use the whole of the Windows code page.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "iso-8859-1": "cp1252"}
_NO_CHARSET = re.compile("ascii|punycode|idna|escape")  # the default, and Python's own codecs
_BLANK_LINE = re.compile(rb"\n[ \t]*+\r?\n")
_QUOTE_MARKS = re.compile(r"(?: ?>)++ ?")
_SOFT_BREAK = re.compile(r"^(?!-- $|>)(.* )\n(?!>|$)", re.MULTILINE)


def mail_prose(data: bytes, encoding: str | None) -> Document:
    """The new text as prose, with quoted replies and signatures as asides."""
    if len(data) > MAX_BYTES or max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise _too_much(f"more than {MAX_BYTES // 2**20} MiB or {MAX_LINES:,} lines")
    if b"\0" in data[:8]:  # saved again as UTF-16
        data, encoding = decode_text(data, encoding).encode(), "utf-8"
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    message = _parse(_BLANK_LINE.sub(b"\n\n", data, count=1))  # an editor may leave spaces on it
    if "pkcs7-mime" in message.get_content_type() or message.get_content_subtype() == "encrypted":
        raise ValueError("the mail is encrypted or sealed; open it, and save its text")
    is_forward = _is_forward(message)
    return Prose(mark_context(_shown_lines(message, is_forward, encoding), is_forward)).document()


def _parse(data: bytes) -> Message:
    parts = count(1)

    class BoundedPart(Message):
        depth = 0

        def __init__(self, policy: Policy = compat32) -> None:
            super().__init__(policy)
            if next(parts) > MAX_PARTS:
                raise _too_much(f"more than {MAX_PARTS:,} parts")

        def attach(self, payload: Message | str) -> None:
            if isinstance(payload, BoundedPart):
                payload.depth = self.depth + 1
            if self.depth >= MAX_DEPTH:
                raise _too_much(f"parts nested more than {MAX_DEPTH} deep")
            super().attach(payload)

        def set_raw(self, name: str, value: str) -> None:
            if name.lower() in _USED_HEADERS and name not in self:
                super().set_raw(name, value[:_LONGEST_HEADER].strip())

    return message_from_binary_file(io.BytesIO(data), BoundedPart)


def _shown_lines(part: Message, is_forward: bool, encoding: str | None) -> list[Line]:
    """The text that a mail program shows. Of alternatives, the last is the richest."""
    is_forwarded = is_forward and part.get_content_type() == "message/rfc822"
    if part.get_content_disposition() == "attachment" and not is_forwarded:
        return []
    if part.get_content_type() in ("text/plain", "text/html"):
        return _bounded(_lines(part, encoding))
    if not part.is_multipart():
        if part.get_content_maintype() == "multipart":
            raise ValueError("the mail is damaged: its parts cannot be found; save it again")
        return []
    inner_parts = cast(list[Message], part.get_payload())
    subtype = part.get_content_subtype()
    ordered = reversed(inner_parts) if subtype == "alternative" else inner_parts
    shown = (_shown_lines(inner, is_forward, encoding) for inner in ordered)
    if subtype in ("alternative", "related"):
        return next((lines for lines in shown if any(line.text.strip() for line in lines)), [])
    return _bounded(chain.from_iterable(shown))


def _bounded(lines: Iterable[Line]) -> list[Line]:
    if len(kept := list(islice(lines, MAX_BODY_LINES + 1))) > MAX_BODY_LINES:
        raise _too_much(f"more than {MAX_BODY_LINES:,} lines of text")
    return kept


def _lines(part: Message, encoding: str | None) -> Iterator[Line]:
    text = unify_line_ends(_text(part, encoding))
    if part.get_content_subtype() == "html":
        for passage in read_markup([text]).content():
            paragraph, kind, level = passage.paragraph
            for line in (*paragraph.split("\n"), ""):
                yield Line(line, passage.is_quoted, kind, level)
        return
    if str(part.get_param("format", "")).lower() == "flowed":
        added_spaces = int(str(part.get_param("delsp", "")).lower() == "yes")
        text = _SOFT_BREAK.sub(lambda line: line[1][: len(line[1]) - added_spaces], text)
    for line in (*text.split("\n", MAX_BODY_LINES), ""):
        marks = _QUOTE_MARKS.match(line)
        yield Line(line[marks.end() :], True) if marks else Line(line)


def _text(part: Message, encoding: str | None) -> str:
    data = cast(bytes, part.get_payload(decode=True))
    if len(data) > MAX_BODY_BYTES:
        raise _too_much(f"more than {MAX_BODY_BYTES // 2**20} MiB of text")
    charset = part.get_content_charset("us-ascii")
    # A label outlives a re-save, which only an unencoded part can have been through.
    transfer = str(part["content-transfer-encoding"]).strip().lower()
    is_encoded = transfer in ("base64", "quoted-printable")
    if not encoding and not _NO_CHARSET.search(charset) and (is_encoded or data.isascii()):
        try:
            return decode_text(data, _SUPERSETS.get(charset, charset))
        except ValueError:
            pass  # a wrong or unknown label
    return decode_text(data, encoding)


def _is_forward(message: Message) -> bool:
    try:
        start, charset = (decode_header(message.get("subject", "")) or [("", None)])[0]
        if isinstance(start, bytes):
            is_named = charset not in (None, "unknown-8bit")
            start = start.decode(str(charset) if is_named else "utf-8", "replace")
    except (LookupError, ValueError, MessageError):
        return False
    return bool(_FORWARD.match(start))


def _too_much(what: str) -> ValueError:
    return ValueError(f"the mail has {what}; save the text that you need as .txt")
