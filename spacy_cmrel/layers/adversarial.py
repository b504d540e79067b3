"""Adversarial training by the fast gradient method (FGM; Miyato et al., 2017)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def run_fgm_step(
    forward_backward: Callable[[], Tensor], embedding: nn.Module, epsilon: float
) -> Tensor:
    """Run forward_backward on the clean input and on a perturbed one, and return the clean loss.

    Each sequence's embeddings are perturbed by epsilon * gradient / ||gradient||.

    forward_backward: calls embedding once, on the same ids each time, accumulates the gradients,
    and returns the loss.
    """
    perturbation: Tensor | None = None

    def add_perturbation(module: nn.Module, ids: object, vectors: Tensor) -> Tensor:
        nonlocal perturbation
        if perturbation is None:
            perturbation = torch.zeros_like(vectors, requires_grad=True)
        return vectors + perturbation

    with embedding.register_forward_hook(add_perturbation):
        loss = forward_backward()
        assert perturbation is not None and perturbation.grad is not None
        direction = nn.functional.normalize(perturbation.grad.flatten(1))
        perturbation = epsilon * direction.view_as(perturbation)
        forward_backward()
    return loss
