"""Notice other programs on the cores: they change ratios as well as times."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from speed.report import Section

_STAT = Path("/proc/stat")
_TOLERATED_CORES = 0.1


def watch_contention(measure: Callable[[], Section]) -> Section:
    """Only Linux tells what the other programs used."""
    if not _STAT.is_file():
        return measure()
    start, before = time.perf_counter(), _others_seconds()
    section = measure()
    # The kernel counts in ticks, so a section that was skipped is too short to judge.
    cores = (_others_seconds() - before) / max(time.perf_counter() - start, 1.0)
    if cores > _TOLERATED_CORES:
        section.notes.append(
            f"**Other programs used {cores:.2f} cores meanwhile.** Repeat on an idle machine."
        )
    return section


def _others_seconds() -> float:
    user, nice, system, _, _, _, _, stolen = map(int, _STAT.read_text().split()[1:9])
    return (user + nice + system + stolen) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])
