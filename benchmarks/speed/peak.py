"""How near the runtime comes to the time that its matmuls alone would need."""

import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from kse_edge.runtime.bundle.manifest import Precision
from kse_edge.runtime.engine.sessions import Graph
from speed.bench import Bench
from speed.documents import Workload
from speed.operations import count_operations
from speed.report import Row, Section
from speed.timing import interleave, settle

# Rows, inputs and outputs. Which shape is fastest depends on the caches.
_SHAPES = [(512, 384, 1024), (512, 1024, 1024), (1024, 1024, 2048)]
_SECONDS_PER_SHAPE = 0.2


def compare_with_peak(bench: Bench) -> Section:
    section = Section("Share of the cores' matmul peak")
    if not (find_spec("onnx") and find_spec("transformers")):
        section.notes.append("Skipped: it needs the export extra.")
    elif bench.cpu.manifest.layout != "packed":
        section.notes.append("Skipped: operations are counted for packed bundles only.")
    else:
        kinds: list[Precision] = ["int8", "fp32"]
        peaks = {kind: max(_rate(bench, kind, shape) for shape in _SHAPES) for kind in kinds}
        section.rows = [_row(bench, workload, peaks) for workload in bench.corpus.workloads]
        section.notes.append(
            "Peak: the fastest single run of a large matmul through onnxruntime. Operations are "
            "the multiplies and adds of the model's matmuls, without padding or repeats. Ideal "
            "time is each kind's operations over its peak; actual time is all of extract."
        )
    return section


def _row(bench: Bench, workload: Workload, peaks: dict[Precision, float]) -> Row:
    extractor, texts, unit = bench.cpu, workload.texts, workload.unit
    calls = {"ours": lambda index: extractor.extract(texts[index], unit=unit)}
    timings = interleave(calls, len(texts), bench.rounds)["ours"]
    prompt = extractor.manifest.template.decoder_prefix
    count = partial(count_operations, bench.config, prompt, _logits(bench))
    operations: dict[Precision, float] = {"int8": 0.0, "fp32": 0.0}
    for index in timings.seconds:
        for weights, attention in map(
            count, extractor.preparer.prepare(texts[index], unit).windows
        ):
            operations[extractor.manifest.precision] += weights / len(timings.seconds)
            operations["fp32"] += attention / len(timings.seconds)
    ideal = sum(operations[kind] / peak for kind, peak in peaks.items())
    return {
        "work": workload.name,
        **{f"{kind}_Gop": each / 1e9 for kind, each in operations.items()},
        **{f"{kind}_peak_Gop_per_s": peak / 1e9 for kind, peak in peaks.items()},
        "ideal_ms": 1000 * ideal,
        "actual_ms": 1000 / timings.per_second(),
        "percent_of_peak": 100 * ideal * timings.per_second(),
    }


def _logits(bench: Bench) -> int:
    from kse_edge.export.packed.head import sample_size

    return sample_size(bench.cpu.folder / "decoder.onnx") or int(bench.config["vocab_size"])


def _rate(bench: Bench, kind: Precision, shape: tuple[int, int, int]) -> float:
    """Operations a second, at best."""
    rows, inputs, outputs = shape
    values = np.random.default_rng(0).integers(0, 64, (rows + outputs, inputs))
    types = (np.uint8, np.int8) if kind == "int8" else (np.float32, np.float32)
    left, right = values[:rows].astype(types[0]), values[rows:].T.astype(types[1])
    path = bench.scratch / f"matmul-{kind}-{rows}-{inputs}-{outputs}.onnx"
    _write_matmul(path, "MatMulInteger" if kind == "int8" else "MatMul", left, right)
    graph = Graph(path, "cpu", bench.cpu.threads)
    settle()
    seconds: list[float] = []
    while sum(seconds) < _SECONDS_PER_SHAPE:
        start = time.perf_counter()
        graph.run({"left": left})
        seconds.append(time.perf_counter() - start)
    return 2 * rows * inputs * outputs / min(seconds)


def _write_matmul(path: Path, operator: str, left: Any, right: Any) -> None:
    """The right side is a constant, so that onnxruntime packs it once, as it does weights."""
    from onnx import helper, numpy_helper

    left_type = helper.np_dtype_to_tensor_dtype(left.dtype)
    graph = helper.make_graph(
        [helper.make_node(operator, ["left", "right"], ["product"])],
        "matmul",
        [helper.make_tensor_value_info("left", left_type, left.shape)],
        [helper.make_empty_tensor_value_info("product")],
        [numpy_helper.from_array(right, "right")],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    path.write_bytes(model.SerializeToString())
