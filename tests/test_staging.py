"""An output folder appears whole or not at all."""

import os
import signal
import stat
import subprocess
import sys

import pytest

from kse_edge.export.staging import staged_folder

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and file modes")

WRITE_AND_WAIT = """
import pathlib, signal, sys, time
from kse_edge.export.staging import staged_folder

signal.signal(signal.SIGINT, signal.default_int_handler)
with staged_folder(pathlib.Path(sys.argv[1])) as stage:
    (stage / "weights").write_text("half")
    print("writing", flush=True)
    time.sleep(60)
"""


def write(out):
    with staged_folder(out) as stage:
        (stage / "weights").write_text("whole")
        (stage / "weights").chmod(0o600)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_nothing_at_out(name, tmp_path):
    command = [sys.executable, "-c", WRITE_AND_WAIT, tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline() == b"writing\n"
        process.send_signal(getattr(signal, name))
    assert process.returncode != 0
    left = [path.suffix for path in tmp_path.iterdir()]
    assert left == ([".partial"] if name == "SIGKILL" else [])
    write(tmp_path / "out")
    assert (tmp_path / "out" / "weights").read_text() == "whole"


def test_an_error_leaves_an_empty_folder_as_it_was(tmp_path):
    (tmp_path / "out").mkdir()
    with pytest.raises(ZeroDivisionError), staged_folder(tmp_path / "out") as stage:
        (stage / "weights").write_text(str(1 / 0))
    assert list(tmp_path.rglob("*")) == [tmp_path / "out"]


def test_a_file_or_a_folder_in_use_is_refused(tmp_path):
    (tmp_path / "notes").write_text("mine")
    for out in tmp_path, tmp_path / "notes":
        with pytest.raises(FileExistsError, match="not empty"):
            write(out)
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_current_folder_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileExistsError, match="current folder"):
        write(tmp_path)


def test_files_that_arrive_meanwhile_are_kept(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(OSError, match="not empty"), staged_folder(out):
        out.mkdir()
        (out / "notes").write_text("mine")
    assert (out / "notes").read_text() == "mine"


@posix_only
def test_a_link_to_an_empty_folder_is_followed(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "out").symlink_to(tmp_path / "disk")
    write(tmp_path / "out")
    assert (tmp_path / "disk" / "weights").read_text() == "whole"


@posix_only
def test_permissions_follow_the_umask(tmp_path):
    out = tmp_path / "new" / "out"
    previous = os.umask(0o027)
    try:
        write(out)
    finally:
        os.umask(previous)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (out, out / "weights")] == [0o750, 0o640]
