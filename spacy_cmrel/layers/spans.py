"""A tagger that scores whole spans, so that they can nest."""

import math
from collections.abc import Collection, Hashable, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..text.normalization import CharRange
from .tensors import copy_to_device
from .types import LabeledSpans, Tagger

MASKED_LOGIT = -1e4  # finite, so that a sequence with no span has a gradient of zero and not NaN
MIN_LOGIT = -5.0  # mentions with a lower logit are not decoded
MAX_LOGIT = 30.0
MAX_SPANS = 256  # decoded from one sequence, or as many as it has positions


def _disable_autocast(tensor: Tensor) -> torch.autocast:
    return torch.autocast("cuda" if tensor.is_cuda else "cpu", enabled=False)


class SpanScores(NamedTuple):
    """logit(n, label, i, j) = pair[n, i, j] + start[n, i, label] + end[n, j, label].

    The four-dimensional tensor is never materialized: it is reduced by a matrix product, and
    gathered only where needed.
    """

    pair: Tensor
    start: Tensor
    end: Tensor

    def mask_labels(self, label_mask: Tensor | None) -> SpanScores:
        """Return the scores without the labels where label_mask (n, label_count) is false."""
        if label_mask is None:
            return self
        start, end = (x.masked_fill(~label_mask[:, None], MASKED_LOGIT) for x in self[1:])
        return SpanScores(self.pair, start, end)

    def logsumexp_labels(self) -> Tensor:
        """Return the log-sum-exp over labels, of shape (n, length, length)."""
        max_start, max_end = (x.detach().amax(-1, keepdim=True) for x in (self.start, self.end))
        with _disable_autocast(self.pair):
            odds = (self.start - max_start).exp() @ (self.end - max_end).exp().mT
        return self.pair + odds.clamp_min(1e-30).log() + max_start + max_end.mT

    def gather_logits(self, cells: Tensor) -> Tensor:
        """Return the logits (n, k, label_count) of cells (n, k), each i * length + j."""
        _, length, label_count = self.start.shape
        indices = cells[..., None].expand(-1, -1, label_count)
        pair = self.pair.flatten(1).gather(1, cells)[..., None]
        return pair + self.start.gather(1, indices // length) + self.end.gather(1, indices % length)

    def get_cell_index(self, span: CharRange) -> int:
        """Return the span's index in the flattened (length, length) matrix."""
        return span[0] * self.pair.shape[1] + span[1] - 1

    def compute_loss(self, targets: Sequence[Sequence[LabeledSpans]]) -> Tensor:
        """Return ZLPR (Su et al., 2022), log(1 + Σ e^negative) + log(1 + Σ e^-positive), over n.

        A target's logit is the log-sum-exp of its mentions', and none of them is a negative.
        One with a score p below 1 has weight p² as a positive and (1 - p)² as a negative, which
        puts its optimal logit, were it alone, at that of p.
        """
        batch_size, length, label_count = self.start.shape
        span_indices = [
            {span: k for k, span in enumerate(sorted({s for t in sequence for s in t.mentions}))}
            for sequence in targets
        ]
        span_count, target_count = (max(1, *map(len, items)) for items in (span_indices, targets))
        cells = np.zeros((batch_size, span_count), dtype=np.int64)
        is_target_cell = np.zeros((batch_size, length * length), dtype=bool)
        negative_weights = np.zeros((batch_size, span_count, label_count), dtype=np.float32)
        positive_weights = np.zeros((batch_size, target_count), dtype=np.float32)
        is_mention = np.zeros((batch_size, target_count, span_count), dtype=bool)
        labels = np.zeros((batch_size, target_count), dtype=np.int64)
        for n, (sequence, indices) in enumerate(zip(targets, span_indices, strict=True)):
            cells[n, : len(indices)] = [self.get_cell_index(span) for span in indices]
            is_target_cell[n, cells[n, : len(indices)]] = True
            negative_weights[n, : len(indices)] = 1
            for t, target in enumerate(sequence):
                mention_indices = [indices[span] for span in target.mentions]
                negative_weights[n, mention_indices, target.label] *= (1 - target.score) ** 2
                positive_weights[n, t] = target.score**2
                is_mention[n, t, mention_indices] = True
                labels[n, t] = target.label

        to_device = partial(copy_to_device, device=self.pair.device)
        logits, zeros = self.gather_logits(to_device(cells)), self.pair.new_zeros(batch_size, 1)
        other_cells = self.logsumexp_labels().flatten(1)
        other_cells = other_cells.masked_fill(to_device(is_target_cell), MASKED_LOGIT)
        other_labels = (logits + to_device(negative_weights).log()).clamp_min(MASKED_LOGIT)
        target_logits = logits.mT.gather(1, to_device(labels)[..., None].expand(-1, -1, span_count))
        positives = target_logits.masked_fill(to_device(~is_mention), MASKED_LOGIT).logsumexp(-1)
        positive_terms = (to_device(positive_weights).log() - positives).clamp_min(MASKED_LOGIT)
        return (
            torch.cat([zeros, other_cells, other_labels.flatten(1)], 1).logsumexp(1)
            + torch.cat([zeros, positive_terms], 1).logsumexp(1)
        ).sum()

    def decode(
        self, texts: Sequence[str], min_score: float = 0.0, unpooled_labels: Collection[int] = ()
    ) -> list[list[LabeledSpans]]:
        """Return each sequence's labelled strings, scored by the summed odds of their mentions.

        unpooled_labels: the labels whose mentions are each scored and returned alone.
        """
        length = self.pair.shape[1]
        span_count = min(max(MAX_SPANS, length), length * length)
        cells = self.logsumexp_labels().flatten(1).topk(span_count).indices
        is_masked = self.pair.flatten(1).gather(1, cells)[..., None] == MASKED_LOGIT
        logits = self.gather_logits(cells).masked_fill(is_masked, MASKED_LOGIT)
        # No string can reach min_score where all the mentions of its label together do not.
        total_odds = logits.clamp(-MAX_LOGIT, MAX_LOGIT).exp().sum(1, keepdim=True)
        is_candidate = (logits > MIN_LOGIT) & (total_odds >= min_score * (1 + total_odds))
        indices, ranks, labels = is_candidate.nonzero(as_tuple=True)
        columns = (indices, labels, cells[indices, ranks], logits[indices, ranks, labels])
        groups: list[dict[tuple[int, str | int], list[tuple[float, CharRange]]]] = [
            {} for _ in texts
        ]
        for n, label, cell, logit in zip(*(column.tolist() for column in columns), strict=True):
            start, last = divmod(cell, length)
            key = cell if label in unpooled_labels else texts[n][start : last + 1]
            groups[n].setdefault((label, key), []).append((-logit, (start, last + 1)))
        return [
            [_pool_mentions(label, mentions) for (label, _), mentions in group.items()]
            for group in groups
        ]


def _pool_mentions(label: int, mentions: list[tuple[float, CharRange]]) -> LabeledSpans:
    odds = sum(math.exp(min(-negative_logit, MAX_LOGIT)) for negative_logit, _ in mentions)
    return LabeledSpans(label, tuple(span for _, span in sorted(mentions)), odds / (1 + odds))


@lru_cache(maxsize=512)
def _get_rotations(length: int, pair_count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    frequencies = 10000.0 ** (-torch.arange(pair_count, device=device) / pair_count)
    angles = torch.arange(length, device=device)[:, None] * frequencies
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)


def apply_rotary_embedding(vectors: Tensor) -> Tensor:
    """Return vectors (n, length, size) rotated by position (Su et al., 2021), pairing halves."""
    length, pair_count = vectors.shape[1], vectors.shape[2] // 2
    cos, sin = _get_rotations(length, pair_count, vectors.device)
    return (vectors * cos).addcmul(vectors.roll(pair_count, -1), sin)


class SpanTagger(Tagger):
    """logit(label, i, j) = q(i)·k(j) / sqrt(head_size) + start(label, i) + end(label, j)."""

    def __init__(
        self, *, hidden_size: int, label_count: int, max_width: int, head_size: int = 64
    ) -> None:
        super().__init__()
        self.max_width = max_width
        self.sizes = [head_size, head_size, label_count, label_count]
        self.project = nn.Linear(hidden_size, sum(self.sizes), bias=False)
        self.bias = nn.Parameter(torch.tensor([0.0] * 2 * head_size + [-4.0] * 2 * label_count))
        nn.init.normal_(self.project.weight, std=0.01)

    def get_output_keys(self, labels: Sequence[str]) -> list[Hashable]:
        """Return the query's and key's indices, then (boundary, label) pairs."""
        return [*range(2 * self.sizes[0]), *product(("start", "end"), labels)]

    def forward(self, hidden_states: Tensor, boundary_mask: Tensor) -> SpanScores:
        """Return the scores of the spans of at most max_width positions.

        hidden_states: (n, length, hidden_size).
        boundary_mask: (n, length), true where a span may start or end.
        """
        projected = self.project(hidden_states).float() + self.bias
        query, key, start, end = projected.split(self.sizes, -1)
        with _disable_autocast(hidden_states):
            pair = apply_rotary_embedding(query) @ apply_rotary_embedding(key).mT
        span_mask = boundary_mask[:, :, None] & boundary_mask[:, None]
        span_mask = span_mask.triu().tril(self.max_width - 1)
        pair = (pair * self.sizes[0] ** -0.5).masked_fill(~span_mask, MASKED_LOGIT)
        return SpanScores(pair, start, end)

    def compute_loss(
        self,
        hidden_states: Tensor,
        boundary_mask: Tensor,
        targets: Sequence[Sequence[LabeledSpans]],
        label_mask: Tensor | None = None,
    ) -> Tensor:
        """Return the ZLPR loss, summed over the batch."""
        return self(hidden_states, boundary_mask).mask_labels(label_mask).compute_loss(targets)

    def decode(
        self,
        hidden_states: Tensor,
        boundary_mask: Tensor,
        texts: Sequence[str],
        min_score: float = 0.0,
    ) -> list[list[LabeledSpans]]:
        """Return each sequence's labelled strings, scored by the summed odds of their mentions."""
        return self(hidden_states, boundary_mask).decode(texts, min_score)
