"""Press `kse-edge serve` on loopback with long texts, departures, idle connections and full queues.

    python benchmarks/server_pressure.py chinese.txt paper.pdf

The text is repeated, and the PDF padded, up to each of the server's limits. Linux only. The exit
status is 1 if a target is missed.
"""

import argparse
import asyncio
import json
import resource
import statistics
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from server_load import (
    MAX_MEMORY_MIB,
    peak_memory_mib,
    post,
    read_answer,
    running_server,
    text_request,
)

from kse_edge import Extractor
from kse_edge.runtime.bundle.locating import DEFAULT_BUNDLE
from kse_edge.runtime.documents import read_document
from kse_edge.runtime.output.results import sentence_objects
from kse_edge.runtime.server import limits

MAX_WAIT_SECONDS = 1
IDLE_CONNECTIONS = 2000
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
SAMPLE_SECONDS = 0.05


class Crowd(NamedTuple):
    source: str | Path
    request: bytes
    clients: int


def repeated(text: str, chars: int) -> str:
    return (text * (chars // len(text) + 1))[:chars]


def largest_body(text: str) -> str:
    return repeated(text, int(0.99 * limits.MAX_BODY_BYTES * len(text) / len(text_request(text))))


def file_request(name: str, content: bytes) -> bytes:
    head = f'--cut-here\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    body = head.encode() + content + b"\r\n--cut-here--\r\n"
    return post("/v1/extract/file", "multipart/form-data; boundary=cut-here", body)


class Pressure:
    def __init__(self, pid: int, port: int) -> None:
        self._server, self._port = psutil.Process(pid), port

    async def ask(self, request: bytes) -> tuple[int, bytes]:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        try:
            for start in range(0, len(request), 2**18):
                writer.write(request[start : start + 2**18])
                await writer.drain()
            return await read_answer(reader)
        finally:
            writer.close()

    async def time(self, request: bytes) -> float:
        started = time.perf_counter()
        status, _ = await self.ask(request)
        assert status == 200, status
        return time.perf_counter() - started

    async def short_beside_long(self, short: bytes, long: bytes) -> bool:
        background, waits = asyncio.create_task(self.ask(long)), []
        for _ in range(20):
            await asyncio.sleep(0.13)
            waits.append(await self.time(short))
        assert not background.done(), "the long text is too short for this machine"
        background.cancel()
        await self._seconds_until_idle()
        print(f"a short text beside a long one: median {statistics.median(waits):.2f} s, ", end="")
        print(f"longest {max(waits):.2f} s")
        return max(waits) < MAX_WAIT_SECONDS

    async def departures(self, requests: list[bytes]) -> bool:
        """Each client leaves during the reading, the splitting or the scoring."""
        delays = []
        for request in requests:
            for stay in (0.1, 0.5, 2):
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self.ask(request), stay)
                delays.append(await self._seconds_until_idle())
        print(f"work goes on after a client leaves: at most {max(delays):.2f} s")
        return max(delays) < MAX_WAIT_SECONDS

    async def idle_connections(self) -> bool:
        streams, waits = [], []
        for count in range(IDLE_CONNECTIONS):
            streams.append(await asyncio.open_connection("127.0.0.1", self._port))
            streams[-1][1].write(HEALTH[: count % 2 * 20])
            if count % 100 == 99:
                waits.append(await self.time(HEALTH))
        started = time.perf_counter()
        for reader, writer in streams:
            with suppress(ConnectionError):
                await asyncio.wait_for(reader.read(), 2 * limits.IDLE_SECONDS)
            writer.close()
        print(f"{IDLE_CONNECTIONS:,} idle connections: /health within {max(waits):.2f} s, ", end="")
        print(f"all closed after {time.perf_counter() - started:.0f} s")
        return max(waits) < MAX_WAIT_SECONDS

    async def fill_queues(self, crowds: list[Crowd], seconds: float, extractor: Extractor) -> bool:
        answers: Counter[tuple[str | Path, int, bytes]] = Counter()

        async def client(crowd: Crowd) -> None:
            while True:
                status, body = await self.ask(crowd.request)
                answers[crowd.source, status, body] += 1
                await asyncio.sleep(5 if status == 503 else 0)

        clients, peak = [], 0.0
        for crowd in crowds:
            clients += [asyncio.create_task(client(crowd)) for _ in range(crowd.clients)]
            peak = max(peak, await self._peak_with_readers(seconds / 2 / len(crowds)))
        peak = max(peak, await self._peak_with_readers(seconds / 2))
        verdicts = Counter(wrong=sum(not each.cancel() for each in clients))
        for (source, status, body), count in answers.items():
            expected = status == 200 and sentence_objects(extractor.extract(source))
            right = status == 200 and json.loads(body)["sentences"] == expected
            verdicts["right" if right else "busy" if status == 503 else "wrong"] += count
        own = peak_memory_mib(self._server.pid)
        print(f"full queues: {verdicts['right']} right, {verdicts['busy']} busy, ", end="")
        print(f"{verdicts['wrong']} wrong; peak {own:.0f} MiB, {peak:.0f} MiB with the readers")
        return not verdicts["wrong"] and max(own, peak) < MAX_MEMORY_MIB

    async def _peak_with_readers(self, seconds: float) -> float:
        """Proportional sizes, so that a library which the processes share counts once."""
        peak, deadline = 0, time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in self._processes()))
            await asyncio.sleep(SAMPLE_SECONDS)
        return peak / 2**20

    def _processes(self) -> list[psutil.Process]:
        """Without a child that has not yet left the server's own memory."""
        children = self._server.children(recursive=True)
        return [self._server, *(each for each in children if "serve" not in each.cmdline())]

    async def _seconds_until_idle(self) -> float:
        left = busy_at = time.perf_counter()
        spent = sum(self._server.cpu_times()[:2])
        while time.perf_counter() < busy_at + 0.4:
            await asyncio.sleep(SAMPLE_SECONDS)
            before, spent = spent, sum(self._server.cpu_times()[:2])
            if spent - before > 0.015 or self._server.children():
                busy_at = time.perf_counter()
        return busy_at - left


def largest_crowds(text: str, pdf: Path) -> list[Crowd]:
    """More clients than there are places, for everything that the server lets wait."""
    long_text = largest_body(text)
    medium_text = repeated(text, limits.SMALL_BODY_BYTES // 3 - 200)
    short_text = repeated(text, limits.SIZE_CHARS[0])
    largest_pdf = pdf.read_bytes().ljust(limits.MAX_FILE_BYTES)
    files = limits.MAX_UNREAD_FILES + 2
    requests = limits.MAX_QUEUED_REQUESTS + max(limits.MAX_STARTED_REQUESTS) + 2
    return [
        Crowd(long_text, text_request(long_text), 10),
        Crowd(pdf, file_request("a.pdf", largest_pdf), files),
        Crowd(long_text, file_request("a.txt", long_text.encode()), files),
        Crowd(medium_text, text_request(medium_text), requests),
        Crowd(short_text, text_request(short_text), requests),
    ]


async def measure(pressure: Pressure, extractor: Extractor, args: argparse.Namespace) -> bool:
    text = read_document(args.text)
    crowds = largest_crowds(text, args.pdf)
    longest = [crowd.request for crowd in crowds[:3]]
    met = [
        await pressure.short_beside_long(text_request(text[:200]), longest[0]),
        await pressure.departures(longest),
        await pressure.idle_connections(),
        await pressure.fill_queues(crowds, args.seconds, extractor),
    ]
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="Chinese has the most tokens to a character")
    parser.add_argument("pdf", type=Path)
    parser.add_argument("--model", type=Path, default=DEFAULT_BUNDLE)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seconds", type=float, default=30, help="of full queues")
    args = parser.parse_args()
    extractor = Extractor.load(args.model, threads=args.threads)
    with running_server(args.model, extractor.threads) as (pid, port):
        ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, ceiling))
        sys.exit(0 if asyncio.run(measure(Pressure(pid, port), extractor, args)) else 1)


if __name__ == "__main__":
    main()
