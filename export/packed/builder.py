"""Assemble ONNX graphs whose large tensors live in one file that they all share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from kse_edge.runtime.engine.packed import WEIGHTS_FILE

_OPSET = 18
_IR_VERSION = 9
_CONTRIB_OPERATORS = {"FastGelu", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_ALIGNMENT = 64

Shape = Sequence[int | str]


class WeightsFile:
    """Writes each named tensor once, however many graphs refer to it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._references: dict[str, TensorProto] = {}

    def store(self, name: str, array: NDArray[Any]) -> TensorProto:
        if name not in self._references:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            reference = TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
            )
            place = {"location": WEIGHTS_FILE, "offset": self._file.tell(), "length": array.nbytes}
            for key, value in place.items():
                reference.external_data.add(key=key, value=str(value))
            self._file.write(array.tobytes())
            self._references[name] = reference
        return self._references[name]


class GraphBuilder:
    """Values are referred to by name. Any other operand becomes a constant."""

    def __init__(self, weights: WeightsFile) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._initializers: dict[str, TensorProto] = {}
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._results: dict[str, str] = {}

    def input(self, name: str, shape: Shape, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, shape: Shape, value: str) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))

    def weight(self, name: str, array: NDArray[Any]) -> str:
        self._initializers[name] = self._weights.store(name, array)
        return name

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """Add a node, unless the same one is there already, and return its output."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        key = repr((operator, inputs, attributes))
        if key not in self._results:
            name = self._results[key] = f"{operator}_{len(self._nodes)}"
            domain = "com.microsoft" if operator in _CONTRIB_OPERATORS else None
            node = helper.make_node(operator, inputs, [name], name, domain=domain, **attributes)
            self._nodes.append(node)
        return self._results[key]

    def save(self, path: Path) -> None:
        initializers = list(self._initializers.values())
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, self._outputs, initializers)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="kse-edge"
        )
        path.write_bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        key = repr((array.dtype, array.shape, array.tobytes()))
        if key not in self._results:
            name = self._results[key] = f"constant_{len(self._initializers)}"
            self._initializers[name] = numpy_helper.from_array(array, name)
        return self._results[key]
