"""Open and run ONNX graphs, with every setting explicit."""

import contextlib
import ctypes
import functools
import io
import os
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from kse_edge.runtime.arrays import Floats
from kse_edge.runtime.engine.ort import onnxruntime

Device = Literal["cpu", "cuda"]


class Graph:
    """An onnxruntime session that threads may share, and that reopens itself after a fork."""

    def __init__(self, path: Path, device: Device, threads: int) -> None:
        self._path, self._device, self._threads = path, device, threads
        self._lock = threading.Lock()
        self._session: Any = self._open()
        self.input_names = [node.name for node in self._session.get_inputs()]
        self.output_names = [node.name for node in self._session.get_outputs()]
        _open_graphs.add(self)

    def run(self, inputs: Mapping[str, Any]) -> Floats:
        """The first output, as a numpy array. Inputs are arrays or results of `run_on_device`."""
        output: Floats = self._live_session().run(self.output_names[:1], inputs)[0]
        return output

    def run_on_device(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """All outputs, left where they were computed, for another graph to read."""
        session = self._live_session()
        binding = session.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        for name in self.output_names:
            binding.bind_output(name, self._device)
        session.run_with_iobinding(binding)
        return dict(zip(self.output_names, binding.get_outputs(), strict=True))

    def _live_session(self) -> Any:
        if self._session is None:
            with self._lock:
                self._session = self._session or self._open()
        return self._session

    def _open(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.log_severity_level = 3
        # Patterns are cached per input shape, so they would grow with every new length.
        options.enable_mem_pattern = False
        # Workers spin inside a run only, so that the two graphs' pools never fight for cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if _share_one_arena(os.getpid()):
            options.add_session_config_entry("session.use_env_allocators", "1")
        if self._device == "cuda":
            return _open_on_cuda(self._path, options)
        return _create_session(self._path, options, "CPUExecutionProvider")

    def _abandon_session(self) -> None:
        # Its threads stayed in the parent, and its destructor would wait for them for ever.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._session))
        self._session = None
        self._lock = threading.Lock()


@functools.cache
def _share_one_arena(process: int) -> bool:
    """An arena keeps its peak size, and one for each graph would add their peaks up.

    A forked child gets a new one, since a parent's thread may have held the old one's lock.
    """
    kind = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", kind, 0, onnxruntime.OrtMemType.DEFAULT)
    try:
        onnxruntime.create_and_register_allocator(memory, None)
    except RuntimeError:  # older releases cannot replace one, so each graph then keeps its own
        return False
    return True


def _create_session(path: Path, options: Any, provider: str | tuple[str, Any]) -> Any:
    session = onnxruntime.InferenceSession(path, options, [provider], enable_fallback=False)
    session.disable_fallback()  # before 1.23, the argument is ignored
    return session


def _open_on_cuda(path: Path, options: Any) -> Any:
    from kse_edge.runtime.engine import cuda

    cuda.prepare_cuda()
    options.log_severity_level = 4  # a failed run raises its error, and need not print it too
    # Before 1.23, a provider that fails to load prints why, and the session opens on the CPU.
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            session = _create_session(path, options, (cuda.CUDA_PROVIDER, cuda.CUDA_OPTIONS))
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise cuda.load_failure(error) from error
    if cuda.CUDA_PROVIDER not in session.get_providers():
        raise cuda.load_failure(printed.getvalue() or "its CUDA provider did not load")
    return session


def _abandon_inherited_sessions() -> None:
    for graph in _open_graphs:
        graph._abandon_session()


_open_graphs: weakref.WeakSet[Graph] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_inherited_sessions)
