"""What the device can do, and how much work suits it at once."""

import ctypes
import os
import platform
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import torch

from kse_edge.export.training.plan import Device

Item = TypeVar("Item")

# Padded tokens in one forward pass. A CPU is fastest while a pass stays in its cache.
_PASS_TOKENS = {"cpu": 1024, "cuda": 8192}


def resolve_device(device: Device) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise ValueError(
            "torch finds no CUDA device. Install a CUDA build of torch, or use --device cpu."
        )
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def has_bfloat16(device: str) -> bool:
    """Whether the hardware computes in bfloat16. Emulation is far slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    can_tell = hasattr(torch.cpu, "get_capabilities")  # an older torch trains in float32
    return can_tell and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type))


def prepare_device(device: Device) -> torch.device:
    if int(os.environ.get("WORLD_SIZE") or 1) > 1:
        raise ValueError("Training uses one device. Start it without a distributed launcher.")
    # cuDNN attention plans anew for every shape, and no two batches here share one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    _keep_freed_memory()
    return torch.device(resolve_device(device))


def _keep_freed_memory() -> None:
    """glibc returns large blocks to the system at once, and each pass would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 32 << 20)


def length_buckets(
    items: Iterable[Item], length: Callable[[Item], int], device: torch.device
) -> Iterator[list[Item]]:
    """Items of like length, as many as suit one forward pass."""
    bucket: list[Item] = []
    for item in sorted(items, key=length):
        if bucket and (len(bucket) + 1) * length(item) > _PASS_TOKENS[device.type]:
            yield bucket
            bucket = []
        bucket.append(item)
    if bucket:
        yield bucket
