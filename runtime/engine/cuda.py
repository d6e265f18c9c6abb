"""Get CUDA ready, or say why it cannot be used and what mends that."""

import contextlib
import ctypes
import re
import sys
import textwrap
from importlib import metadata

from kse_edge.runtime.engine.ort import onnxruntime

CUDA_PROVIDER = "CUDAExecutionProvider"

CUDA_OPTIONS = {
    # Plain attention only: the fused kernel can misalign a bias whose rows are of odd length.
    "sdpa_kernel": "16",
    # TF32's coarse rounding would let a score depend on its batch.
    "use_tf32": "0",
}

# NVIDIA's oldest driver for each major version of CUDA.
_FIRST_DRIVERS = {12: 525, 13: 580}
# onnxruntime wraps the cause in C++ signatures, and follows it with the host and the source line.
_CAUSE = re.compile(r"(?:CUDA|CUDNN|CUBLAS) (?:failure|error).*?(?= ; |$)", re.MULTILINE)
_CAUSE_CHARS = 200


class CudaUnavailableError(OSError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"CUDA is not available: {cause}")


def prepare_cuda() -> None:
    if CUDA_PROVIDER not in onnxruntime.get_available_providers():
        if version := _installed_version("onnxruntime-gpu"):
            raise CudaUnavailableError(
                "the CPU build of onnxruntime hides onnxruntime-gpu. "
                f"Run: pip install --force-reinstall --no-deps onnxruntime-gpu=={version}"
            )
        raise CudaUnavailableError(
            f"onnxruntime-gpu is not installed. Run {_install(_suitable_cuda())}"
        )
    driver = _driver_cuda()
    if not driver:
        raise CudaUnavailableError(
            "no NVIDIA GPU or driver was found. Check nvidia-smi, or use the cpu provider."
        )
    if driver[0] < (needed := _build_cuda()):
        raise _old_driver(driver, needed)
    if hasattr(onnxruntime, "preload_dlls"):  # since 1.21
        with contextlib.redirect_stdout(sys.stderr):  # it prints, and stdout is for results
            onnxruntime.preload_dlls()


def load_failure(detail: object) -> CudaUnavailableError:
    """For an error from opening a session, or from its first run."""
    message = str(detail)
    if "no kernel image" in message:
        remedy = (
            f"A GPU from before Turing needs the build for CUDA 12. Run {_install(12)}"
            if _build_cuda() > 12
            else "docs/install.md says which GPUs each build supports."
        )
        return CudaUnavailableError(f"this onnxruntime-gpu has no code for this GPU. {remedy}")
    found = _CAUSE.search(message)
    cause = found[0] if found else message.rpartition("Status Message: ")[2]
    return CudaUnavailableError(
        f"onnxruntime could not start on the GPU ({textwrap.shorten(cause, _CAUSE_CHARS)}). "
        f"If a CUDA library is missing, run {_install(_build_cuda() or _suitable_cuda())}"
    )


def _old_driver(driver: tuple[int, int], needed: int) -> CudaUnavailableError:
    release = f" to {_FIRST_DRIVERS[needed]} or later" if needed in _FIRST_DRIVERS else ""
    other = f" Or run {_install(12)}" if driver[0] == 12 else ""
    return CudaUnavailableError(
        f"the NVIDIA driver supports CUDA {driver[0]}.{driver[1]}, and this onnxruntime-gpu needs "
        f"CUDA {needed}. Update the driver{release}.{other}"
    )


def _suitable_cuda() -> int:
    driver = _driver_cuda()
    # No build for CUDA 13 runs on Python 3.10.
    return 12 if (driver and driver < (13, 0)) or sys.version_info < (3, 11) else 13


def _install(cuda: int) -> str:
    return f"in the kse-edge folder: pip install '.[{'cuda12' if cuda == 12 else 'cuda'}]'"


def _installed_version(distribution: str) -> str | None:
    return next((each.version for each in metadata.distributions(name=distribution)), None)


def _build_cuda() -> int:
    """The major version of CUDA that onnxruntime was built for, or 0 if it does not say."""
    return int((getattr(onnxruntime, "cuda_version", "") or "0").partition(".")[0])


def _driver_cuda() -> tuple[int, int] | None:
    """The newest CUDA that the driver supports, if there is a driver and it finds a GPU."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDriverGetVersion(ctypes.byref(version)):
        return None
    return version.value // 1000, version.value % 1000 // 10
