"""Conditional layer normalization."""

from torch import Tensor, nn
from torch.nn import functional as F


class ConditionalLayerNorm(nn.Module):
    """(h - mean) / std * (1 + scale * gain(c)) + scale * shift(c), for a condition c.

    Both projections are initialized to zero, so training starts from plain layer normalization.
    """

    def __init__(self, *, hidden_size: int, scale: float = 1.0) -> None:
        super().__init__()
        self.scale = scale
        self.project = nn.Linear(hidden_size, 2 * hidden_size)
        nn.init.zeros_(self.project.weight)
        nn.init.zeros_(self.project.bias)

    def forward(self, hidden_states: Tensor, condition: Tensor) -> Tensor:
        """Return the normalized hidden_states, of shape (subject_count, length, hidden_size).

        condition: (subject_count, hidden_size).
        """
        gain, shift = (self.scale * self.project(condition).float())[:, None].chunk(2, dim=-1)
        return shift.addcmul(F.layer_norm(hidden_states, hidden_states.shape[-1:]), 1 + gain)
