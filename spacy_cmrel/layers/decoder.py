"""The layers above the encoder: a head for triplets, and a tagger for typed entities."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..annotations.schema import Schema
from ..text.normalization import CharRange
from .heads import DecoderConfig
from .spans import SpanScores, SpanTagger
from .tensors import build_label_mask, copy_to_device
from .types import EncoderOutput, Head, LabeledSpans, LabelProjection, WindowTargets, WindowTriplet

MIN_SCORE = 0.01
ENTITY_LOSS_WEIGHT = 0.5


class WindowPrediction(NamedTuple):
    """One window's output.

    label_logits: each entity label's logit, for the best mention of each subject and object.
    """

    entities: list[LabeledSpans]
    triplets: list[WindowTriplet]
    label_logits: dict[CharRange, np.ndarray]


class DecodeOptions(NamedTuple):
    """What `Decoder.decode` returns.

    min_score: the minimum uncalibrated score of a triplet.
    unpooled_labels: the entity labels that were trained on offsets, whose mentions are scored
    alone. For the others, any mention of a string stood for all of them.
    """

    min_score: float = 0.0
    min_entity_score: float = 0.5
    unpooled_labels: frozenset[int] = frozenset()


class Decoder(nn.Module):
    """The entity tagger and the head, which is None where the corpus has no predicate.

    joint_entities: whether the entity loss trains the encoder too. With no head it always does.
    """

    def __init__(self, head: Head | None, config: DecoderConfig, *, joint_entities: bool) -> None:
        super().__init__()
        self.head = head
        self.label_count = config.label_count
        self.joint_entities = joint_entities or head is None
        self.dropout = nn.Dropout(0.0)
        self.entities = SpanTagger(
            hidden_size=config.hidden_size,
            label_count=config.label_count,
            max_width=config.max_width,
        )

    def load_weights_from(self, source: Decoder, schema: Schema, source_schema: Schema) -> None:
        """Copy the weights of a decoder of the same kind. New labels keep their initial weights."""
        _copy_label_weights(self.entities, schema.labels, source.entities, source_schema.labels)
        if self.head and source.head:
            output = self.head.output
            with torch.no_grad():
                for parameter, source_parameter in zip(
                    self.head.parameters(), source.head.parameters(), strict=True
                ):
                    if parameter is not output.project.weight and parameter is not output.bias:
                        parameter.copy_(source_parameter)
            _copy_label_weights(
                output, schema.predicates, source.head.output, source_schema.predicates
            )

    def compute_loss(self, batch: EncoderOutput, targets: Sequence[WindowTargets]) -> Tensor:
        """Return the head's loss plus the weighted entity loss, averaged over the windows."""
        batch = replace(batch, hidden_states=self.dropout(batch.hidden_states))
        hidden_states = batch.hidden_states if self.joint_entities else batch.hidden_states.detach()
        scores = self.entities(hidden_states, batch.boundary_mask)
        ignored = [window.ignored.labels for window in targets]
        label_mask = build_label_mask(ignored, self.label_count, hidden_states.device)
        loss = scores.mask_labels(label_mask).compute_loss([window.entities for window in targets])
        loss = ENTITY_LOSS_WEIGHT * loss
        if self.head:
            subject_mask = self._build_subject_mask(batch, targets, scores)
            loss = loss + self.head.compute_loss(batch, targets, subject_mask)
        return loss / len(targets)

    @torch.no_grad()
    def _build_subject_mask(
        self, batch: EncoderOutput, targets: Sequence[WindowTargets], scores: SpanScores
    ) -> Tensor | None:
        """Return the boundary mask without the starts of possible subjects of ignored predicates.

        One subject tagger serves all predicates, so an entity with the subject label of a predicate
        that the corpus does not annotate must not be a negative. The entity tagger locates those.
        """
        subject_labels = [[label for label, _ in window.ignored.signatures] for window in targets]
        label_mask = build_label_mask(subject_labels, self.label_count, batch.mask.device)
        if label_mask is None:
            return None
        is_start = scores.mask_labels(~label_mask).logsumexp_labels().amax(-1) > 0
        is_gold_boundary = np.zeros(is_start.shape, dtype=bool)
        for index, window in enumerate(targets):
            for start, end in (span for triplet in window.triplets for span in triplet.subject):
                is_gold_boundary[index, [start, end - 1]] = True
        return batch.boundary_mask & (~is_start | copy_to_device(is_gold_boundary, is_start.device))

    def decode(self, batch: EncoderOutput, options: DecodeOptions) -> list[WindowPrediction]:
        """Return each window's triplets and entities that reach their minimum score."""
        min_score = max(options.min_score, MIN_SCORE)
        decoded = self.head.decode(batch, min_score) if self.head else [[] for _ in batch.texts]
        triplets = [[t for t in group if t.score >= min_score] for group in decoded]
        scores = self.entities(batch.hidden_states, batch.boundary_mask)
        spans = [list({m[0] for t in group for m in (t.subject, t.object)}) for group in triplets]
        cells = np.zeros((len(spans), max(map(len, spans))), dtype=np.int64)
        for n, group in enumerate(spans):
            cells[n, : len(group)] = [scores.get_cell_index(span) for span in group]
        logits = scores.gather_logits(copy_to_device(cells, batch.mask.device)).cpu().numpy()
        decoded_entities = scores.decode(
            batch.texts, options.min_entity_score, options.unpooled_labels
        )
        return [
            WindowPrediction(
                [entity for entity in entities if entity.score >= options.min_entity_score],
                triplets[n],
                dict(zip(spans[n], logits[n], strict=False)),
            )
            for n, entities in enumerate(decoded_entities)
        ]


@torch.no_grad()
def _copy_label_weights(
    target: LabelProjection,
    labels: Sequence[str],
    source: LabelProjection,
    source_labels: Sequence[str],
) -> None:
    source_indices = {key: i for i, key in enumerate(source.get_output_keys(source_labels))}
    for index, key in enumerate(target.get_output_keys(labels)):
        if key in source_indices:
            target.project.weight[index] = source.project.weight[source_indices[key]]
            target.bias.view(-1)[index] = source.bias.view(-1)[source_indices[key]]
