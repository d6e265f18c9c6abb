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
# Those that quote the names of columns come first, since a name could match any other pattern.
_CAUSES = {
    r"(?:among|any of|first row is) (?P<quoted>\[.*)": Words(
        "Which column holds the text? Give its name, and try again. The columns: {names}",
        "正文在哪一列？请填写列名，然后重试。表里的列有：{names}",
    ),
    "two columns named (?P<quoted>.*)": Words(
        "Two columns are named “{names}”. Rename one.", "有两列都叫“{names}”，请给其中一列改名。"
    ),
    "^(?:it has no|its) (?P<quoted>'.*')": Words(
        "This row has no text under “{names}”.", "这一行的“{names}”里没有文字。"
    ),
    "^no record can be read|no records": Words(
        "This table has no rows that can be read.", "这个表格里没有能读取的数据行。"
    ),
    r"cell\(s\), not|quoted cell|valid JSON|JSON object": Words(
        "This row is not in the right format. Check its commas and quotation marks.",
        "这一行的格式不对，请检查其中的逗号和引号。",
    ),
    "time code": Words(
        "The time codes of these subtitles cannot be read. Correct them, or save them as .txt.",
        "无法识别字幕的时间码。请修正，或另存为 .txt。",
    ),
    "needs the (?P<quoted>'.*') extra": Words(
        "To read this kind of file, install kse-edge with its “{names}” extra.",
        "要读取这种文件，请先安装 kse-edge 的“{names}”组件。",
    ),
    "Permission denied": Words(
        "There is no permission to open this file, or another program is using it.",
        "没有权限打开这个文件，或者它正被其他程序占用。",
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
    "--encoding": Words(
        "Some characters cannot be read. Save the file again as UTF-8.",
        "有些字符无法识别。请把文件另存为 UTF-8 编码。",
    ),
    "(?i)split (?:it|them)|(?:more|larger) than|characters or more": Words(
        "This document is too long to read at once. Split it into parts.",
        "文档太长，无法一次读完。请分成几份再试。",
    ),
    "unpack it": Words("This is a compressed file. Unpack it first.", "这是压缩包，请先解压。"),
    r"(?:as|to|named) \.[a-z]": Words(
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
        if match := re.search(pattern, reason):
            quoted = re.findall(r"(['\"])(.*?)\1", match.groupdict().get("quoted", ""))
            names = " / ".join(name for _, name in quoted if name)
            suffixes = " / ".join(re.findall(r" (\.[a-z]+)", reason))
            return Words(*(each.format(names=names, suffixes=suffixes) for each in words))
    return Words(f"This document cannot be read: {reason}", f"无法读取这份文档。原因：{reason}")
