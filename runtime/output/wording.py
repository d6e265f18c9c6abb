"""What the page and the report say to a reader, in English and in Chinese."""

import re
from typing import Literal, NamedTuple

from kse_edge.runtime.splitting.units import HAN

Language = Literal["en", "zh"]


class Words(NamedTuple):
    en: str
    zh: str


_HAN = re.compile(f"[{HAN}]")
_LATIN_WORD = re.compile("[A-Za-z]+")
_SAMPLE_CHARS = 20_000
# The library's messages are written for a terminal. The first pattern that matches one rewords it.
_CAUSES = {
    "--text-field|no header row": Words(
        "It is not clear which column holds the text. Give that column's name, and try again.",
        "不确定正文在哪一列。请填写正文所在的列名，然后重试。",
    ),
    "run OCR": Words(
        "This is a scan or a picture, or its text cannot be copied. "
        "Run text recognition (OCR) on it first.",
        "这是扫描件或图片，或者其中的文字无法复制。请先做文字识别（OCR）。",
    ),
    "old or password-protected": Words(
        "This is an old or password-protected Office file. "
        "Save it as .docx, .pptx, .xlsx or .eml, without a password.",
        "这是旧版或加了密码的 Office 文件。请另存为不带密码的 .docx、.pptx、.xlsx 或 .eml。",
    ),
    "encrypted|DRM": Words(
        "This file is encrypted. Save a copy without the protection.",
        "文件已加密。请另存一份未加密的副本。",
    ),
    "binary data": Words(
        "This file holds no text that can be read. Save it as Word, PDF or UTF-8 text.",
        "这个文件里没有可读的文字。请另存为 Word、PDF 或 UTF-8 文本。",
    ),
    "damaged|cut short|not a readable": Words(
        "This file is damaged or incomplete. Open it, and save it again.",
        "文件已损坏或不完整。请打开后重新保存。",
    ),
    "(?i)split (?:it|them)|(?:more|larger) than": Words(
        "This document is too long to read at once. Split it into parts.",
        "文档太长，无法一次读完。请分成几份再试。",
    ),
    "unpack it": Words("This is a compressed file. Unpack it first.", "这是压缩包，请先解压。"),
    r"(?:as|to) \.[a-z]": Words(
        "This kind of file cannot be read. Convert it to {suffixes}.",
        "不支持这种文件。请转换成 {suffixes} 后再试。",
    ),
    "tokenizer cannot read": Words(
        "The model cannot read this language.", "模型读不懂这种语言的文字。"
    ),
}


def language_of(text: str) -> Language:
    sample = text[:_SAMPLE_CHARS]
    return "zh" if len(_HAN.findall(sample)) > len(_LATIN_WORD.findall(sample)) / 2 else "en"


def explain(reason: str) -> Words:
    """Why a document could not be read."""
    for pattern, words in _CAUSES.items():
        if re.search(pattern, reason):
            suffixes = " / ".join(re.findall(r" (\.[a-z]+)", reason))
            return Words(*(each.format(suffixes=suffixes) for each in words))
    return Words(f"This document cannot be read: {reason}", f"无法读取这份文档。原因：{reason}")
