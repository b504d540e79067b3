"""TPLinker (Wang et al., 2020): triplets as links between pairs of positions."""

from collections.abc import Hashable, Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from .pointers import MIN_PROBABILITY, compute_prior_logits
from .tensors import build_label_mask, copy_to_device
from .types import EncoderOutput, Head, LabelProjection, WindowTargets, WindowTriplet

ENTITY_TAG = 0
HEAD_LINK, TAIL_LINK = 0, 1
# A window's entities below CONFIDENT_SCORE are decoded only up to this rank.
MAX_UNCERTAIN_ENTITIES = 64
CONFIDENT_SCORE = 0.5
BLOCK_SIZE = 8  # rows of the pair matrix computed at once
CHECKPOINT_MIN_PAIRS = 100_000  # above this, a batch's blocks are recomputed in the backward pass


class TPLinker(Head, LabelProjection):
    """Tags each pair of positions i <= j from tanh(W [h_i; h_j] + b), with one sigmoid a tag.

    Tag 0 joins an entity's head to its tail. Each predicate has four more: subject head to
    object head, and subject tail to object tail, each with the subject first or second.
    """

    def __init__(self, *, hidden_size: int, predicate_count: int, max_width: int) -> None:
        super().__init__()
        self.predicate_count = predicate_count
        self.max_width = max_width
        self.halves = nn.Linear(hidden_size, 2 * hidden_size)
        self.project = nn.Linear(hidden_size, 1 + 4 * predicate_count, bias=False)
        self.bias = nn.Parameter(torch.zeros(1 + 4 * predicate_count))
        nn.init.normal_(self.project.weight, std=0.01)

    @property
    def output(self) -> LabelProjection:
        """This module, which scores the predicates itself."""
        return self

    def get_output_keys(self, labels: Sequence[str]) -> list[Hashable]:
        """Return the entity tag, then (predicate, link type) pairs."""
        return [ENTITY_TAG, *product(labels, range(4))]

    def set_priors(self, targets: Sequence[WindowTargets]) -> None:
        """Set each tag's bias to its log odds among all pairs of positions."""
        tags = np.array([tag for window in targets for *_, tag in _build_tags(window)], dtype=int)
        pair_count = sum(window.length * (window.length + 1) // 2 for window in targets)
        counts = np.bincount(tags, minlength=len(self.bias))
        with torch.no_grad():
            self.bias.copy_(compute_prior_logits(counts, pair_count))

    def _compute_logits(self, left: Tensor, right: Tensor, tags: slice = slice(None)) -> Tensor:
        return F.linear((left + right).tanh_(), self.project.weight[tags]).float() + self.bias[tags]

    def _get_ignored_tags(self, window: WindowTargets) -> list[int]:
        predicates = window.ignored.predicates
        tags = [1 + 4 * predicate + link for predicate in predicates for link in range(4)]
        return [ENTITY_TAG, *tags] if len(predicates) == self.predicate_count else tags

    def compute_loss(
        self,
        batch: EncoderOutput,
        targets: Sequence[WindowTargets],
        subject_mask: Tensor | None = None,
    ) -> Tensor:
        """Return the binary cross-entropy, as Σ softplus(every logit) - Σ (positive logits)."""
        left, right = self.halves(batch.hidden_states).chunk(2, dim=-1)
        batch_size, length = batch.boundary_mask.shape
        pair_mask = (batch.boundary_mask[:, :, None] & batch.boundary_mask[:, None]).triu()
        ignored_tags = list(map(self._get_ignored_tags, targets))
        tag_mask = build_label_mask(ignored_tags, len(self.bias), left.device)

        def compute_block_loss(start: int) -> Tensor:
            block = slice(start, start + BLOCK_SIZE)
            losses = F.softplus(self._compute_logits(left[:, block, None], right[:, None, start:]))
            if tag_mask is not None:
                losses = losses * tag_mask[:, None, None]
            return (losses.sum(-1) * pair_mask[:, block, start:]).sum()

        recompute = batch_size * length * length // 2 > CHECKPOINT_MIN_PAIRS
        block_losses = [
            checkpoint(compute_block_loss, i, use_reentrant=False)
            if recompute
            else compute_block_loss(i)
            for i in range(0, length, BLOCK_SIZE)
        ]
        scores = {
            (index, *cell): score
            for index, window in enumerate(targets)
            for cell, score in _build_tags(window).items()
        }
        cells = np.array(list(scores), dtype=np.int64).reshape(-1, 4)
        n, i, j, tag = copy_to_device(cells, left.device).T
        positives = self._compute_logits(left[n, i], right[n, j]).gather(1, tag[:, None])[:, 0]
        weights = copy_to_device(list(scores.values()), left.device)
        return torch.stack(block_losses).sum() - (weights * positives).sum()

    def decode(self, batch: EncoderOutput, min_score: float = 0.0) -> list[list[WindowTriplet]]:
        """Return each window's triplets, scored by the minimum of both entities and both links."""
        left, right = self.halves(batch.hidden_states).chunk(2, dim=-1)
        length, mask = left.shape[1], batch.boundary_mask
        entity_scores = torch.zeros(len(left), length, self.max_width, device=left.device)
        for offset in range(min(self.max_width, length)):
            starts = slice(0, length - offset)
            logits = self._compute_logits(left[:, starts], right[:, offset:], slice(1))[..., 0]
            entity_scores[:, starts, offset] = logits.sigmoid() * (
                mask[:, starts] & mask[:, offset:]
            )
        return [
            self._link_entities(*window, min_score=max(MIN_PROBABILITY, min_score))
            for window in zip(left, right, entity_scores, strict=True)
        ]

    def _link_entities(
        self, left: Tensor, right: Tensor, entity_scores: Tensor, min_score: float
    ) -> list[WindowTriplet]:
        confident_count = min(int((entity_scores >= CONFIDENT_SCORE).sum()), len(left))
        entity_count = min(max(MAX_UNCERTAIN_ENTITIES, confident_count), entity_scores.numel())
        top_scores, cells = entity_scores.flatten().topk(entity_count)
        top_scores, cells = top_scores[top_scores > min_score], cells[top_scores > min_score]
        heads = cells // self.max_width
        tails = heads + cells % self.max_width
        scores = torch.minimum(top_scores[:, None], top_scores)[..., None]
        for link, positions in ((HEAD_LINK, heads), (TAIL_LINK, tails)):
            i, j = positions[:, None], positions[None]
            logits = self._compute_logits(left[torch.minimum(i, j)], right[torch.maximum(i, j)])
            forward, backward = (logits[..., 1 + 2 * link + flip :: 4] for flip in (0, 1))
            scores = scores.minimum(torch.where((i > j)[..., None], backward, forward).sigmoid())
        spans = list(zip(heads.tolist(), (tails + 1).tolist(), strict=True))
        triplet_scores = scores.cpu().numpy()
        return [
            WindowTriplet(
                (spans[s],), predicate, (spans[o],), float(triplet_scores[s, o, predicate])
            )
            for s, o, predicate in np.argwhere(triplet_scores > min_score).tolist()
        ]


def _build_tags(targets: WindowTargets) -> dict[tuple[int, int, int], float]:
    """Return the positive (i, j, tag) cells, each with the highest score among its triplets."""
    tags = {}
    for triplet in sorted(targets.triplets, key=lambda triplet: triplet.score):
        for start, end in triplet.subject + triplet.object:
            tags[start, end - 1, ENTITY_TAG] = triplet.score
        for subject, object_, link in product(
            triplet.subject, triplet.object, (HEAD_LINK, TAIL_LINK)
        ):
            i, j = subject[link] - link, object_[link] - link
            tag = 1 + 4 * triplet.predicate + 2 * link + (i > j)
            tags[min(i, j), max(i, j), tag] = triplet.score
    return tags
