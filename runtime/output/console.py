"""The process's standard streams."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kse_edge.runtime.output.escaping import as_text


def prepare_streams() -> None:
    """Pipes and files get UTF-8 in any locale; a terminal spells out what it cannot show."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, as some service managers leave it
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def exit_on_closed_pipe() -> Iterator[None]:
    """End quietly, with the status of a program that SIGPIPE ended, as under `| head`."""
    try:
        yield
    except BrokenPipeError:
        abandon_unwritable_stdout()
        sys.exit(141)


def abandon_unwritable_stdout() -> None:
    """After a failed write, keep the interpreter's last flush from failing again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def as_typed(argument: str) -> str:
    """In an ASCII locale, Python leaves the UTF-8 of arguments and file names undecoded."""
    if sys.getfilesystemencoding() != "ascii":
        return argument
    return os.fsencode(argument).decode("utf-8", "surrogateescape")


def report(message: str) -> None:
    print(f"kse-edge: {as_text(message)}", file=sys.stderr)


def describe(error: Exception) -> str:
    """The error's message, without Python's `[Errno 13]`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
