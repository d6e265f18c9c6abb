"""Name the formats that are recognised and not read, and say what to do instead."""

import re

_AS_DOCX = "save it as .docx"
_UNPACK = "unpack it first"
TABLE = (
    "an Excel workbook, which is a table and not a document; "
    "read it as records, by giving the command a file named .xlsx"
)
_BY_FIRST_BYTES = [
    (
        rb"\xd0\xcf\x11\xe0",
        "an old or password-protected Office file, or an Outlook .msg; "
        "save it as .docx, .pptx, .xlsx or .eml, without a password",
    ),
    (rb"\{\\rtf", f"an RTF file; {_AS_DOCX}"),
    (rb"<\?xml[^>]*>\s*<\?mso-application", f"an Office XML file; {_AS_DOCX} or .xlsx"),
    (rb"%!PS-", "a PostScript file; save it as .pdf"),
    (rb"AT&TFORM", "a DjVu book; save it as .pdf"),
    (rb"CAJ\0|KDH 2|HN\0\0", "a CAJ paper; print it to .pdf"),
    (rb".{60}BOOKMOBI", "a Kindle book; convert it to .epub"),
    (rb"\x1f\x8b\x08", f"a gzip file; {_UNPACK}"),
    (rb"\xfd7zXZ\0", f"an xz file; {_UNPACK}"),
    (rb"BZh\d1AY&SY", f"a bzip2 file; {_UNPACK}"),
    (rb"\x28\xb5\x2f\xfd", f"a Zstandard file; {_UNPACK}"),
    (rb"7z\xbc\xaf", f"a 7-Zip archive; {_UNPACK}"),
    (rb"Rar!\x1a", f"a RAR archive; {_UNPACK}"),
    (rb".{257}ustar[\0 ][0 ][0\0]", f"a tar archive; {_UNPACK}"),
    (rb"PAR1\x15", "a Parquet table; save it as .jsonl or .csv"),
    (rb"SQLite format 3\0", "an SQLite database; save its rows as .jsonl or .csv"),
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{1,8}[\0-\x08]|II\*\0|MM\0\*|RIFF.{4}WEBP|\0.{3}ftyp(?:hei|avi)",
        "an image; run OCR on it first",
    ),
    (
        rb"ID3[\2-\4]|OggS\0|fLaC[\0\x80]|RIFF.{4}(?:WAVE|AVI )|\0.{3}ftyp|\x1a\x45\xdf\xa3",
        "an audio or video file; transcribe it first, as .srt or .txt",
    ),
]
_BY_SUFFIX = {
    ".mbox": "a mailbox; save its mails as .eml files",
    **dict.fromkeys((".mht", ".mhtml"), "a web archive; save the page as .html"),
    **dict.fromkeys((".ass", ".ssa"), "SubStation Alpha subtitles; save them as .srt"),
    **dict.fromkeys((".ttml", ".dfxp"), "TTML subtitles; save them as .srt"),
    ".ipynb": "a Jupyter notebook; export it as .md",
    ".fb2": "a FictionBook; convert it to .epub",
    ".svg": "an SVG image; save its text as .txt",
}
# By a part that only this kind of ZIP package has.
BY_PART = {
    "META-INF/manifest.xml": "an OpenDocument file; save it as .docx, .pptx or .xlsx",
    "Index/Document.iwa": "a Pages, Keynote or Numbers file; export it as .docx, .pptx or .xlsx",
    "OFD.xml": "an OFD file; save it as .pdf",
    "visio/document.xml": "a Visio drawing; save it as .pdf",
    **dict.fromkeys(
        ("FixedDocSeq.fdseq", "FixedDocumentSequence.fdseq"), "an XPS file; save it as .pdf"
    ),
}
OTHER_ZIP = "a ZIP archive, but not a Word, PowerPoint or EPUB file; unpack it first"


def refuse_if_unread(data: bytes, suffix: str) -> None:
    start = data[:300]
    for pattern, advice in _BY_FIRST_BYTES:
        if re.match(pattern, start, re.DOTALL):
            raise ValueError(advice)
    if suffix in _BY_SUFFIX:
        raise ValueError(_BY_SUFFIX[suffix])
