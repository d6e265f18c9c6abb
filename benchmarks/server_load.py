"""Load `kse-edge serve` on loopback, and compare its answers and its speed with the library's.

    python benchmarks/server_load.py corpus.jsonl

Linux only, since peak memory is read from /proc. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from kse_edge import Extractor
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE
from kse_edge.runtime.output.results import sentence_objects
from kse_edge.runtime.records.rows import read_records

MAX_MEMORY_MIB = 350
MIN_THROUGHPUT_RATIO = 0.9
# The library and the server take turns, so that a machine's slow spell falls on both.
ROUNDS = 4


class Load:
    """Clients on bare streams: an HTTP library would take a large share of the server's cores."""

    def __init__(self, port: int, texts: list[str]) -> None:
        self._port = port
        self._requests = cycle(enumerate(map(text_request, texts)))
        self.answers: Counter[tuple[int, int, bytes]] = Counter()  # document, status, body
        self.latencies: list[float] = []
        self.seconds = 0.0

    async def run(self, clients: int, seconds: float) -> None:
        started = time.perf_counter()
        await asyncio.gather(*(self._client(started + seconds) for _ in range(clients)))
        self.seconds += time.perf_counter() - started

    async def _client(self, deadline: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        while (sent := time.perf_counter()) < deadline:
            index, request = next(self._requests)
            writer.write(request)
            self.answers[(index, *await read_answer(reader))] += 1
            self.latencies.append(time.perf_counter() - sent)
        writer.close()


def post(route: str, media_type: str, body: bytes) -> bytes:
    head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {media_type}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def text_request(text: str) -> bytes:
    body = json.dumps({"text": text}, ensure_ascii=False).encode()
    return post("/v1/extract", "application/json", body)


async def read_answer(reader: asyncio.StreamReader) -> tuple[int, bytes]:
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
    return int(head.split()[1]), body


@contextmanager
def running_server(model: Path | None, threads: int) -> Iterator[tuple[int, int]]:
    """Its process id and its port."""
    command = [sys.executable, "-m", "kse_edge", "serve", "--port", "0", "--threads", str(threads)]
    command += ["--model", str(model)] if model else []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            yield server.pid, int(re.findall(r":(\d+)/", server.stderr.readline())[0])
        finally:
            server.terminate()


def peak_memory_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def library_speed(extractor: Extractor, texts: list[str]) -> float:
    """Characters a second, through `extract_many`."""
    started = time.perf_counter()
    list(extractor.extract_many(texts))
    return sum(map(len, texts)) / (time.perf_counter() - started)


def measure(
    model: Path, threads: int | None, texts: list[str], clients: int, seconds: float
) -> bool:
    extractor = Extractor.load(model, threads=threads)
    expected = [sentence_objects(sentences) for sentences in extractor.extract_many(texts)]
    library_speeds = []
    with running_server(model, extractor.threads) as (pid, port):
        load = Load(port, texts)
        for _ in range(ROUNDS):
            library_speeds.append(library_speed(extractor, texts))
            asyncio.run(load.run(clients, seconds / ROUNDS))
        memory = peak_memory_mib(pid)

    verdicts: Counter[str] = Counter()
    chars = 0
    for (index, status, body), count in load.answers.items():
        right = status == 200 and json.loads(body)["sentences"] == expected[index]
        verdicts["right" if right else "busy" if status == 503 else "wrong"] += count
        chars += right * count * len(texts[index])
    server, library = chars / load.seconds, statistics.harmonic_mean(library_speeds)
    percentiles = statistics.quantiles(load.latencies, n=100)
    print(f"{len(texts)} documents of {sum(map(len, texts)) // len(texts):,} characters on average")
    print(f"answers: {verdicts['right']:,} right, {verdicts['busy']:,} busy, ", end="")
    print(f"{verdicts['wrong']:,} wrong; {verdicts['right'] / load.seconds:.0f} a second")
    print(f"latency: median {percentiles[49] * 1e3:.0f} ms, 99% {percentiles[98] * 1e3:.0f} ms")
    print(f"characters a second: server {server:,.0f}, library {library:,.0f}")
    print(f"throughput: {server / library:.0%} of the library's; peak memory: {memory:.0f} MiB")
    fast_enough = server >= MIN_THROUGHPUT_RATIO * library
    return not verdicts["wrong"] and memory < MAX_MEMORY_MIB and fast_enough


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="JSONL or CSV")
    parser.add_argument("--model", type=Path, default=DEFAULT_BUNDLE)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--text-field", default="text")
    parser.add_argument("--documents", type=int, default=200)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=120)
    args = parser.parse_args()
    records = islice(read_records(args.corpus, columns=[args.text_field]), args.documents)
    texts = [record.fields[args.text_field] for record in records]
    sys.exit(0 if measure(args.model, args.threads, texts, args.clients, args.seconds) else 1)


if __name__ == "__main__":
    main()
