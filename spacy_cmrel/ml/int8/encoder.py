"""The encoder of an optimized pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import srsly
import torch
from thinc.api import Model, Shim, get_torch_default_device

from ...layers.types import EncoderOutput
from ..wordpiece import CharPieceEncoder, get_max_length
from .onnx_module import OnnxModule


class OnnxEncoderShim(Shim):
    """The graph, with what its input and the head need of the source encoder."""

    def __init__(self) -> None:
        super().__init__(None)

    def set_graph(self, onnx: bytes, vocab: dict[str, int], positions: np.ndarray) -> None:
        """Store the graph, word piece ids and position embeddings, under these names."""
        self.cfg = {"onnx": onnx, "vocab": vocab, "positions": positions}
        self.graph, self.pieces = OnnxModule(onnx), CharPieceEncoder(vocab, pad_to=1)
        self.positions = torch.tensor(positions, device=get_torch_default_device())

    def to_bytes(self) -> bytes:
        """Return the serialized arguments of `set_graph`."""
        return srsly.msgpack_dumps(self.cfg)

    def from_bytes(self, data: bytes) -> OnnxEncoderShim:
        """Load the result of `to_bytes`, and return this shim."""
        if saved := srsly.msgpack_loads(data):
            self.set_graph(**saved)
        return self


def _forward(model: Int8Encoder, texts: Sequence[str], is_train: bool) -> tuple[EncoderOutput, Any]:
    return model.encode(texts), None


class Int8Encoder(Model):
    """An encoder that runs an int8 graph in ONNX Runtime. It cannot be trained."""

    def __init__(self) -> None:
        super().__init__("int8_encoder", _forward, shims=[OnnxEncoderShim()])

    @property
    def shim(self) -> OnnxEncoderShim:
        """The holder of the graph and its tables."""
        return self.shims[0]  # type: ignore[return-value]

    @property
    def network(self) -> OnnxModule:
        """The graph as a function of piece ids and an additive mask."""
        return self.shim.graph

    @property
    def max_length(self) -> int | None:
        """The maximum number of characters in a window, or None until a graph is loaded."""
        return get_max_length(self.shim.positions) if self.shim.cfg else None

    def encode(self, texts: Sequence[str]) -> EncoderOutput:
        """Return the encoding of a batch of normalized windows."""
        return self.shim.pieces.encode(texts, self.network, self.shim.positions)
