"""Get CUDA ready, or say why it cannot be used and what mends that."""

import contextlib
import ctypes
import sys
from importlib import metadata

from kse_edge.runtime.engine.ort import onnxruntime

CUDA_PROVIDER = "CUDAExecutionProvider"

CUDA_OPTIONS = {
    # Plain attention only: the fused kernel can misalign a bias whose rows are of odd length.
    "sdpa_kernel": "16",
    # TF32's coarse rounding would let a score depend on its batch.
    "use_tf32": "0",
}

_REINSTALL = "pip install --force-reinstall --no-deps onnxruntime-gpu"
_INSTALL = f"pip install '.[cuda]' && {_REINSTALL}"


class CudaUnavailableError(OSError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"CUDA is not available: {cause}")


def prepare_cuda() -> None:
    if CUDA_PROVIDER not in onnxruntime.get_available_providers():
        if _is_installed("onnxruntime-gpu"):
            raise CudaUnavailableError(
                f"the CPU build of onnxruntime hides onnxruntime-gpu. Run: {_REINSTALL}"
            )
        raise CudaUnavailableError(
            f"onnxruntime-gpu is not installed. In the kse-edge folder, run: {_INSTALL}"
        )
    if not _has_gpu():
        raise CudaUnavailableError(
            "no NVIDIA GPU or driver was found. Check nvidia-smi, or use the cpu provider."
        )
    with contextlib.redirect_stdout(sys.stderr):  # it prints, and stdout is for results
        onnxruntime.preload_dlls()


def load_failure(detail: object) -> CudaUnavailableError:
    return CudaUnavailableError(
        f"onnxruntime could not start on the GPU ({detail}). "
        f"If a CUDA library is missing, run in the kse-edge folder: {_INSTALL}"
    )


def _is_installed(distribution: str) -> bool:
    return any(metadata.distributions(name=distribution))


def _has_gpu() -> bool:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)
