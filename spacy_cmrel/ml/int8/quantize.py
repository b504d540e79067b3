"""Quantizing the weights of any ONNX graph."""

from functools import cache

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .builder import GELU_ZERO_POINT, ZERO_POINT, GraphBuilder, quantize_weight


def quantize_graph(model: onnx.ModelProto) -> None:
    """Rewrite the model's products with weights in int8, and its embedding tables in float16."""
    builder = GraphBuilder("int8")
    matrices = {
        tensor.name: numpy_helper.to_array(tensor)
        for tensor in model.graph.initializer
        if len(tensor.dims) == 2 and tensor.data_type == TensorProto.FLOAT
    }
    quantize_activations = cache(builder.quantize_activations)
    # ALBERT's layers share their weights.
    add_weight = cache(lambda name: builder.add_weight(quantize_weight(matrices[name])))
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            size, output_size = matrices[node.input[1]].shape
            # A product that narrows its input follows a feed-forward block's activation function.
            zero_point = GELU_ZERO_POINT if size > output_size else ZERO_POINT
            activations = quantize_activations(node.input[0], size, zero_point)
            builder.add_scaled_matmul(activations, add_weight(node.input[1]))
            builder.nodes[-1].output[0] = node.output[0]
        elif node.op_type == "Gather" and node.input[0] in matrices:
            table = builder.add_constant(matrices[node.input[0]], np.float16)
            vectors = builder.add_node("Gather", table, node.input[1])
            builder.nodes[-1].attribute.extend(node.attribute)
            builder.nodes.append(
                helper.make_node("Cast", [vectors], node.output, to=TensorProto.FLOAT)
            )
        else:
            builder.nodes.append(node)
    builder.replace_nodes(model)
