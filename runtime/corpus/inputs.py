"""Turn the paths a user names into the list of files to read."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kse_edge.runtime.corpus.journal import journal_name
from kse_edge.runtime.documents import DOCUMENT_SUFFIXES
from kse_edge.runtime.output.console import as_typed, report
from kse_edge.runtime.output.escaping import as_line

STDIN = "-"
RECORD_SUFFIXES = frozenset({".jsonl", ".ndjson", ".csv", ".tsv"})
# Most such files in a folder of documents are settings or figures, with no text to read.
DATA_SUFFIXES = frozenset({".json", ".xlsx"})
_COMPRESSED_SUFFIXES = {".gz", ".xz"}
_READABLE_SUFFIXES = DOCUMENT_SUFFIXES | RECORD_SUFFIXES


@dataclass(frozen=True)
class Inputs:
    """The files, in order, and how to read them."""

    files: list[str]
    name: str = ""  # what the user called them
    from_folder: bool = False
    text_field: str | None = None
    query_field: str | None = None
    encoding: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.text_field, self.query_field) if name is not None]

    def holds_records(self, file: str) -> bool:
        suffix = _suffix(file)
        if suffix in RECORD_SUFFIXES or suffix in DATA_SUFFIXES:
            return True
        return bool(self.columns) and suffix not in DOCUMENT_SUFFIXES

    @property
    def any_records(self) -> bool:
        return any(map(self.holds_records, self.files))

    @property
    def any_live(self) -> bool:
        """Whether records come through a pipe, whose writer may pause."""
        tables = filter(self.holds_records, self.files)
        return any(file == STDIN or _is_special(Path(file)) for file in tables)

    @property
    def is_corpus(self) -> bool:
        return self.from_folder or len(self.files) > 1 or self.any_records


def find_inputs(
    paths: Sequence[str],
    output: Path | None,
    *,
    text_field: str | None = None,
    query_field: str | None = None,
    encoding: str | None = None,
) -> Inputs:
    """Expand folders, and leave out the file that the results go to."""
    if not paths and sys.stdin.isatty():
        raise ValueError("Name a file or folder, or pipe text in; - reads what you type or paste.")
    destination = _stat(output or 1)
    files: list[str] = []
    for path in paths or [STDIN]:
        if path != STDIN and not (path and Path(path).exists()):
            raise FileNotFoundError(f"{as_line(path)}: no such file or folder. Check the path.")
        files += _folder_files(path, text_field is not None) if _is_folder(path) else [path]
    files = [file for file in files if file == STDIN or not _is_same(file, destination)]
    if not files:
        raise ValueError("The only input is the output file. Write the results to another file.")
    named = [as_typed(path) for path in paths if path != STDIN]
    return Inputs(
        files,
        ", ".join(named[:3]) + ", …" * (len(named) > 3),
        any(map(_is_folder, paths)),
        text_field and as_typed(text_field),
        query_field and as_typed(query_field),
        encoding,
    )


def _folder_files(folder: str, wants_data: bool) -> list[str]:
    files: list[str] = []
    others: list[str] = []
    suffixes = _READABLE_SUFFIXES | DATA_SUFFIXES if wants_data else _READABLE_SUFFIXES
    # A folder that cannot be listed stays among the files, to fail in its turn like any other.
    for path in _walk(folder, on_error=lambda error: files.append(error.filename)):
        readable = _suffix(path.name) in suffixes and not _is_special(path)
        (files if readable else others).append(str(path))
    if not (files or wants_data):
        return _folder_files(folder, wants_data=True)
    if not files:
        kinds = ", ".join(sorted(suffixes))
        raise ValueError(f"{as_line(folder)} holds no file that can be read: {kinds}.")
    if others:
        report(f"Skipping {len(others):,} file(s) of other types, such as {as_line(others[0])}.")
    return files


def _walk(folder: str, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """In name order, without hidden files, Office's lock files and earlier results."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = [name for name in folders if Path(parent, name).is_symlink()]
        present = set(names)
        for name in sorted(names + links):
            if not name.startswith((".", "~$")) and journal_name(name) not in present:
                yield Path(parent, name)


def _is_special(path: Path) -> bool:
    """Such as a named pipe, on which a read could wait for ever."""
    status = _stat(path)
    return status is not None and not stat.S_ISREG(status.st_mode)


def _suffix(file: str) -> str:
    path = Path(file.lower())
    inner = Path(path.stem).suffix if path.suffix in _COMPRESSED_SUFFIXES else ""
    return inner if inner in RECORD_SUFFIXES or inner == ".json" else path.suffix


def _is_folder(path: str) -> bool:
    return path != STDIN and Path(path).is_dir()


def _stat(file: Path | int) -> os.stat_result | None:
    with suppress(OSError):
        return os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    return None


def _is_same(file: str, other: os.stat_result | None) -> bool:
    status = _stat(Path(file))
    return bool(
        status and other and stat.S_ISREG(status.st_mode) and os.path.samestat(status, other)
    )
