"""The cascade: tag subjects, condition the hidden states on each, then tag its objects."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ..text.normalization import find_occurrences
from .conditioning import Conditioning, SubjectFeatures
from .tensors import build_label_mask, copy_to_device
from .types import (
    EncoderOutput,
    Head,
    LabeledSpans,
    LabelProjection,
    Mentions,
    Tagger,
    WindowTargets,
    WindowTriplet,
)

# A window's subjects below CONFIDENT_SCORE are decoded only up to this rank.
MAX_UNCERTAIN_SUBJECTS = 32
CONFIDENT_SCORE = 0.5
# Attention holds head_count x length² numbers for each subject. These bound subjects x length².
MAX_CHUNK_ELEMENTS = 150_000
CHECKPOINT_MIN_ELEMENTS = 1_500_000


class Condition(NamedTuple):
    """A subject's mentions, in the window with this index in the batch."""

    window_index: int
    mentions: Mentions


class Cascade(Head):
    """A two-stage head. The default model, the cascade paper's and CasRel differ in these parts.

    min_subject_score: subjects that score lower are not decoded.
    every_mention: condition on all occurrences of a subject's string, not on one.
    every_subject: train on all of a window's subjects, not on one sampled at random.
    negative_subject_rate: the probability of also training on an entity that is no subject.
    """

    def __init__(
        self,
        *,
        subjects: Tagger,
        layers: Sequence[nn.Module],
        objects: Tagger,
        predicate_count: int,
        min_subject_score: float,
        every_mention: bool = False,
        every_subject: bool = True,
        negative_subject_rate: float = 0.0,
    ) -> None:
        super().__init__()
        self.subjects = subjects
        self.layers = Conditioning(layers)
        self.objects = objects
        self.predicate_count = predicate_count
        self.min_subject_score = min_subject_score
        self.every_mention = every_mention
        self.every_subject = every_subject
        self.negative_subject_rate = negative_subject_rate

    @property
    def output(self) -> LabelProjection:
        """The object tagger."""
        return self.objects

    def set_priors(self, targets: Sequence[WindowTargets]) -> None:
        """Initialize both taggers' biases from the targets."""
        subjects = [_get_subject_targets(window) for window in targets]
        self.subjects.set_priors(
            [subject for group in subjects for subject in group],
            sum(window.length for window in targets),
        )
        self.objects.set_priors(
            [LabeledSpans(t.predicate, t.object) for window in targets for t in window.triplets],
            sum(
                window.length * len(group) for window, group in zip(targets, subjects, strict=True)
            ),
        )

    def compute_loss(
        self,
        batch: EncoderOutput,
        targets: Sequence[WindowTargets],
        subject_mask: Tensor | None = None,
    ) -> Tensor:
        """Return the subject loss plus the object loss of each gold subject."""
        device, length = batch.hidden_states.device, batch.hidden_states.shape[1]
        is_annotated = [len(w.ignored.predicates) < self.predicate_count for w in targets]
        loss = self.subjects.compute_loss(
            batch.hidden_states,
            batch.boundary_mask if subject_mask is None else subject_mask,
            list(map(_get_subject_targets, targets)),
            build_label_mask([() if annotated else (0,) for annotated in is_annotated], 1, device),
        )
        examples = [
            example
            for index, window in enumerate(targets)
            if is_annotated[index]
            for example in self._sample_subject_examples(batch, index, window)
        ]

        def compute_object_loss(chunk: slice) -> Tensor:
            conditions, objects = zip(*examples[chunk], strict=True)
            ignored = [_get_ignored_predicates(targets[c.window_index], c) for c in conditions]
            label_mask = build_label_mask(ignored, self.predicate_count, device)
            return self.objects.compute_loss(
                *self._apply_conditions(batch, conditions), objects, label_mask
            )

        recompute = len(examples) * length**2 > CHECKPOINT_MIN_ELEMENTS
        for chunk in _split_into_chunks(batch, len(examples)):
            if recompute:
                loss = loss + checkpoint(compute_object_loss, chunk, use_reentrant=False)
            else:
                loss = loss + compute_object_loss(chunk)
        return loss

    def decode(self, batch: EncoderOutput, min_score: float = 0.0) -> list[list[WindowTriplet]]:
        """Return each window's triplets, scored P(subject) x P(object | subject)."""
        min_subject_score = max(self.min_subject_score, min_score)
        decoded = self.subjects.decode(
            batch.hidden_states, batch.boundary_mask, batch.texts, min_subject_score
        )
        subjects = [
            (index, subject)
            for index, group in enumerate(decoded)
            for rank, subject in enumerate(sorted(group, key=lambda spans: -spans.score))
            if subject.score > min_subject_score
            if rank < MAX_UNCERTAIN_SUBJECTS or subject.score >= CONFIDENT_SCORE
        ]
        triplets: list[list[WindowTriplet]] = [[] for _ in batch.texts]
        for chunk in _split_into_chunks(batch, len(subjects)):
            conditions = [self._build_condition(batch, i, s.mentions) for i, s in subjects[chunk]]
            texts = [batch.texts[condition.window_index] for condition in conditions]
            objects = self.objects.decode(
                *self._apply_conditions(batch, conditions), texts, min_score
            )
            for (index, subject), group in zip(subjects[chunk], objects, strict=True):
                triplets[index] += [
                    WindowTriplet(subject.mentions, o.label, o.mentions, subject.score * o.score)
                    for o in group
                ]
        return triplets

    def _build_condition(self, batch: EncoderOutput, index: int, mentions: Mentions) -> Condition:
        if not self.every_mention:
            return Condition(index, mentions[:1])
        text = batch.texts[index]
        return Condition(index, tuple(find_occurrences(text[slice(*mentions[0])], text)))

    def _apply_conditions(
        self, batch: EncoderOutput, conditions: Sequence[Condition]
    ) -> tuple[Tensor, Tensor]:
        """Return the hidden states conditioned on each subject, and their boundary mask."""
        indices = copy_to_device([c.window_index for c in conditions], batch.hidden_states.device)
        hidden_states = batch.hidden_states.index_select(0, indices)
        features = SubjectFeatures.build(
            hidden_states,
            [condition.mentions for condition in conditions],
            batch.mask[indices],
            batch.position_embeddings,
        )
        return self.layers(hidden_states, *features), batch.boundary_mask[indices]

    def _sample_subject_examples(
        self, batch: EncoderOutput, index: int, targets: WindowTargets
    ) -> Iterator[tuple[Condition, list[LabeledSpans]]]:
        """Yield the subjects to train on in one window, each with its objects."""
        text = batch.texts[index]
        objects: dict[str, set[LabeledSpans]] = {}
        mentions: dict[str, Mentions] = {}
        scores = {text[slice(*s.mentions[0])]: s.score for s in _get_subject_targets(targets)}
        for triplet in targets.triplets:
            subject = text[slice(*triplet.subject[0])]
            conditional_score = min(triplet.score / scores[subject], 1.0)
            objects.setdefault(subject, set()).add(
                LabeledSpans(triplet.predicate, triplet.object, conditional_score)
            )
            mentions[subject] = mentions.get(subject, ()) + triplet.subject
        subjects = list(objects)
        for subject in subjects if self.every_subject or not subjects else [_sample(subjects)]:
            condition = self._build_condition(batch, index, (_sample(mentions[subject]),))
            yield condition, sorted(objects[subject])
        negatives = [
            entity.mentions
            for entity in targets.entities
            if text[slice(*entity.mentions[0])] not in objects
        ]
        if negatives and torch.rand((), device="cpu") < self.negative_subject_rate:
            yield self._build_condition(batch, index, _sample(negatives)), []


def _get_subject_targets(targets: WindowTargets) -> list[LabeledSpans]:
    """Return each subject, with the highest score among its triplets."""
    scores = {t.subject: t.score for t in sorted(targets.triplets, key=lambda t: t.score)}
    return sorted(LabeledSpans(0, *subject) for subject in scores.items())


def _get_ignored_predicates(targets: WindowTargets, condition: Condition) -> list[int]:
    """Return the unannotated predicates that the subject's label allows. The rest are negatives."""
    if not targets.ignored.signatures:
        return []
    labels = {
        e.label for e in targets.entities if not set(e.mentions).isdisjoint(condition.mentions)
    }
    return [predicate for label, predicate in targets.ignored.signatures if label in labels]


def _split_into_chunks(batch: EncoderOutput, subject_count: int) -> list[slice]:
    device, length = batch.hidden_states.device, batch.hidden_states.shape[1]
    max_elements = MAX_CHUNK_ELEMENTS if device.type == "cpu" else CHECKPOINT_MIN_ELEMENTS
    size = max(1, max_elements // length**2)
    return [slice(start, start + size) for start in range(0, subject_count, size)]


def _sample[T](items: Sequence[T]) -> T:
    """Return a random item, by torch's generator, whose state a checkpoint holds."""
    return items[int(torch.randint(len(items), (), device="cpu"))]
