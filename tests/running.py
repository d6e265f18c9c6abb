"""Run the real command, and the texts that the tests of its interfaces share."""

import functools
import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import NamedTuple
from unittest import mock

import pytest

from kse_edge import Extractor
from kse_edge.cli import main
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE
from kse_edge.runtime.bundle.manifest import TOKENIZER_FILE, Manifest, folder_checksums

COMMAND = [sys.executable, "-m", "kse_edge"]

SENTENCES = [
    "市图书馆将从下月起延长开放时间，工作日晚上十点才闭馆。",
    "不少上班族反映，下班后赶到馆里常常已经关门。",
    "延时期间，二楼自习区和自助借还机照常使用。",
    "少儿阅览室的时间保持不变。",
    "馆方还在门口增设了雨伞架。",
]
NOTICE = "".join(SENTENCES)
# Escape, 8-bit CSI, bell, backspace, a right-to-left override and an isolate.
CONTROLS = "\x1b\x9b\x07\x08\u202e\u2066"
UNREADABLE = "ეს ტექსტი დაწერილია ქართულად."  # for `narrow_bundle`


@functools.cache
def library():
    return Extractor.load(threads=1)


def expected(text, **options):
    """The library's answer, as JSON gives it."""
    found = map(asdict, library().extract(text, **options))
    return [{key: value for key, value in each.items() if value is not None} for each in found]


def narrow_bundle(folder):
    """The bundled model with a tokenizer that, like many, refuses scripts it does not know."""
    shutil.copytree(DEFAULT_BUNDLE, folder, dirs_exist_ok=True)
    manifest = Manifest.read(folder)
    tokenizer = json.loads((folder / TOKENIZER_FILE).read_bytes())
    tokenizer["model"]["byte_fallback"] = False
    (folder / TOKENIZER_FILE).write_text(json.dumps(tokenizer))
    replace(manifest, checksums=folder_checksums(folder)).write(folder)
    return folder


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def run_process(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
    return subprocess.run([*COMMAND, *map(os.fspath, arguments)], **options)


class Server(NamedTuple):
    process: subprocess.Popen
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def serving(*options, **process_options):
    command = [*COMMAND, "serve", "--port", "0", "--threads", "1", *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **process_options
    ) as process:
        try:
            first_line = process.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:(\d+)/", first_line)
            assert address, first_line
            yield Server(process, int(address[1]))
        finally:
            process.kill()


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


def extract(*arguments, stdin=b""):
    """`kse-edge extract` through `main`, in this process, which is quicker than a new one."""
    streams = {
        name: io.TextIOWrapper(io.BytesIO(content), "ascii", write_through=True)
        for name, content in [("stdin", stdin), ("stdout", b""), ("stderr", b"")]
    }
    argv = ["kse-edge", "extract", "--threads", "1", *map(str, arguments)]
    with mock.patch.multiple(sys, argv=argv, **streams), pytest.raises(SystemExit) as ended:
        main()
    out, err = (streams[name].buffer.getvalue().decode() for name in ("stdout", "stderr"))
    return Run(ended.value.code, out, err)
