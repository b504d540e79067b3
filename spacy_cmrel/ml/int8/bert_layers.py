"""BERT's layers as int8 ONNX nodes that leave little work between the matrix products.

The hidden states are packed: (token_count, hidden_size), with no padding. Attention alone works
on padded sequences, and one Gather both pads them and splits their heads.

Three of a layer's four products quantize their input by fixed steps, measured on sample texts.
That needs no pass to find a range, and the product's kernel applies the scales and the bias.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto
from torch import Tensor, nn

from .activations import ActivationStatistics
from .builder import (
    CONTRIB_DOMAIN,
    GELU_MINIMUM,
    GELU_ZERO_POINT,
    ZERO_POINT,
    GraphBuilder,
    quantize_weight,
)

Statistics = Mapping[nn.Module, ActivationStatistics]
_BERT_MODEL_TYPES = frozenset({"bert", "electra", "ernie", "roberta", "xlm-roberta"})


def has_bert_layers(config: Any) -> bool:
    """Return whether a transformer with this config has layers that compute what BERT's do."""
    return config.model_type in _BERT_MODEL_TYPES and config.hidden_act == "gelu"


class _LayerBuilder(GraphBuilder):
    """Adds the layers for a batch whose additive mask, (batch_size, 1, 1, length), is `padding`."""

    def __init__(self, padding: str, config: Any, statistics: Statistics) -> None:
        super().__init__("layers")
        node, integers = self.add_node, self.add_integers
        self.padding = padding
        self.statistics = statistics
        self.hidden_size = config.hidden_size
        self.head_count = head_count = config.num_attention_heads
        self.head_size = self.hidden_size // head_count
        zero, one, heads = (self.add_constant(value, np.int64) for value in (0, 1, head_count))
        is_token = node("Equal", node("Reshape", padding, integers(-1)), self.add_constant(0))
        counts = node("CumSum", node("Cast", is_token, to=TensorProto.INT64), zero)
        # (token_count,): each token's index in the flattened batch.
        self.padded_indices = node("Reshape", node("NonZero", is_token), integers(-1))
        # (batch_size, length): the inverse. Padding repeats its sequence's last token.
        packed_shape = node("Gather", node("Shape", padding), integers(0, 3))
        self.packed_indices = node("Reshape", node("Sub", counts, one), packed_shape)

        # (batch_size, head_count, length), for each of query, key and value: indices into their
        # product, viewed as (token_count * 3 * head_count, head_size).
        starts = node("Mul", self.packed_indices, integers(3 * head_count))
        self.split_indices = [
            node("Add", node("Unsqueeze", starts, integers(1)), self.add_constant(part, np.int64))
            for part in np.arange(3 * head_count).reshape(3, head_count, 1)
        ]
        # (token_count, head_count): indices into (batch_size * head_count * length, head_size).
        length = node("Gather", packed_shape, one)
        column = node("Unsqueeze", self.padded_indices, integers(1))
        sequence_heads = node(
            "Add", node("Mul", node("Div", column, length), heads), integers(*range(head_count))
        )
        self.merge_indices = node(
            "Add", node("Mul", sequence_heads, length), node("Mod", column, length)
        )

    def add_layer(self, hidden_states: str, layer: Any, output_center: Tensor | float) -> str:
        """Add a BertLayer. Its input and output are less the center of the next product's input."""
        attention, projection = layer.attention.self, layer.attention.output.dense
        expansion, reduction = layer.intermediate.dense, layer.output.dense
        inputs, contexts, middle = (
            self.statistics[linear] for linear in (attention.query, projection, expansion)
        )
        # Attention weights sum to 1, so scaling and centering the values does so to their mixture.
        value = attention.value
        weights = [attention.query.weight, attention.key.weight, (value.weight.T / contexts.step).T]
        value_bias = (value.bias - contexts.center) / contexts.step
        biases = [attention.query.bias, attention.key.bias, value_bias]
        steps = self.add_node("Mul", hidden_states, self.add_constant(1 / inputs.step))
        heads = self._add_static_linear(steps, inputs, torch.cat(weights), torch.cat(biases))
        attended = self._add_static_linear(
            self._add_attention(heads), contexts, projection.weight, projection.bias + inputs.center
        )
        hidden_states = self._add_residual_norm(
            attended, hidden_states, layer.attention.output.LayerNorm, middle.center
        )
        steps = self.add_node("Mul", hidden_states, self.add_constant(1 / middle.step))
        expanded = self._add_static_linear(steps, middle, expansion.weight, expansion.bias)
        # FastGelu is the tanh form, which is within 0.0005 of GELU.
        activations = self.add_node("FastGelu", expanded, domain=CONTRIB_DOMAIN)
        reduced = self._add_dynamic_linear(activations, reduction, reduction.bias + middle.center)
        return self._add_residual_norm(
            reduced, hidden_states, layer.output.LayerNorm, output_center
        )

    def _add_static_linear(
        self, steps: str, statistics: ActivationStatistics, weight: Tensor, bias: Tensor
    ) -> str:
        """Add a linear layer whose input x is given as steps = (x - center) / step."""
        mean, center, step = statistics
        quantized = quantize_weight((weight * step).T.numpy())
        # The bias makes the output exact at the mean input, which cancels most rounding error.
        bias = (
            bias
            + weight @ mean
            - torch.from_numpy(quantized.dequantize().T) @ ((mean - center) / step)
        )
        zero_point = self.add_constant(ZERO_POINT, np.uint8)
        values = self.add_node("QuantizeLinear", steps, self.add_constant(1), zero_point)
        return self.add_int8_matmul(
            values, ZERO_POINT, self.add_weight(quantized), self.add_constant(bias)
        )

    def _add_dynamic_linear(self, activations: str, linear: nn.Linear, bias: Tensor) -> str:
        """Add the linear layer after GELU, whose output varies too much for a fixed step."""
        quantized = quantize_weight(linear.weight.T.numpy())
        error = linear.weight - torch.from_numpy(quantized.dequantize().T)
        bias = bias + error @ self.statistics[linear].mean
        tensor = self.quantize_activations(
            activations, linear.in_features, GELU_ZERO_POINT, GELU_MINIMUM
        )
        product = self.add_scaled_matmul(tensor, self.add_weight(quantized))
        return self.add_node("Add", product, self.add_constant(bias))

    def _add_attention(self, heads: str) -> str:
        """Add attention over the concatenated queries, keys and values."""
        node, head_shape = self.add_node, self.add_integers(-1, self.head_size)
        heads = node("Reshape", heads, head_shape)
        query, key, value = (node("Gather", heads, indices) for indices in self.split_indices)
        logits = node(
            "FusedMatMul", query, key, transB=1, alpha=self.head_size**-0.5, domain=CONTRIB_DOMAIN
        )
        context = node("MatMul", node("Softmax", node("Add", logits, self.padding)), value)
        context = node("Gather", node("Reshape", context, head_shape), self.merge_indices)
        return node("Reshape", context, self.add_integers(-1, self.hidden_size))

    def _add_residual_norm(
        self, tensor: str, residual: str, norm: nn.LayerNorm, center: Tensor | float
    ) -> str:
        # ONNX Runtime's fused SkipLayerNormalization is slower on a CPU than these two nodes.
        parameters = map(self.add_constant, (norm.weight, norm.bias - center))
        total = self.add_node("Add", tensor, residual)
        return self.add_node("LayerNormalization", total, *parameters, epsilon=norm.eps)


@torch.no_grad()
def append_bert_layers(model: onnx.ModelProto, transformer: Any, statistics: Statistics) -> None:
    """Append the transformer's layers to a graph from (ids, additive mask) to its embeddings.

    statistics: from `measure_activations`.
    """
    graph, layers = model.graph, transformer.encoder.layer
    builder = _LayerBuilder(graph.input[1].name, transformer.config, statistics)
    builder.nodes[:0] = graph.node
    centers = [statistics[layer.attention.self.query].center for layer in layers]
    shape = builder.add_integers(-1, builder.hidden_size)
    embeddings = builder.add_node("Reshape", graph.output[0].name, shape)
    embeddings = builder.add_node("Gather", embeddings, builder.padded_indices)
    hidden_states = builder.add_node("Sub", embeddings, builder.add_constant(centers[0]))
    output_centers: list[Tensor | float] = [*centers[1:], 0.0]
    for layer, output_center in zip(layers, output_centers, strict=True):
        hidden_states = builder.add_layer(hidden_states, layer, output_center)
    graph.output[0].name = builder.add_node("Gather", hidden_states, builder.packed_indices)
    builder.replace_nodes(model)
