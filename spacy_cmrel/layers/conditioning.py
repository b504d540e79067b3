"""The layers between a cascade's two stages, which condition each position on the subject.

Each maps hidden states of shape (subject_count, length, hidden_size) to the same shape.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from .attention import MultiHeadAttention
from .norm import ConditionalLayerNorm
from .tensors import copy_to_device
from .types import Mentions

# The lower bound of each bucket; with their negatives and zero, 33 buckets.
DISTANCES = np.array([1, 2, 3, 4, 5, 7, 9, 12, 16, 22, 30, 42, 58, 80, 112, 160])


class SubjectFeatures(NamedTuple):
    """The inputs of the conditioning layers, other than the hidden states."""

    vector: Tensor  # (subject_count, hidden_size): the mean hidden state of the mentions
    distance: Tensor  # (subject_count, length): the bucketed distance to the nearest mention
    mask: Tensor  # (subject_count, length): false at padding
    position_embeddings: Tensor  # (length, hidden_size)

    @classmethod
    def build(
        cls,
        hidden_states: Tensor,
        mentions: Sequence[Mentions],
        mask: Tensor,
        position_embeddings: Tensor,
    ) -> SubjectFeatures:
        """Return the features of the subjects, each with its mentions and its hidden states."""
        positions = np.arange(hidden_states.shape[1])
        nearest = np.empty((len(mentions), len(positions)), dtype=np.int64)
        for n, spans in enumerate(mentions):
            starts, ends = np.array(spans).T[..., None]
            signed = positions - np.minimum(np.maximum(positions, starts), ends - 1)
            nearest[n] = signed[np.abs(signed).argmin(0), positions]
        buckets = len(DISTANCES) + np.sign(nearest) * DISTANCES.searchsorted(abs(nearest), "right")
        distance = copy_to_device(buckets, hidden_states.device)
        in_mention = (distance == len(DISTANCES)).float()
        weights = in_mention / in_mention.sum(1, keepdim=True)
        return cls((weights[:, None] @ hidden_states)[:, 0], distance, mask, position_embeddings)


class Conditioning(nn.ModuleList):
    """A sequence of conditioning layers. It takes only tensors, so it can be exported to ONNX."""

    def forward(
        self,
        hidden_states: Tensor,
        vector: Tensor,
        distance: Tensor,
        mask: Tensor,
        position_embeddings: Tensor,
    ) -> Tensor:
        """Return the conditioned hidden states. The other parameters are SubjectFeatures."""
        subjects = SubjectFeatures(vector, distance, mask, position_embeddings)
        for layer in self:
            hidden_states = layer(hidden_states, subjects)
        return hidden_states


class SubjectLayerNorm(nn.Module):
    """Conditional layer normalization, with the subject's vector as the condition."""

    def __init__(self, norm: ConditionalLayerNorm) -> None:
        super().__init__()
        self.norm = norm

    def forward(self, hidden_states: Tensor, subjects: SubjectFeatures) -> Tensor:
        """Return the normalized hidden states."""
        return self.norm(hidden_states, subjects.vector)


class AddSubject(nn.Module):
    """CasRel's conditioning."""

    def forward(self, hidden_states: Tensor, subjects: SubjectFeatures) -> Tensor:
        """Return the hidden states plus the subject's vector."""
        return hidden_states + subjects.vector[:, None]


class AddPositions(nn.Module):
    """The cascade paper's position signal."""

    def forward(self, hidden_states: Tensor, subjects: SubjectFeatures) -> Tensor:
        """Return the hidden states plus the encoder's position embeddings."""
        return hidden_states + subjects.position_embeddings


class AddDistances(nn.Module):
    """An embedding of the signed distance to the subject, initialized to zero.

    scale: multiplies the embedding, and so its effective learning rate.
    """

    def __init__(self, *, hidden_size: int, scale: float = 5.0) -> None:
        super().__init__()
        self.scale = scale
        self.table = nn.Parameter(torch.zeros(2 * len(DISTANCES) + 1, hidden_size))

    def forward(self, hidden_states: Tensor, subjects: SubjectFeatures) -> Tensor:
        """Return the hidden states plus the distance embeddings."""
        return hidden_states + nn.functional.embedding(subjects.distance, self.scale * self.table)


class AttentionLayer(nn.Module):
    """Self-attention with no residual connection, initialized to the identity."""

    def __init__(self, attention: MultiHeadAttention) -> None:
        super().__init__()
        self.attention = attention
        attention.initialize_as_identity()

    def forward(self, hidden_states: Tensor, subjects: SubjectFeatures) -> Tensor:
        """Return the attention's output."""
        return self.attention(hidden_states, subjects.mask)


class ResidualAttentionLayer(nn.Module):
    """Self-attention with a residual connection, and an output projection initialized to zero."""

    def __init__(self, attention: MultiHeadAttention, *, hidden_size: int) -> None:
        super().__init__()
        self.attention = attention
        self.output = nn.Linear(hidden_size, hidden_size, bias=False)
        self.dropout = nn.Dropout(0.0)
        nn.init.zeros_(self.output.weight)

    def forward(self, hidden_states: Tensor, subjects: SubjectFeatures) -> Tensor:
        """Return the hidden states plus the projected attention output."""
        return hidden_states + self.dropout(
            self.output(self.attention(hidden_states, subjects.mask))
        )
