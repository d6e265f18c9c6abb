"""Receive an uploaded file, and have it read as `kse-edge extract` would read it."""

import asyncio
import json
import logging
import os
import pickle
import re
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import python_multipart  # noqa: F401 (starlette would miss it only at the first upload)
from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from kse_edge.runtime.server import file_reader, limits
from kse_edge.runtime.server.bodies import receiving
from kse_edge.runtime.server.departure import unless_client_leaves
from kse_edge.runtime.server.jobs import Job, Progress
from kse_edge.runtime.server.refusals import busy
from kse_edge.runtime.server.schemas import FileRequest, parse_fields
from kse_edge.runtime.server.timeouts import timeout

# All that is taken from a file's name to choose its reader, as in ".jsonl.gz".
_SUFFIXES = re.compile(r"(\.[a-z0-9]{1,10}){1,2}\Z")
_MAX_FIELDS, _FIELD_BYTES = 16, 2048
_FORM_BYTES = 4 * _MAX_FIELDS * _FIELD_BYTES  # the room around the largest file

logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # its warnings quote the body


class _Tray:
    """Files that are arriving or unread. One is read at a time, which bounds the memory."""

    def __init__(self) -> None:
        self.places = asyncio.Semaphore(limits.MAX_UNREAD_FILES)
        self.reader = asyncio.Lock()


class Uploads:
    """Small files have a tray of their own, so that a large one holds up none of them."""

    def __init__(self) -> None:
        self._small, self._large = _Tray(), _Tray()

    async def read(self, request: Request, hold: Callable[[int], None], progress: Progress) -> Job:
        declared = int(request.headers.get("content-length", limits.MAX_FILE_BYTES))
        is_small = (
            declared <= limits.SMALL_FILE_BYTES and "transfer-encoding" not in request.headers
        )
        tray = self._small if is_small else self._large
        try:
            async with _uploaded(request, tray) as (file, asked), unless_client_leaves(request):
                progress.stage = "waiting"
                async with tray.reader:
                    progress.stage = "reading"
                    reply = await _run_reader(file, asked)
        except OSError as error:  # such as a full disk
            raise HTTPException(500, f"The server cannot take files: {error.strerror}.") from None
        hold(len(reply))
        found, name = pickle.loads(reply), file.filename or ""
        if isinstance(found, str):
            raise HTTPException(413, f"The file holds more than {found}. Split it up.")
        # What follows the copy's name is a workbook's sheet.
        entries = [
            replace(each, source=name + each.source.removeprefix(_copy_name(file)))
            for each in found
        ]
        is_document = len(entries) == 1 and entries[0].line is None
        return Job(entries, asked.options(), not is_document, name)


@asynccontextmanager
async def _uploaded(request: Request, tray: _Tray) -> AsyncIterator[tuple[UploadFile, FileRequest]]:
    max_bytes = limits.MAX_FILE_BYTES + _FORM_BYTES
    async with AsyncExitStack() as stack:
        async with receiving(request, max_bytes, limits.UPLOAD_SECONDS) as chunks:
            if not request.headers.get("content-type", "").lower().startswith("multipart/"):
                raise HTTPException(400, "The body must be multipart/form-data.")
            if tray.places.locked():
                raise busy()
            await stack.enter_async_context(tray.places)
            parser = MultiPartParser(
                request.headers,
                chunks,
                max_files=1,
                max_fields=_MAX_FIELDS,
                max_part_size=_FIELD_BYTES,
            )
            parser.spool_max_size = limits.SMALL_BODY_BYTES
            try:
                form = await parser.parse()
            except MultiPartException as error:
                raise HTTPException(400, f"The form cannot be read. {error.message}") from None
        stack.push_async_callback(form.close)
        fields = dict(form)
        file = fields.pop("file", None)
        if not isinstance(file, UploadFile):
            raise HTTPException(422, "file: Send a file in this field, as in curl -F file=@a.pdf.")
        if (file.size or 0) > limits.MAX_FILE_BYTES:
            limit = f"{limits.MAX_FILE_BYTES // 2**20} MiB"
            raise HTTPException(413, f"The file is larger than {limit}. Split it up.")
        yield file, parse_fields(fields)


def _copy_name(file: UploadFile) -> str:
    suffixes = _SUFFIXES.search((file.filename or "").lower())
    return f"upload{suffixes[0] if suffixes else ''}"


async def _run_reader(file: UploadFile, asked: FileRequest) -> bytes:
    order = [_copy_name(file), asked.text_field, asked.encoding]
    paths = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
    with TemporaryDirectory(prefix="kse-edge-") as folder:
        reader = await asyncio.create_subprocess_exec(
            *[sys.executable, "-m", file_reader.__name__, json.dumps(order)],
            stdin=file.file.fileno(),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,  # a library's warning may quote the document
            cwd=folder,
            env=os.environ | {"PYTHONPATH": paths, "PYTHONSAFEPATH": "1"},
            start_new_session=True,
        )
        try:
            async with timeout(limits.READING_SECONDS):
                reply, _ = await reader.communicate()
        except asyncio.TimeoutError:
            message = f"The file takes over {limits.READING_SECONDS} seconds to read. Split it up."
            raise HTTPException(422, message) from None
        finally:
            await _stop(reader)
    if reader.returncode:
        raise HTTPException(422, "The file is damaged, or too large to read. Save it again.")
    return reply


async def _stop(reader: asyncio.subprocess.Process) -> None:
    """With its own children, such as the one that reads a PDF."""
    if reader.returncode is None:
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                reader.kill()
            else:
                os.killpg(reader.pid, signal.SIGKILL)
        await reader.communicate()
