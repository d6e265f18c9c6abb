"""The nodes that touch weights, in float or in integer arithmetic."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto, numpy_helper

from kse_edge.export.packed.builder import GraphBuilder
from kse_edge.export.packed.quantization import QuantizedMatrix
from kse_edge.export.packed.t5 import EMBEDDING, T5Weights
from kse_edge.runtime.arrays import Ints

# Some of a matrix's outputs, or all.
Outputs = range | Ints | None

_ZERO_POINT = np.uint8(128)


class FloatArithmetic:
    """Float weights. Rows are always [rows, channels].

    `reader` names the matrix that will multiply a result, for arithmetic that scales its inputs.
    Nodes that depend on weights alone run once, as onnxruntime loads the graph.
    """

    def __init__(self, graph: GraphBuilder, weights: T5Weights) -> None:
        self.graph, self.weights = graph, weights

    def parameter(self, name: str) -> str:
        return self.graph.weight(name, self.weights[name])

    def embed(self, ids: str) -> str:
        return self.graph("Gather", self.parameter(EMBEDDING), ids)

    def norm(self, rows: str, name: str, reader: str | None, factor: float = 1.0) -> str:
        gain = self._scaled_for(reader, self.graph("Mul", self.parameter(name), factor))
        epsilon = self.weights.config.layer_norm_epsilon
        return self.graph("SimplifiedLayerNormalization", rows, gain, axis=-1, epsilon=epsilon)

    def linear(
        self, rows: str, name: str, reader: str | None = None, outputs: Outputs = None
    ) -> str:
        matrix = self.graph("Transpose", self._slice(self.parameter(name), outputs))
        return self.graph("MatMul", rows, matrix)

    def _scaled_for(self, reader: str | None, gain: str) -> str:
        return gain

    def _slice(self, tensor: str, outputs: Outputs, axis: int = 0) -> str:
        if outputs is None:
            return tensor
        if not isinstance(outputs, range):
            return self.graph("Gather", tensor, outputs, axis=axis)
        return self.graph("Slice", tensor, [outputs.start], [outputs.stop], [axis])


class DequantizedArithmetic(FloatArithmetic):
    """Integer weights, cast to float at load time."""

    def __init__(
        self, graph: GraphBuilder, weights: T5Weights, matrices: Mapping[str, QuantizedMatrix]
    ) -> None:
        super().__init__(graph, weights)
        self.matrices = matrices

    def embed(self, ids: str) -> str:
        graph = self.graph
        rows = graph("Cast", graph("Gather", self._values(EMBEDDING), ids), to=TensorProto.FLOAT)
        token_scale = graph("Gather", self._output_scale(EMBEDDING), graph("Unsqueeze", ids, [1]))
        return graph("Mul", graph("Mul", rows, token_scale), self._input_scale(EMBEDDING))

    def linear(
        self, rows: str, name: str, reader: str | None = None, outputs: Outputs = None
    ) -> str:
        scale = self._scaled_for(reader, self._slice(self._output_scale(name), outputs))
        # Only the embedding is stored as [outputs, inputs], for the sake of its look-ups.
        if name == EMBEDDING:
            values = self.graph("Transpose", self._slice(self._values(name), outputs))
        else:
            values = self._slice(self._values(name), outputs, axis=1)
        return self._multiply(rows, name, values, scale)

    def _multiply(self, rows: str, name: str, values: str, output_scale: str) -> str:
        input_scale = self.graph("Unsqueeze", self._input_scale(name), [1])
        matrix = self.graph("Mul", self._dequantize(values, output_scale), input_scale)
        return self.graph("MatMul", rows, matrix)

    def _dequantize(self, values: str, output_scale: str) -> str:
        return self.graph("Mul", self.graph("Cast", values, to=TensorProto.FLOAT), output_scale)

    def _values(self, name: str) -> str:
        values = self.matrices[name].values
        return self.graph.weight(f"{name}:values", values if name == EMBEDDING else values.T)

    def _output_scale(self, name: str) -> str:
        return self.graph.weight(f"{name}:output_scale", self.matrices[name].output_scale)

    def _input_scale(self, name: str) -> str:
        return self.graph.weight(f"{name}:input_scale", self.matrices[name].input_scale)


class IntegerArithmetic(DequantizedArithmetic):
    """Integer matmuls. A matrix's input scale is folded into whatever produces its input.

    No row's rounding depends on another row, so no score depends on its batch.
    """

    def _multiply(self, rows: str, name: str, values: str, output_scale: str) -> str:
        if self.matrices[name].values.dtype != np.int8:
            return self.graph("MatMul", rows, self._dequantize(values, output_scale))
        rounded, step = self._quantize(rows, self.matrices[name].input_step)
        return self.graph("MatMulIntegerToFloat", rounded, values, step, output_scale, _ZERO_POINT)

    def _quantize(self, rows: str, fixed_step: float | None) -> tuple[str, str | float]:
        graph = self.graph
        if fixed_step is not None:
            return graph("QuantizeLinear", rows, fixed_step, _ZERO_POINT), fixed_step
        steps = graph("Div", graph("ReduceMax", graph("Abs", rows), [1], keepdims=0), 127.0)
        fill = numpy_helper.from_array(np.array([_ZERO_POINT]))
        zero_points = graph("ConstantOfShape", graph("Shape", steps), value=fill)
        rounded = graph("QuantizeLinear", rows, steps, zero_points, axis=0)
        return rounded, graph("Unsqueeze", steps, [1])

    def _scaled_for(self, reader: str | None, gain: str) -> str:
        return self.graph("Mul", gain, self._input_scale(reader)) if reader else gain
