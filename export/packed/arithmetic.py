"""The nodes that touch weights, in float or in integer arithmetic."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto, numpy_helper

from kse_edge.export.packed.builder import GraphBuilder
from kse_edge.export.packed.quantization import QuantizedMatrix
from kse_edge.export.packed.t5 import EMBEDDING, T5Weights

_ZERO_POINT = np.uint8(128)


class FloatArithmetic:
    """Float weights. Rows are always [rows, channels].

    `reader` names the matrix that will multiply a result, for arithmetic that scales its inputs.
    """

    def __init__(self, graph: GraphBuilder, weights: T5Weights) -> None:
        self.graph, self.weights = graph, weights

    def parameter(self, name: str) -> str:
        return self.graph.weight(name, self.weights[name])

    def embed(self, ids: str) -> str:
        return self.graph("Gather", self.parameter(EMBEDDING), ids)

    def norm(self, rows: str, name: str, reader: str, factor: float = 1.0) -> str:
        gain = self._scaled_for(reader, self.graph("Mul", self.parameter(name), factor))
        epsilon = self.weights.config.layer_norm_epsilon
        return self.graph("SimplifiedLayerNormalization", rows, gain, axis=-1, epsilon=epsilon)

    def linear(self, rows: str, name: str, reader: str | None = None) -> str:
        return self.graph("MatMul", rows, self.graph("Transpose", self.parameter(name)))

    def _scaled_for(self, reader: str | None, gain: str) -> str:
        return gain


class DequantizedArithmetic(FloatArithmetic):
    """Integer weights that onnxruntime turns into floats once, as it loads the graph."""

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

    def linear(self, rows: str, name: str, reader: str | None = None) -> str:
        input_scale = self.graph("Unsqueeze", self._input_scale(name), [1])
        matrix = self.graph("Mul", self._dequantize(name, self._output_scale(name)), input_scale)
        return self.graph("MatMul", rows, matrix)

    def _dequantize(self, name: str, output_scale: str) -> str:
        values = self.graph("Cast", self._operand(name), to=TensorProto.FLOAT)
        return self.graph("Mul", values, output_scale)

    def _operand(self, name: str) -> str:
        """[inputs, outputs]. Only the embedding is stored the other way, for its look-ups."""
        values = self._values(name)
        return self.graph("Transpose", values) if name == EMBEDDING else values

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

    def linear(self, rows: str, name: str, reader: str | None = None) -> str:
        scale = self._scaled_for(reader, self._output_scale(name))
        if self.matrices[name].values.dtype != np.int8:
            return self.graph("MatMul", rows, self._dequantize(name, scale))
        quantized, step = self._quantize(rows, self.matrices[name].input_step)
        matrix = self._operand(name)
        return self.graph("MatMulIntegerToFloat", quantized, matrix, step, scale, _ZERO_POINT)

    def _quantize(self, rows: str, fixed_step: float | None) -> tuple[str, str | float]:
        graph = self.graph
        if fixed_step is not None:
            return graph("QuantizeLinear", rows, fixed_step, _ZERO_POINT), fixed_step
        steps = graph("Div", graph("ReduceMax", graph("Abs", rows), [1], keepdims=0), 127.0)
        fill = numpy_helper.from_array(np.array([_ZERO_POINT]))
        zero_points = graph("ConstantOfShape", graph("Shape", steps), value=fill)
        quantized = graph("QuantizeLinear", rows, steps, zero_points, axis=0)
        return quantized, graph("Unsqueeze", steps, [1])

    def _scaled_for(self, reader: str | None, gain: str) -> str:
        return self.graph("Mul", gain, self._input_scale(reader)) if reader else gain
