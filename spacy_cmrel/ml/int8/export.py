"""Exporting a trained model's encoder, and its head's heavy layers, as int8 ONNX graphs."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ...layers.conditioning import Conditioning
from ..model import Extractor
from .activations import measure_activations
from .bert_layers import append_bert_layers, has_bert_layers
from .encoder import Int8Encoder
from .onnx_module import OnnxModule
from .quantize import quantize_graph

OPSET = 21  # the first with blocked quantization
BATCH_SIZE, SEQUENCE_LENGTH = 3, 17  # of the traced inputs; any sizes would do but 0 and 1
_TOKEN_AXES = {0: "batch_size", 1: "length"}


def _export_module(
    module: nn.Module, inputs: Sequence[Tensor], axes: Sequence[dict[int, str]]
) -> onnx.ModelProto:
    """Return the module's quantized graph. axes: each input's dynamic axes, with their names."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            program = torch.onnx.export(
                module.eval(),
                tuple(inputs),
                dynamic_shapes=tuple(axes),
                opset_version=OPSET,
                verbose=False,
            )
    finally:
        logger.setLevel(level)
    assert program
    model = program.model_proto
    quantize_graph(model)
    graph = model.graph
    for message in (*graph.node, *graph.input, *graph.output, *graph.initializer):
        message.ClearField("metadata_props")  # stack traces, with the paths of this machine
    return model


def export_encoder(encoder: Any, texts: Sequence[str]) -> bytes:
    """Return the int8 graph of an Encoder's network, with the same inputs and output.

    texts: normalized windows on which to measure the activations' ranges.
    """
    ids = torch.zeros(BATCH_SIZE, SEQUENCE_LENGTH, dtype=torch.long)
    inputs = [ids, torch.zeros(BATCH_SIZE, 1, 1, SEQUENCE_LENGTH)]
    axes = [_TOKEN_AXES, {0: "batch_size", 3: "length"}]
    network, transformer = encoder.network.eval(), encoder.transformer
    if not has_bert_layers(transformer.config):
        return _export_module(network, inputs, axes).SerializeToString()
    layers, transformer.encoder.layer = transformer.encoder.layer, nn.ModuleList()
    try:
        model = _export_module(network, inputs, axes)  # the embeddings, which differ by model type
    finally:
        transformer.encoder.layer = layers
    append_bert_layers(model, transformer, measure_activations(encoder, texts))
    return model.SerializeToString()


def _export_conditioning(layers: Conditioning, hidden_size: int) -> bytes:
    inputs = [
        torch.zeros(BATCH_SIZE, SEQUENCE_LENGTH, hidden_size),
        torch.zeros(BATCH_SIZE, hidden_size),
        torch.zeros(BATCH_SIZE, SEQUENCE_LENGTH, dtype=torch.long),
        torch.ones(BATCH_SIZE, SEQUENCE_LENGTH, dtype=torch.bool),
        torch.zeros(SEQUENCE_LENGTH, hidden_size),
    ]
    axes = [_TOKEN_AXES, {0: "batch_size"}, _TOKEN_AXES, _TOKEN_AXES, {0: "length"}]
    return _export_module(layers, inputs, axes).SerializeToString()


def export_int8_model(source: Extractor, target: Extractor, texts: Sequence[str]) -> None:
    """Set the weights of target, which has source's head and an Int8Encoder, from source's.

    texts: as for `export_encoder`.
    """
    encoder = source.trainable_encoder
    assert isinstance(target.encoder, Int8Encoder)
    target.encoder.shim.set_graph(
        onnx=export_encoder(encoder, texts),
        vocab=encoder.tokenizer.get_vocab(),
        positions=encoder.positions.detach().numpy(),
    )
    target.shims[0].from_bytes(source.shims[0].to_bytes())
    for name, module in source.decoder.named_modules():
        if isinstance(module, Conditioning) and list(module.parameters()):
            graph = _export_conditioning(module, encoder.transformer.config.hidden_size)
            target.decoder.set_submodule(name, OnnxModule(graph))
