"""The encoder and decoder as one Thinc Model, which trains and predicts on normalized windows."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from multiprocessing.reduction import ForkingPickler
from typing import TYPE_CHECKING, Any

import safetensors.torch
import srsly
import torch
from thinc.api import Model, PyTorchShim, get_torch_default_device

from ..errors import InputError
from ..layers.adversarial import run_fgm_step
from ..layers.conditioning import ResidualAttentionLayer
from ..layers.decoder import DecodeOptions, Decoder, WindowPrediction
from ..layers.heads import DecoderConfig
from ..layers.kernels import FastKernels
from ..layers.masking import mask_tokens
from ..layers.types import Head, WindowTargets
from .batching import batch_by_padded_size, reduce_for_worker, run_batches
from .int8.encoder import Int8Encoder
from .int8.onnx_module import OnnxModule
from .precision import autocast_to, get_inference_dtype, get_training_dtype

if TYPE_CHECKING:  # an optimized pipeline does not need transformers
    from .encoder import Encoder

TOKENS_PER_BATCH = {"int8": 512, "cpu": 1024, "cuda": 16384}
MAX_CPU_PADDING = 64  # positions, which cost about as much as starting another batch
_STORED_CONFIG_KEYS = ("width", "predicates", "labels", "max_width")  # DecoderConfig's fields


class DecoderShim(PyTorchShim):
    """Saves the decoder's config with its weights, so that loading can build it first."""

    def __init__(self, build_head: Callable[[DecoderConfig], Head], joint_entities: bool) -> None:
        super().__init__(None)
        self.build_head = build_head
        self.joint_entities = joint_entities

    def build(self, config: DecoderConfig) -> None:
        """Create the decoder, with initial weights."""
        self.cfg = dict(zip(_STORED_CONFIG_KEYS, config, strict=True))
        head = self.build_head(config) if config.predicate_count else None
        decoder = Decoder(head, config, joint_entities=self.joint_entities)
        self._model = decoder.to(get_torch_default_device())

    def to_bytes(self) -> bytes:
        """Return the config, the weights and any ONNX graphs, as msgpack."""
        weights = safetensors.torch.save(self._model.state_dict()) if self._model else None
        modules = self._model.named_modules() if self._model else ()
        graphs = {name: module.onnx for name, module in modules if isinstance(module, OnnxModule)}
        return srsly.msgpack_dumps({"shape": self.cfg, "weights": weights, "graphs": graphs})

    def from_bytes(self, data: bytes) -> DecoderShim:
        """Restore what `to_bytes` returned, and return this shim."""
        saved = srsly.msgpack_loads(data)
        if saved["weights"]:
            self.build(DecoderConfig(*(saved["shape"][key] for key in _STORED_CONFIG_KEYS)))
            for name, onnx in saved.get("graphs", {}).items():
                self._model.set_submodule(name, OnnxModule(onnx))
            self._model.load_state_dict(safetensors.torch.load(saved["weights"]))
        return self


def _forward(
    model: Extractor, texts: Sequence[str], is_train: bool
) -> tuple[list[WindowPrediction], Any]:
    return model.predict_windows(texts, DecodeOptions()), None


class Extractor(Model):
    """Maps normalized windows to WindowPredictions. It trains through torch's autograd."""

    def __init__(
        self,
        encoder: Encoder | Int8Encoder,
        build_head: Callable[[DecoderConfig], Head],
        *,
        max_width: int,
        joint_entities: bool,
    ) -> None:
        super().__init__(
            "cmrel",
            _forward,
            layers=[encoder],
            shims=[DecoderShim(build_head, joint_entities)],
            attrs={"max_width": max_width},
        )
        self.scaler: torch.amp.GradScaler | None = None

    @property
    def encoder(self) -> Encoder | Int8Encoder:
        """The encoder, in either form."""
        return self.layers[0]  # type: ignore[return-value]

    @property
    def optimized(self) -> bool:
        """Whether the encoder has int8 weights."""
        return isinstance(self.encoder, Int8Encoder)

    @property
    def trainable_encoder(self) -> Encoder:
        """The encoder. Raises InputError if it has int8 weights."""
        if isinstance(self.encoder, Int8Encoder):
            raise InputError(
                "An optimized pipeline cannot be trained. Use the one it was made from."
            )
        return self.encoder

    @property
    def decoder(self) -> Decoder:
        """The decoder. Raises ValueError before initialization."""
        if self.shims[0]._model is None:
            raise ValueError("cmrel is not trained. Load a trained pipeline, or initialize it.")
        return self.shims[0]._model

    @property
    def network(self) -> torch.nn.Module:
        """The decoder and the encoder as one torch module."""
        return torch.nn.ModuleList([self.decoder, self.encoder.network])

    @property
    def device(self) -> torch.device:
        """The device of the weights."""
        return self.decoder.entities.bias.device

    def build(
        self, *, predicate_count: int, label_count: int, targets: Sequence[WindowTargets]
    ) -> None:
        """Load the pretrained encoder, and create a decoder whose biases fit the targets."""
        self.trainable_encoder.load_pretrained()
        hidden_size = self.encoder.get_dim("nO")
        config = DecoderConfig(hidden_size, predicate_count, label_count, self.attrs["max_width"])
        self.shims[0].build(config)  # type: ignore[attr-defined]
        if self.decoder.head:
            self.decoder.head.set_priors(targets)

    def get_parameter_groups(self) -> dict[str, list[torch.nn.Parameter]]:
        """Return the parameters by the name of their learning rate: encoder, head or attention."""
        attention = dict.fromkeys(
            parameter
            for module in self.decoder.modules()
            if isinstance(module, ResidualAttentionLayer)
            for parameter in module.parameters()
        )
        return {
            "encoder": list(self.trainable_encoder.transformer.parameters()),
            "head": [p for p in self.decoder.parameters() if p not in attention],
            "attention": list(attention),
        }

    def accumulate_gradients(
        self,
        texts: Sequence[str],
        targets: Sequence[WindowTargets],
        *,
        dropout: float = 0.0,
        adversarial: float = 0.0,
        masking: float = 0.0,
    ) -> torch.Tensor:
        """Add the batch's gradients to the parameters', and return its loss, still on the device.

        adversarial: the epsilon of an FGM step, or 0 for none.
        masking: the probability that a token is replaced by [MASK].
        """
        for module in self.network.modules():
            module.training = True
            if isinstance(module, torch.nn.Dropout):
                module.p = dropout
        forward_backward = partial(self._forward_backward, texts, targets)
        embedding = self.trainable_encoder.transformer.get_input_embeddings()
        pieces = self.trainable_encoder.pieces
        with (
            mask_tokens(embedding, masking, pieces.mask_id, pieces.special_ids)
            if masking
            else nullcontext()
        ):
            if adversarial:
                return run_fgm_step(forward_backward, embedding, adversarial)
            return forward_backward()

    def _forward_backward(
        self, texts: Sequence[str], targets: Sequence[WindowTargets]
    ) -> torch.Tensor:
        dtype = get_training_dtype(self.device)
        with autocast_to(self.device, dtype):
            with self._use_fast_kernels():  # not the head, whose checkpoints sample dropout again
                batch = self.trainable_encoder.encode(texts)
            loss = self.decoder.compute_loss(batch, targets)
        if dtype == torch.float16:
            self.scaler = self.scaler or torch.amp.GradScaler(self.device.type)
        (self.scaler.scale(loss) if self.scaler else loss).backward()
        return loss.detach()

    def _use_fast_kernels(self) -> Any:
        # An int8 model leaves torch so little that preparing oneDNN's kernels is a net loss.
        return FastKernels() if self.device.type == "cpu" and not self.optimized else nullcontext()

    def predict_windows(
        self, texts: Sequence[str], options: DecodeOptions, *, half_precision: bool = False
    ) -> list[WindowPrediction]:
        """Return one WindowPrediction for each normalized window in texts, in input order.

        half_precision: use float16 or bfloat16 if the device has units for it.
        """
        if self.decoder.training:
            self.network.eval()
        dtype = torch.float32
        if half_precision and not self.optimized:
            dtype = get_inference_dtype(self.device, self.encoder.get_dim("nO"))

        def predict_batch(indices: list[int]) -> list[WindowPrediction]:
            with torch.no_grad(), self._use_fast_kernels():
                return self.decoder.decode(
                    self.encoder.encode([texts[i] for i in indices]), options
                )

        backend = "int8" if self.optimized else self.device.type
        max_tokens = TOKENS_PER_BATCH.get(backend, 4096)
        max_padding = MAX_CPU_PADDING if backend == "cpu" else math.inf
        batches = list(batch_by_padded_size(texts, max_tokens, max_padding))
        with autocast_to(self.device, dtype):  # one context, so each weight is cast once
            results = run_batches(predict_batch, batches, parallel=self.optimized)
        predictions = dict(zip(chain(*batches), chain(*results), strict=True))
        return [predictions[i] for i in range(len(texts))]


ForkingPickler.register(Extractor, reduce_for_worker)
