"""The conditions that a figure is worth nothing without."""

import os
import platform
import shutil
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

from kse_edge import Extractor, __version__

_PACKAGES = (
    *("onnxruntime", "onnxruntime-gpu", "numpy", "tokenizers", "torch", "transformers"),
    *("optimum-onnx", "ctranslate2", "textrank4zh", "sumy"),
)
# The instructions that decide how fast int8 and fp32 matmuls are.
_MATMUL_FLAGS = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "amx_int8", "asimddp", "i8mm")


def describe_machine(extractor: Extractor) -> dict[str, Any]:
    info = _cpu_info()
    flags = (info.get("flags") or info.get("Features", "")).split()
    return {
        "cpu": info.get("model name") or platform.processor() or platform.machine(),
        "instructions": [flag for flag in _MATMUL_FLAGS if flag in flags],
        "logical_cores": os.cpu_count(),
        "threads": extractor.threads,
        "gpu": _gpu_name(),
        "system": f"{platform.system()} {platform.machine()}",
    }


def installed_versions() -> dict[str, str]:
    found = {name: each.version for name in _PACKAGES for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), "kse-edge": __version__, **found}


def summarise(machine: dict[str, Any]) -> str:
    instructions = f" ({', '.join(machine['instructions'])})" if machine["instructions"] else ""
    gpu = f", {machine['gpu']}" if machine["gpu"] else ""
    return f"{machine['cpu']}{instructions}, threads: {machine['threads']}{gpu}"


def _cpu_info() -> dict[str, str]:
    path = Path("/proc/cpuinfo")
    lines = path.read_text().splitlines() if path.is_file() else []
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}


def _gpu_name() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout.partition("\n")[0] if done.returncode == 0 else None
