"""Faster CPU implementations of the three torch functions that dominate an encoder's time."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

MIN_ONEDNN_MULTIPLICATIONS = 1 << 24  # below this, calling oneDNN costs more than it saves


def apply_dropout(
    inputs: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Return `F.dropout`, sampling a byte and not a float an element. p is rounded to 256ths."""
    cutoff = round(p * 256)
    if not training or not 0 < cutoff < 256:
        return F.dropout(inputs, p, training)
    random_bits = torch.empty(-(-inputs.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
    keep_mask = random_bits.view(torch.uint8)[: inputs.numel()].view(inputs.shape) >= cutoff
    return inputs * keep_mask.view(torch.uint8).to(inputs.dtype).mul_(256 / (256 - cutoff))


def compute_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    **options: Any,
) -> Tensor:
    """Return `F.scaled_dot_product_attention`, without its fallback to float32 under dropout."""
    is_additive = attn_mask is not None and attn_mask.is_floating_point()
    if not (dropout_p and is_additive) or options.get("is_causal") or options.get("enable_gqa"):
        return F.scaled_dot_product_attention(query, key, value, attn_mask, dropout_p, **options)
    logits = (query * (options.get("scale") or query.shape[-1] ** -0.5)) @ key.mT
    return (
        apply_dropout((logits.float() + attn_mask).softmax(-1).to(value.dtype), dropout_p) @ value
    )


def apply_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `F.linear`, in float32 inference by oneDNN, which beats MKL on AMD's processors."""
    is_float32_inference = (
        inputs.dtype == torch.float32
        and not torch.is_grad_enabled()
        and not torch.is_autocast_enabled("cpu")
    )
    is_large = inputs.numel() * len(weight) >= MIN_ONEDNN_MULTIPLICATIONS
    if is_float32_inference and is_large and torch.backends.mkldnn.is_available():
        return F.linear(inputs.to_mkldnn(), weight, bias).to_dense()
    return F.linear(inputs, weight, bias)


REPLACEMENTS: dict[Any, Callable[..., Tensor]] = {
    F.dropout: apply_dropout,
    F.scaled_dot_product_attention: compute_attention,
    F.linear: apply_linear,
}


class FastKernels(TorchFunctionMode):
    """A context in which REPLACEMENTS apply to CPU tensors."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in REPLACEMENTS and args and args[0].is_cpu:
            func = REPLACEMENTS[func]
        return func(*args, **(kwargs or {}))
