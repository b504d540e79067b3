"""Token masking, the input noise of noisy-student training (Xie et al., 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from .tensors import copy_to_device


def mask_tokens(
    embedding: nn.Module, probability: float, mask_id: int, special_ids: Sequence[int]
) -> RemovableHandle:
    """Return a context in which embedding's input ids become mask_id with this probability.

    special_ids are never masked. The mask is sampled once, since both passes of an adversarial
    step must see the same batch.
    """
    is_masked: Tensor | None = None

    def apply_mask(module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        nonlocal is_masked
        (ids,) = inputs
        if is_masked is None:
            is_sampled = copy_to_device(
                torch.rand(ids.shape, device="cpu") < probability, ids.device
            )
            is_masked = is_sampled & ~torch.isin(ids, copy_to_device(special_ids, ids.device))
        return ids.masked_fill(is_masked, mask_id)

    return embedding.register_forward_pre_hook(apply_mask)
