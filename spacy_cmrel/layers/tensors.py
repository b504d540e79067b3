"""Building small tensors on the host, and copying them to a device without synchronizing."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


def copy_to_device(array: ArrayLike, device: torch.device) -> Tensor:
    """Return array as a tensor on device. A copy from pageable memory would wait for a GPU."""
    tensor = torch.as_tensor(array, device="cpu")
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def build_label_mask(
    ignored_labels: Sequence[Sequence[int]], label_count: int, device: torch.device
) -> Tensor | None:
    """Return a mask of shape (len(ignored_labels), label_count); None if nothing is ignored."""
    if not any(ignored_labels):
        return None
    mask = np.ones((len(ignored_labels), label_count), dtype=bool)
    for index, labels in enumerate(ignored_labels):
        mask[index, list(labels)] = False
    return copy_to_device(mask, device)
