"""Self-attention over a window: multi-head, and talking heads (Shazeer et al., 2020)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import InputError


class MultiHeadAttention(nn.Module):
    """Concat(softmax(Q K' / sqrt(head_size)) V) over the heads, with no output projection."""

    def __init__(self, *, hidden_size: int, head_count: int) -> None:
        super().__init__()
        if head_count < 1 or hidden_size % head_count:
            raise InputError(
                f"vars.heads must divide the hidden size, {hidden_size}; got {head_count}."
            )
        self.head_count = head_count
        self.project = nn.Linear(hidden_size, 3 * hidden_size)

    def initialize_as_identity(self) -> None:
        """Make each position attend to itself, for use without a residual connection."""
        hidden_size = self.project.in_features
        scale = 3 * (hidden_size / self.head_count) ** -0.25  # the diagonal logits are about 9
        with torch.no_grad():
            identity = torch.eye(hidden_size, device=self.project.weight.device)
            self.project.weight.copy_(torch.cat([scale * identity, scale * identity, identity]))
            self.project.bias.zero_()

    def forward(self, hidden_states: Tensor, mask: Tensor) -> Tensor:
        """Return a tensor of hidden_states' shape, (n, length, hidden_size).

        mask: (n, length), false at padding.
        """
        projected = self.project(hidden_states).unflatten(-1, (3, self.head_count, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        return self._compute_attention(query, key, value, mask).transpose(1, 2).flatten(2)

    def _compute_attention(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(query, key, value, mask[:, None, None])


class TalkingHeadsAttention(MultiHeadAttention):
    """Mixes the heads' logits before the softmax, and their weights after it.

    Both mixing matrices are initialized to the identity, which is multi-head attention.
    """

    def __init__(self, *, hidden_size: int, head_count: int) -> None:
        super().__init__(hidden_size=hidden_size, head_count=head_count)
        self.mix_logits = nn.Parameter(torch.eye(head_count))
        self.mix_weights = nn.Parameter(torch.eye(head_count))

    def _compute_attention(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        batch_size, _, length, head_size = query.shape
        logits = (query @ key.mT).flatten(2)
        padding = (~mask).to(logits.dtype).repeat(1, length)[:, None] * -1e4
        mix_logits = (self.mix_logits * head_size**-0.5).expand(batch_size, -1, -1)
        logits = torch.baddbmm(padding, mix_logits, logits)
        weights = logits.unflatten(2, (length, length)).softmax(-1).flatten(2)
        weights = torch.bmm(self.mix_weights.expand(batch_size, -1, -1), weights)
        return weights.unflatten(2, (length, length)) @ value
