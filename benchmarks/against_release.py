"""Time this checkout beside another release, through each interface, on your documents.

    git worktree add ../earlier/kse_edge COMMIT
    python benchmarks/against_release.py ../earlier documents.jsonl

The two take turns on each part of the documents, so that a machine's slow spell falls on both.
Linux only, since the server's peak memory is read from /proc.
"""

import json
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import typer
from server_load import peak_memory_mib, running_server
from speed.documents import SHORT_CHARS
from speed.fresh import Process, run_module
from speed.report import Row, Section, at_least

from kse_edge.runtime.engine.cpus import usable_cores
from kse_edge.runtime.records.rows import read_records

_CLIENTS = 4
_STARTS = 5
_TARGET = 1.5

Interface = Callable[[Path], Process]


def through_library(method: str, part: Path) -> Process:
    run = run_module("speed.library_run", method, part)
    return run._replace(seconds=float(run.output))


def through_command(part: Path) -> Process:
    return run_module("kse_edge", "extract", part)


def through_server(part: Path) -> Process:
    with running_server(None, usable_cores()) as (pid, port), ThreadPoolExecutor(_CLIENTS) as pool:
        start = time.perf_counter()
        list(pool.map(partial(_post, port), part.read_bytes().splitlines()))
        return Process(time.perf_counter() - start, peak_memory_mib(pid), "")


def _post(port: int, body: bytes) -> None:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", "/v1/extract", body, {"Content-Type": "application/json"})
        answer = connection.getresponse()
        content = answer.read()
    if answer.status != 200:
        raise OSError(f"The server answered {answer.status}: {content.decode()}")


def compare(name: str, interface: Interface, parts: list[Path], earlier: Path) -> Row:
    runs: dict[str, list[Process]] = {"earlier": [], "now": []}
    for part in parts:
        for version, own in runs.items():
            switch = patch.dict(os.environ, PYTHONPATH=str(earlier.resolve()))
            with switch if version == "earlier" else nullcontext():
                own.append(interface(part))
    before, now = (sum(run.seconds for run in own) for own in runs.values())
    peaks = {f"{version}_MiB": max(run.peak_mib for run in own) for version, own in runs.items()}
    return {"interface": name, "earlier_s": before, "now_s": now, "gain": before / now} | peaks


def main(
    earlier: Annotated[Path, typer.Argument(help="The folder that holds the other kse_edge.")],
    documents: Annotated[Path, typer.Argument(help="JSONL or CSV, with a text field.")],
    rounds: Annotated[int, typer.Option(min=1, help="Parts to divide the documents into.")] = 3,
) -> None:
    if not (earlier / "kse_edge" / "__init__.py").is_file():
        raise typer.BadParameter(f"{earlier} holds no kse_edge package.")
    texts = [record.fields["text"] for record in read_records(documents, columns=["text"])]
    interfaces: dict[str, Interface] = {
        "extract": partial(through_library, "extract"),
        "extract_many": partial(through_library, "extract_many"),
        "command": through_command,
        f"server, {_CLIENTS} clients": through_server,
    }
    section = Section(f"{len(texts):,} documents, {sum(map(len, texts)):,} characters")
    with tempfile.TemporaryDirectory() as scratch:
        parts = [Path(scratch, f"{number}.jsonl") for number in range(min(rounds, len(texts)))]
        for number, part in enumerate(parts):
            lines = (json.dumps({"text": text}) + "\n" for text in texts[number :: len(parts)])
            part.write_text("".join(lines))
        for name, interface in interfaces.items():
            row = compare(name, interface, parts, earlier)
            section.rows.append(row | at_least(row["gain"], _TARGET, "x"))
        short = Path(scratch, "short.txt")
        short.write_text(texts[0][:SHORT_CHARS], encoding="utf-8")
        name = f"{_STARTS} starts on a short file"
        section.rows.append(compare(name, through_command, [short] * _STARTS, earlier))
    print(section.render())


if __name__ == "__main__":
    typer.run(main)
