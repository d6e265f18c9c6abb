"""Tell a mail's new text from its quoted replies, signatures and legal notices."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from kse_edge.runtime.compat import re
from kse_edge.runtime.documents.prose import Paragraph
from kse_edge.runtime.splitting.blocks import Kind
from kse_edge.runtime.splitting.spans import BLANKS, columns, is_terminated

_ATTRIBUTION = re.compile(
    r"(?:On .{5,200}wrote|.{0,200}[写寫]道|.{0,200}@\S+> (?:wrote|writes|a écrit)) ?[:：]",
    re.IGNORECASE,
)
_CLOCK_OR_ADDRESS = re.compile(r"\d:\d\d|@")  # which "In 1925 she wrote:" lacks
_FORWARDED = re.compile(
    r"[-= ]*(?:(?:begin )?forwarded message|[转轉][发發寄]的?[邮郵]件(?:信息)?)[-=:： ]*",
    re.IGNORECASE,
)
_ORIGINAL = re.compile(
    r"[-= ]*(?:original message|原始?[邮郵]件|回复的原邮件)[-= ]*", re.IGNORECASE
)
_SENDER = re.compile(r"\|? ?\*?(?:From|[发發寄]件[人者]) ?[:：|]")
_HEADER = re.compile(
    r"\|? ?\*?(?:From|Sent|Date|To|Cc|Reply-To|Subject|Importance"
    r"|[发發寄收]件[人者]|[发發寄][送件](?:[时時][间間]|日期)"
    r"|日期|抄送人?|副本|主[ \u3000]?[题題旨]) ?[:：|]"
)
_MAIL_ONLY = re.compile(r"@|Sent|Subject|件[人者]")  # which a journey's "From:" and "To:" lack
_SIGN_OFF = re.compile(
    r"(?:(?:(?:best|kind|warm|with) )?(?:regards|wishes)|(?:many )?thanks|thank you|cheers|best"
    r"|sincerely|yours \w+|此致|敬[礼禮]|祝好|[顺順][颂頌祝]\w{2}|[谢謝]{2})[,.!，。！]?",
    re.IGNORECASE,
)
_NOTICE = re.compile(
    r"(?:sent from (?:my|mail|outlook)|get outlook for|[发發]自我的|[从從]我的.{2,12}[发發傳]送"
    r"|you (?:received|are receiving) this|to unsubscribe"
    r"|confidentiality notice|(?:disclaimer: )?(?:the information .{0,20})?"
    r"this (?:e-?mail|message|communication)"
    r".{0,160}(?:confidential|privileged|intended (?:solely|only))"
    r"|(?:(?:免[责責]|保密)?[声聲]明[:：])?[本此](?:[电電]子)?[邮郵]件.{0,60}(?:保密|[机機]密))",
    re.IGNORECASE,
)
_SHORT_SENTENCE = re.compile(r"^P\.S| [a-z]+ \w+\.$| [a-z]+\.$")  # unlike "Acme Inc."
_CONTACT = re.compile(r"[:：@]|\d{6}")
_RULE = re.compile(r"\s*+[-_=*]{4,}+\s*+")
_WIDEST_SIGNATURE_LINE = 80


class Line(NamedTuple):
    text: str
    is_quoted: bool = False
    kind: Kind = "paragraph"
    level: int = 0


def mark_context(lines: Sequence[Line], is_forward: bool) -> Iterator[Paragraph]:
    """Paragraphs, still wrapped. A forwarded mail is what its sender means to be read."""
    marked = _mark_signatures(list(_mark_replies(_tidied(lines), is_forward)))
    for (has_text, kind, level), group in groupby(
        marked, key=lambda line: (bool(line.text), line.kind, line.level)
    ):
        if has_text:
            yield Paragraph("\n".join(line.text for line in group), kind, level)


def _tidied(lines: Sequence[Line]) -> list[Line]:
    """Trimmed, with rules made blank, and each "On Monday, … wrote:" on one line."""
    tidy: list[Line] = []
    for index, line in enumerate(lines):
        text = "" if _is_rule(lines, index) else line.text.strip(BLANKS)
        last = tidy[-1].text if tidy else ""
        if (
            last.startswith("On ")
            and len(last) < 100
            and not is_terminated(last)
            and text.endswith("wrote:")
        ):
            text = f"{tidy.pop().text} {text}"
        tidy.append(line._replace(text=text))
    return tidy


def _is_rule(lines: Sequence[Line], index: int) -> bool:
    """Two dashes open a signature, unless they lack its space and a sentence follows."""
    if lines[index].text != "--":
        return bool(_RULE.fullmatch(lines[index].text))
    below = " ".join(line.text for line in lines[index + 1 : index + 3]).strip()
    return _is_sentence(below)


def _mark_replies(lines: Sequence[Line], expects_forward: bool) -> Iterator[Line]:
    """Marks earlier mails as asides, and leaves out their headers."""
    filled = [index for index, line in enumerate(lines) if line.text]
    following = {index: lines[later] for index, later in pairwise(filled)}
    in_history = in_headers = False
    forward_is_quoted = False  # some programs set a forwarded mail as a quote
    for index, line in enumerate(lines):
        text, after = line.text[:300], following.get(index, Line(""))
        continues_addresses = "@" in text and lines[index - 1].text.endswith((",", ";", "<"))
        if in_headers and (not text or _HEADER.match(text) or continues_addresses):
            continue
        opens_forward = bool(_FORWARDED.fullmatch(text))
        opens_reply = _ORIGINAL.fullmatch(text) or (
            _SENDER.match(text)
            and _HEADER.match(after.text)
            and any(_MAIL_ONLY.search(each.text[:300]) for each in lines[index : index + 8])
        )
        if in_headers := bool(opens_forward or opens_reply):
            if expects_forward or (opens_forward and not line.is_quoted):
                expects_forward, forward_is_quoted = False, after.is_quoted
            elif line.is_quoted == forward_is_quoted:
                in_history = True
            yield Line("")
        elif _ATTRIBUTION.fullmatch(text) and (after.is_quoted or _CLOCK_OR_ADDRESS.search(text)):
            # Where the old mail is not marked as a quote, it runs to the end.
            in_history |= line.is_quoted == after.is_quoted == forward_is_quoted
            yield _aside(line)
        else:
            yield _aside(line) if in_history or line.is_quoted > forward_is_quoted else line


def _mark_signatures(lines: Sequence[Line]) -> Iterator[Line]:
    after_dashes = after_sign_off = in_notice = has_prose = has_begun = False
    for index, line in enumerate(lines):
        text = line.text
        if line.kind == "aside":
            after_dashes = False
        elif text:
            opening = " ".join(each.text[:200] for each in lines[index : index + 3])
            in_notice = in_notice or (has_begun and bool(_NOTICE.match(opening)))
            has_begun = has_begun or text[-1] not in ",，:："  # as a greeting ends
            after_dashes = after_dashes or (has_prose and text == "--")
            is_short = columns(text) < _WIDEST_SIGNATURE_LINE and not _is_sentence(text)
            signs_off = has_prose and bool(_SIGN_OFF.fullmatch(text))
            after_sign_off = signs_off or (
                after_sign_off and is_short and not _is_wrapped(lines, index)
            )
            has_prose = has_prose or is_terminated(text) or columns(text) > 40
        else:
            in_notice = False
        yield _aside(line) if after_dashes or after_sign_off or in_notice else line


def _is_sentence(text: str) -> bool:
    if not is_terminated(text):
        return "，" in text and columns(text) > 24 and not _CONTACT.search(text)
    return columns(text) > 40 or text[-1] != "." or bool(_SHORT_SENTENCE.search(text))


def _is_wrapped(lines: Sequence[Line], index: int) -> bool:
    following = lines[index + 1].text if index + 1 < len(lines) else ""
    return columns(lines[index].text) > 56 and following[:1].islower()


def _aside(line: Line) -> Line:
    return line._replace(kind="aside", level=0)
