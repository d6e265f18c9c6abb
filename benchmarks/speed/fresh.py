"""Measure a fresh Python process."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from speed.timing import settle

_FOLDER = Path(__file__).resolve().parent

CAN_MEASURE = hasattr(os, "wait4")
CANNOT_MEASURE_NOTE = "Skipped: measuring a process needs Linux or macOS."


class Process(NamedTuple):
    seconds: float
    peak_mib: float
    output: str


def run_module(module: str, *arguments: object) -> Process:
    """`python -m module`, from its start to its exit."""
    launcher = [sys.executable, "-I", "-S", str(_FOLDER / "launcher.py")]
    command = [sys.executable, "-m", module, *map(str, arguments)]
    settle()
    done = subprocess.run(
        launcher + command,
        cwd=_FOLDER.parent,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise OSError(f"python -m {module} ended with status {done.returncode}: {cause}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, peak_mib = map(float, figures.split())
    return Process(seconds, peak_mib, output)
