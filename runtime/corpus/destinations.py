"""Where results go: standard output, or a file that an interrupted run can resume."""

import json
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from kse_edge.runtime.corpus.journal import Journal, Tally, journal_name
from kse_edge.runtime.output.console import report
from kse_edge.runtime.records.entry import Entry

SAVE_SECONDS = 0.5


class StandardOutput:
    def __init__(self) -> None:
        self.tally = Tally()

    def skip_done(self, entries: Iterator[Entry]) -> None:
        """Nothing is ever done already."""

    def add(self, entry: Entry, text: str) -> None:
        print(text, end="", flush=True)

    def finish(self, text: str) -> None:
        print(text, end="", flush=True)


class ResumableFile:
    """Results reach the disk before the journal counts them, so a kill can only leave a surplus."""

    def __init__(self, path: Path, file: BinaryIO, job: int) -> None:
        self._path, self._file = path, file
        self._journal_path = path.with_name(journal_name(path.name))
        self._journal = self._recall(job) if self._size() else Journal(job)
        self.tally = self._journal.tally
        self._unsaved = bytearray()
        self._saved_at = time.monotonic()

    def skip_done(self, entries: Iterator[Entry]) -> None:
        """Read past the documents that are done, making sure that they are still the same."""
        checksum = 0
        for entry in islice(entries, self.tally.done):
            checksum = _add_to_checksum(entry, checksum)
        grown = self._journal.finished and next(entries, None) is not None
        if checksum != self._journal.input_checksum or grown:
            raise self._refusal("holds results for other inputs")
        if self._journal.finished:
            report(f"{self._path} is already complete.")
        elif self._size():
            self._file.truncate(self._journal.output_size)
            report(f"Resuming {self._path} after {self.tally.done:,} documents.")

    def add(self, entry: Entry, text: str) -> None:
        self._journal.input_checksum = _add_to_checksum(entry, self._journal.input_checksum)
        self._unsaved += text.encode()
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self._save()

    def finish(self, text: str) -> None:
        if not self._journal.finished:
            self._unsaved += text.encode()
            self._journal.finished = True
            self._save()

    @property
    def holds_results(self) -> bool:
        if self._journal.finished:
            return bool(self.tally.succeeded or not self.tally.failed)
        return bool(self.tally.succeeded and self._size())

    def _save(self) -> None:
        journal = self._journal
        if not journal.output_size:
            Journal(journal.job).write(self._journal_path)  # claims the file before it has bytes
        self._file.write(self._unsaved)
        self._file.flush()
        os.fsync(self._file.fileno())
        journal.output_checksum = zlib.crc32(self._unsaved, journal.output_checksum)
        journal.output_size += len(self._unsaved)
        journal.write(self._journal_path)
        self._unsaved.clear()
        self._saved_at = time.monotonic()

    def _recall(self, job: int) -> Journal:
        journal = Journal.read(self._journal_path)
        if journal is None:
            raise self._refusal("already exists, and is not a run that can be resumed")
        if journal.job != job:
            raise self._refusal("holds results for other options or another model")
        extended = journal.finished and self._size() > journal.output_size
        if extended or self._checksum(journal.output_size) != journal.output_checksum:
            raise self._refusal("has changed since it was written")
        return journal

    def _checksum(self, size: int) -> int:
        checksum = self._file.seek(0)
        while block := self._file.read(min(1 << 20, size - self._file.tell())):
            checksum = zlib.crc32(block, checksum)
        return checksum

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _refusal(self, reason: str) -> FileExistsError:
        return FileExistsError(f"{self._path} {reason}. Delete it, or choose another --output.")


Destination = StandardOutput | ResumableFile


@contextmanager
def open_destination(path: Path | None, job: object) -> Iterator[Destination]:
    """`job` is everything that shapes the results, apart from the documents.

    A run that gets no result leaves no new file behind.
    """
    if path is None:
        yield StandardOutput()
        return
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a regular file. Name one, or leave out --output.")
    is_new = not os.path.lexists(path)
    with path.open("a+b") as file:
        _lock(path, file)
        destination = ResumableFile(path, file, zlib.crc32(ascii(job).encode()))
        try:
            yield destination
        finally:
            if is_new and not destination.holds_results:
                with suppress(OSError):  # it may hold what a full disk refused
                    file.close()
                path.unlink(missing_ok=True)
                path.with_name(journal_name(path.name)).unlink(missing_ok=True)


def _lock(path: Path, file: BinaryIO) -> None:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise OSError(f"Another run is writing to {path}. Wait for it, or stop it.") from None


def _add_to_checksum(entry: Entry, checksum: int) -> int:
    content = json.dumps([entry.place, entry.document.text, entry.fields, entry.error])
    return zlib.crc32(content.encode(), checksum)
