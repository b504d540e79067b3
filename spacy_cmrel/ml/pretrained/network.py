"""Calling a transformer with piece ids and an additive mask, whatever its architecture."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from ...errors import InputError

# These add a 4-D mask to their attention logits as it is. The others build their own from a 2-D
# mask, which on a GPU may wait for the device.
ADDITIVE_MASK_MODEL_TYPES = frozenset(
    {"albert", "bert", "distilbert", "electra", "ernie", "roberta", "xlm-roberta"}
)
MAX_SINUSOID_POSITIONS = 1024
SINUSOID_AMPLITUDE = 0.02  # the scale of a learned position embedding
TOLERANCE = 1e-3  # of the largest hidden state


class LastHiddenState(nn.Module):
    """A transformer as a function from piece ids and an additive mask to its last hidden states."""

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer
        self.takes_additive_mask = transformer.config.model_type in ADDITIVE_MASK_MODEL_TYPES

    def forward(self, ids: Tensor, padding: Tensor) -> Tensor:
        """Return the hidden states: (batch_size, sequence_length, hidden_size).

        ids: (batch_size, sequence_length).
        padding: (batch_size, 1, 1, sequence_length); 0 at a piece, and very negative at padding.
        """
        mask = padding if self.takes_additive_mask else (padding[:, 0, 0] == 0).long()
        return self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state


def get_position_embeddings(transformer: Any) -> Tensor:
    """Return one vector for each position that `transformer` takes: (position_count, hidden_size).

    They are its own position embeddings, where it has some of the hidden size. An encoder with
    narrower ones (ALBERT) or none (RoFormer) gets fixed sinusoids.
    """
    config = transformer.config
    table = getattr(transformer.embeddings, "position_embeddings", None)
    count = config.max_position_embeddings
    if table is not None and table.padding_idx is not None:
        count -= table.padding_idx + 1  # RoBERTa numbers its positions from after that index
    if table is not None and table.embedding_dim == config.hidden_size:
        return table.weight[:count]
    count = min(count, MAX_SINUSOID_POSITIONS)
    return _compute_sinusoids(count, config.hidden_size, transformer.device)


@cache
@torch.inference_mode(False)  # the cached tensor may later take part in training
def _compute_sinusoids(count: int, size: int, device: torch.device) -> Tensor:
    """Return the position encoding of Vaswani et al. (2017), scaled: (count, size)."""
    angles = torch.arange(count)[:, None] / 10_000 ** (torch.arange(0, size, 2) / size)
    sinusoids = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :size]
    return (SINUSOID_AMPLITUDE * sinusoids).to(device)


@torch.no_grad()
def validate_architecture(transformer: Any, name: str) -> None:
    """Raise InputError unless a padded sequence gets the library's hidden states for it unpadded.

    transformer: A model in evaluation mode.
    name: The encoder's name, for the error message.
    """
    length, padded_length = 19, 32
    config = transformer.config
    prefix = f"The encoder '{name}' has model_type '{config.model_type}', which is not supported"
    try:
        positions = torch.arange(padded_length, device=transformer.device)[None]
        ids = (positions * 37 + 11) % config.vocab_size
        expected = transformer(input_ids=ids[:, :length]).last_hidden_state
        padding = (positions >= length)[:, None, None] * -1e4
        actual = LastHiddenState(transformer)(ids, padding)[:, :length]
        difference = (actual - expected).abs().max() / expected.abs().max()
        get_position_embeddings(transformer)
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{prefix}: {type(error).__name__}: {cause}") from error
    if not difference <= TOLERANCE:
        raise InputError(
            f"{prefix}: its hidden states for a padded sequence differ from those of "
            f"transformers by {difference:.2g} of the largest; the tolerance is {TOLERANCE}."
        )
