"""Write a folder so that it appears whole or not at all."""

import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged_folder(out: Path) -> Iterator[Path]:
    """Yield an empty folder beside `out`, which becomes `out` if the block ends well.

    An error, Ctrl-C or SIGTERM removes it. After SIGKILL it stays, hidden, and `out` is untouched.
    """
    check_vacant(out)
    out = out.expanduser().resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    stage = out.with_name(f".{out.name}.{secrets.token_hex(4)}.partial")
    with _exit_on_sigterm():
        try:
            stage.mkdir()
            yield stage
            _apply_umask(stage)
            if out.is_dir():
                shutil.copymode(out, stage)
                out.rmdir()  # fails, as it should, if something has been put there since
            stage.rename(out)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def check_vacant(out: Path) -> None:
    """Refuse an `out` that a new folder cannot take the place of."""
    out = out.expanduser()
    if not out.exists():
        return
    if not out.is_dir() or any(out.iterdir()):
        raise FileExistsError(f"{out} already exists and is not empty. Name a new folder.")
    if out.samefile(Path.cwd()) or out.resolve().is_mount():
        raise FileExistsError(
            f"{out} is the current folder or a mount point, which cannot be replaced. "
            f"Name a new folder inside it, such as {out / 'model'}."
        )


def _apply_umask(stage: Path) -> None:
    """safetensors and onnx write some files for their owner alone."""
    mode = stage.stat().st_mode & 0o666
    for path in stage.rglob("*"):
        if path.is_file():
            path.chmod(mode)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python without running any `finally`."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _exit)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _exit(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)
