"""Appending nodes to an ONNX graph, among them int8 matrix products.

ONNX Runtime's own quantizer gives a whole batch one scale. BERT has a few very large activations,
so that loses most of the precision, and makes a text's result depend on its batch. Here a scale is
either fixed or a single token's.
"""

from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

CONTRIB_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators
# Seven bits: on processors without VNNI, a sum of two products of eight would saturate.
MAX_WEIGHT = 63
ZERO_POINT = 128
GELU_ZERO_POINT = 32  # GELU's output is never far below zero
GELU_MINIMUM = -0.17
MIN_SCALE = 1e-12


class QuantizedTensor(NamedTuple):
    """A tensor that stands for (values - zero_point) * scales. The strings are tensor names."""

    values: str  # (..., size), uint8
    scales: str  # (..., 1)
    zero_point: int


class QuantizedWeight(NamedTuple):
    """A matrix that stands for values * scales."""

    values: np.ndarray  # (input_size, output_size), integers up to MAX_WEIGHT
    scales: np.ndarray  # (output_size,)

    def dequantize(self) -> np.ndarray:
        """Return the float32 matrix."""
        return self.values * self.scales


def quantize_weight(weight: np.ndarray) -> QuantizedWeight:
    """Return a float32 matrix, (input_size, output_size), rounded with one scale a column."""
    scales = np.maximum(np.abs(weight).max(0), MIN_SCALE) / MAX_WEIGHT
    return QuantizedWeight(np.rint(weight / scales), scales)


class GraphBuilder:
    """Collects nodes and constants. Each `add_` method returns the name of the new tensor.

    prefix: starts each new name, and must differ between the builders of one graph.
    """

    def __init__(self, prefix: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._names = (f"{prefix}_{index}" for index in count())

    def add_constant(self, value: Any, dtype: Any = np.float32) -> str:
        """Add an initializer."""
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), next(self._names)))
        return self.constants[-1].name

    def add_integers(self, *values: int) -> str:
        """Add a one-dimensional int64 initializer, such as a shape or a list of axes."""
        return self.add_constant(values, np.int64)

    def add_node(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        """Add an operator with one output."""
        self.nodes.append(helper.make_node(op_type, inputs, [next(self._names)], **attributes))
        return self.nodes[-1].output[0]

    def add_weight(self, weight: QuantizedWeight) -> tuple[str, str]:
        """Add a weight, and return the names of its values and its scales."""
        return self.add_constant(weight.values, np.int8), self.add_constant(weight.scales)

    def add_int8_matmul(
        self, values: str, zero_point: int, weight: tuple[str, str], bias: str = ""
    ) -> str:
        """Add (values - zero_point) @ weight + bias in float32. weight: from `add_weight`."""
        one, zero = self.add_constant(1), self.add_constant(zero_point, np.uint8)
        inputs = values, weight[0], one, weight[1], zero, "", bias
        return self.add_node("MatMulIntegerToFloat", *inputs, domain=CONTRIB_DOMAIN)

    def add_scaled_matmul(self, tensor: QuantizedTensor, weight: tuple[str, str]) -> str:
        """Add tensor @ weight in float32. weight: from `add_weight`."""
        product = self.add_int8_matmul(tensor.values, tensor.zero_point, weight)
        return self.add_node("Mul", product, tensor.scales)

    def quantize_activations(
        self, tensor: str, size: int, zero_point: int = ZERO_POINT, minimum: float | None = None
    ) -> QuantizedTensor:
        """Return tensor as uint8, with one scale for each vector along its last axis.

        size: the length of that axis.
        minimum: a negative lower bound of the values, which saves a pass over them.
        """
        node, constant, axes = self.add_node, self.add_constant, self.add_integers(-1)
        bounds = [node("Mul", node("ReduceMax", tensor, axes), constant(1 / (255 - zero_point)))]
        if minimum is None:
            bounds.append(node("Mul", node("ReduceMin", tensor, axes), constant(-1 / zero_point)))
        scales = node("Max", *bounds, constant(-minimum / zero_point if minimum else MIN_SCALE))
        zero_points = node("Expand", constant(zero_point, np.uint8), node("Shape", scales))
        values = node("QuantizeLinear", tensor, scales, zero_points, axis=-1, block_size=size)
        return QuantizedTensor(values, scales, zero_point)

    def replace_nodes(self, model: onnx.ModelProto) -> None:
        """Make the collected nodes the model's, and drop the initializers that they do not use."""
        graph, used = model.graph, {name for node in self.nodes for name in node.input}
        constants = [c for c in (*graph.initializer, *self.constants) if c.name in used]
        graph.CopyFrom(
            helper.make_graph(self.nodes, graph.name, graph.input, graph.output, constants)
        )
        if all(opset.domain != CONTRIB_DOMAIN for opset in model.opset_import):
            model.opset_import.append(helper.make_opsetid(CONTRIB_DOMAIN, 1))
