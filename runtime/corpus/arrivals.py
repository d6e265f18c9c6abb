"""Group a live stream by what has arrived, so that no result waits for a later document."""

import threading
from collections.abc import Iterator
from queue import Queue

from kse_edge.runtime.records.entry import Entry

_MOST_WAITING = 64


def arrivals(entries: Iterator[Entry]) -> Iterator[list[Entry]]:
    queue: Queue[Entry | BaseException | None] = Queue(_MOST_WAITING)

    def read() -> None:
        try:
            for entry in entries:
                queue.put(entry)
            queue.put(None)
        except BaseException as error:
            queue.put(error)

    # A daemon, because nothing can interrupt its wait for the pipe.
    threading.Thread(target=read, daemon=True).start()
    while True:
        waiting = [queue.get(), *(queue.get() for _ in range(queue.qsize()))]
        yield [each for each in waiting if isinstance(each, Entry)]
        if isinstance(last := waiting[-1], BaseException):
            raise last
        if last is None:
            return
