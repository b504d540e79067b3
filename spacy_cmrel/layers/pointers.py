"""A tagger that marks starts and ends, and pairs each start with the nearest end."""

from collections.abc import Hashable, Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..text.normalization import CharRange
from .tensors import copy_to_device
from .types import LabeledSpans, Tagger

MIN_PROBABILITY = 0.02  # starts with a lower probability are not decoded


def compute_prior_logits(counts: np.ndarray, total: int) -> Tensor:
    """Return the log odds of each tag, smoothed so that an unseen one stays finite."""
    return torch.as_tensor(np.log((counts + 0.5) / (np.maximum(total - counts, 0) + 0.5)))


class PointerTagger(Tagger):
    """Two sigmoids for each position and label, trained with binary cross-entropy."""

    def __init__(self, *, hidden_size: int, label_count: int, max_width: int) -> None:
        super().__init__()
        self.max_width = max_width
        self.project = nn.Linear(hidden_size, 2 * label_count, bias=False)
        self.bias = nn.Parameter(torch.zeros(2, label_count))
        nn.init.normal_(self.project.weight, std=0.01)

    def set_priors(self, targets: Sequence[LabeledSpans], token_count: int) -> None:
        """Set each label's bias to its log odds among token_count positions."""
        labels = [target.label for target in targets for _ in target.mentions]
        counts = np.bincount(np.array(labels, dtype=int), minlength=self.bias.shape[1])
        with torch.no_grad():
            self.bias.copy_(compute_prior_logits(counts, token_count))

    def get_output_keys(self, labels: Sequence[str]) -> list[Hashable]:
        """Return (boundary, label) pairs."""
        return [*product(("start", "end"), labels)]

    def forward(self, hidden_states: Tensor) -> Tensor:
        """Return logits of shape (n, length, 2, label_count): start, then end."""
        return self.project(hidden_states).float().unflatten(-1, (2, -1)) + self.bias

    def compute_loss(
        self,
        hidden_states: Tensor,
        boundary_mask: Tensor,
        targets: Sequence[Sequence[LabeledSpans]],
        label_mask: Tensor | None = None,
    ) -> Tensor:
        """Return the binary cross-entropy, summed over positions and labels."""
        logits = self(hidden_states)
        tags = np.zeros(logits.shape, dtype=np.float32)
        for n, sequence in enumerate(targets):
            for label, mentions, score in sorted(sequence, key=lambda target: target.score):
                for start, end in mentions:
                    tags[n, start, 0, label] = tags[n, end - 1, 1, label] = score
        mask = boundary_mask[..., None, None]
        if label_mask is not None:
            mask = mask & label_mask[:, None, None]
        return F.binary_cross_entropy_with_logits(
            logits, copy_to_device(tags, logits.device), weight=mask.float(), reduction="sum"
        )

    def decode(
        self,
        hidden_states: Tensor,
        boundary_mask: Tensor,
        texts: Sequence[str],
        min_score: float = 0.0,
    ) -> list[list[LabeledSpans]]:
        """Return each sequence's labelled strings, with the score of their best span.

        A span scores the lower of its two probabilities. An end counts when it is at least half
        as probable as the start. For a start of probability 1 that is the usual 0.5, and it leaves
        the final threshold free to be tuned.
        """
        probabilities = self(hidden_states).sigmoid() * boundary_mask[..., None, None]
        starts, ends = probabilities.cpu().numpy().transpose(2, 0, 1, 3)
        groups: list[dict[tuple[int, str], list[tuple[float, CharRange]]]] = [{} for _ in texts]
        for n, start, label in np.argwhere(starts > MIN_PROBABILITY).tolist():
            start_score = starts[n, start, label]
            end_scores = ends[n, start : start + self.max_width, label]
            offset = int((end_scores >= start_score / 2).argmax())
            if end_scores[offset] >= start_score / 2:
                end = start + offset + 1
                mentions = groups[n].setdefault((label, texts[n][start:end]), [])
                mentions.append((-float(min(start_score, end_scores[offset])), (start, end)))
        return [
            [
                LabeledSpans(label, tuple(span for _, span in sorted(mentions)), -min(mentions)[0])
                for (label, _), mentions in group.items()
                if -min(mentions)[0] >= min_score
            ]
            for group in groups
        ]
