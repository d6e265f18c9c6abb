"""The default thread count. Stand-ins answer for the system calls of Windows and macOS."""

import ctypes
import os
import struct
import sys
from types import SimpleNamespace

import pytest

from kse_edge.runtime.engine.cpus import usable_cores


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/pod/app", {"pod/cpu.max": "300000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        ("3:cpu:/docker/a", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 16),
        *(
            (
                f"3:{names}:/a",
                {f"{folder}/cpu.cfs_quota_us": "400", f"{folder}/cpu.cfs_period_us": "100"},
                4,
            )
            for names in ("cpu,cpuacct", "cpuacct,cpu")
            for folder in ("cpu,cpuacct", "cpuacct,cpu", "cpu")
        ),
    ],
)
def test_default_threads_respect_a_quota(groups, files, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == expected


@pytest.mark.parametrize(("sizes", "expected"), [([48, 48, 64], 3), ([], 16)])
def test_windows_counts_physical_cores(sizes, expected, monkeypatch):
    records = b"".join(struct.pack("II", 0, size).ljust(size, b"\1") for size in sizes)

    def describe(relation, buffer, size):
        size._obj.value = len(records)
        if relation != 0 or buffer is None or not records:
            return 0
        buffer.raw = records
        return 1

    kernel = SimpleNamespace(GetLogicalProcessorInformationEx=describe)
    assert cores_on("win32", "WinDLL", kernel, monkeypatch) == expected


@pytest.mark.parametrize(("known", "expected"), [({b"hw.physicalcpu": 4}, 4), ({}, 16)])
def test_macos_counts_physical_cores(known, expected, monkeypatch):
    def look_up(name, value, size, new, new_size):
        if name not in known or size._obj.value != 4:
            return -1
        value._obj.value = known[name]
        return 0

    assert (
        cores_on("darwin", "CDLL", SimpleNamespace(sysctlbyname=look_up), monkeypatch) == expected
    )


def cores_on(platform, loader, library, monkeypatch):
    """On a machine with 16 logical cores."""
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(os, "cpu_count", lambda: 16)
        patch.setattr(ctypes, loader, lambda name: library, raising=False)
        return usable_cores()
