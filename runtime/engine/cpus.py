"""How many cores this process may really use."""

import ctypes
import os
import struct
import sys
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

_RELATION_PROCESSOR_CORE = 0


def usable_cores(root: Path = Path("/")) -> int:
    """The physical cores this process may run on, capped by its container's CPU quota."""
    if sys.platform == "win32":
        cores = _windows_cores(ctypes.WinDLL("kernel32"))
    elif sys.platform == "darwin":
        cores = _macos_cores(ctypes.CDLL(None))
    else:
        cores = _linux_cores(root) if hasattr(os, "sched_getaffinity") else 0
    return cores or os.cpu_count() or 1


def _windows_cores(kernel: Any) -> int:
    """Windows gives a record for each core, which starts with its kind and its own size."""
    describe, size = kernel.GetLogicalProcessorInformationEx, ctypes.c_uint32()
    describe(_RELATION_PROCESSOR_CORE, None, ctypes.byref(size))
    records = ctypes.create_string_buffer(size.value)
    if not describe(_RELATION_PROCESSOR_CORE, records, ctypes.byref(size)):
        return 0
    cores = offset = 0
    while offset < size.value:
        offset += struct.unpack_from("II", records, offset)[1]
        cores += 1
    return cores


def _macos_cores(libc: Any) -> int:
    cores = ctypes.c_int32()  # stays 0 on failure
    size, nothing = ctypes.c_size_t(ctypes.sizeof(cores)), ctypes.c_size_t(0)
    libc.sysctlbyname(b"hw.physicalcpu", ctypes.byref(cores), ctypes.byref(size), None, nothing)
    return cores.value


def _linux_cores(root: Path) -> int:
    cores = {
        _read(root / f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") or cpu
        for cpu in os.sched_getaffinity(0)
    }
    return max(1, min([len(cores), *_quotas(root)]))


def _quotas(root: Path) -> list[int]:
    """Whole cores allowed by this process's control groups and their parents, v1 or v2."""
    quotas = []
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        mounts = [controllers]
        if "cpu" in (names := controllers.split(",")):
            # A v1 folder need not list its controllers in the kernel's order, or list them all.
            mounts += ["cpu", ",".join(reversed(names))]
        relative = PurePosixPath(group.lstrip("/"))
        for mount, level in product(mounts, (relative, *relative.parents)):
            folder = root / "sys/fs/cgroup" / mount / level
            limit = _read(folder / "cpu.max").split() or [
                _read(folder / "cpu.cfs_quota_us"),
                _read(folder / "cpu.cfs_period_us"),
            ]
            if limit[0].isdigit():  # "max" and "-1" mean no quota
                quotas.append(int(limit[0]) // int(limit[1]))
    return quotas


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
