"""What reading a file adds to extracting from its text."""

import html
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from importlib.util import find_spec
from pathlib import Path

from kse_edge.runtime.documents import load_document
from speed.bench import Bench
from speed.report import Row, Section
from speed.timing import interleave

_PARAGRAPHS, _PARAGRAPH_CHARS = 60, 150


def file_reading(bench: Bench) -> Section:
    section = Section("Reading files")
    section.rows = [_row(bench, path) for path in bench.files or _samples(bench, section.notes)]
    section.notes.append(
        "Reading is bytes to text and blocks, in a warm process. Extracting is all that follows."
    )
    return section


def _row(bench: Bench, path: Path) -> Row:
    document = load_document(path)
    calls = {
        "reading": lambda _: load_document(path),
        "extracting": lambda _: bench.cpu.extract(document),
    }
    reading, extracting = (each.typical(0) for each in interleave(calls, 1, 1).values())
    return {
        "file": path.name,
        "characters": len(document.text),
        "reading_ms": 1000 * reading,
        "extracting_ms": 1000 * extracting,
        "percent_reading": 100 * reading / (reading + extracting),
    }


def _samples(bench: Bench, notes: list[str]) -> Iterator[Path]:
    """One text, in each format."""
    paragraphs = [bench.corpus.text_of(_PARAGRAPH_CHARS, 3 * n) for n in range(_PARAGRAPHS)]
    plain = "\n\n".join(paragraphs)
    body = "".join(f"<p>{html.escape(each)}</p>" for each in paragraphs)
    mail = EmailMessage()
    mail.set_content(plain)
    contents = {
        "utf-8.txt": plain.encode(),
        "gb18030.txt": plain.encode("gb18030"),
        "notes.md": plain.encode(),
        "page.html": f"<html><body><article>{body}</article></body></html>".encode(),
        "mail.eml": mail.as_bytes(),
    }
    for name, content in contents.items():
        (bench.scratch / name).write_bytes(content)
        yield bench.scratch / name
    for name, (write, packages) in _WRITERS.items():
        if all(map(find_spec, packages)):
            write(paragraphs, bench.scratch / name)
            yield bench.scratch / name
        else:
            notes.append(f"Skipped {name}: it needs {' and '.join(packages)}.")


def _write_docx(paragraphs: list[str], path: Path) -> None:
    import docx

    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(str(path))


def _write_pdf(paragraphs: list[str], path: Path) -> None:
    from reportlab.lib.styles import ParagraphStyle
    from reportlab.pdfbase import cidfonts, pdfmetrics
    from reportlab.platypus import Paragraph, SimpleDocTemplate

    pdfmetrics.registerFont(font := cidfonts.UnicodeCIDFont("STSong-Light"))
    style = ParagraphStyle("body", fontName=font.fontName, wordWrap="CJK", spaceAfter=8)
    SimpleDocTemplate(str(path)).build([Paragraph(html.escape(each), style) for each in paragraphs])


_WRITERS: dict[str, tuple[Callable[[list[str], Path], None], list[str]]] = {
    "report.docx": (_write_docx, ["docx"]),
    "report.pdf": (_write_pdf, ["reportlab", "pypdfium2"]),
}
