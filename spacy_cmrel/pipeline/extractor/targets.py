"""From a reference Doc's annotations to the windows and targets that the model trains on."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from spacy.tokens import Doc

from ...annotations.alignment import MentionRanges, align_mentions
from ...annotations.record import UNTYPED, Record
from ...annotations.schema import Schema, Supervision
from ...layers.types import IgnoredOutputs, LabeledSpans, WindowTargets, WindowTriplet
from ...text.normalization import find_occurrences
from ...tokens.extensions import get_record
from ..references import SOFT_LABELS_KEY, WINDOW_KEY, get_supervision


class TrainingWindow(NamedTuple):
    """A model input's text, and its targets."""

    text: str
    targets: WindowTargets


# By reference Doc: its stored data, the settings, and the windows that were computed from both.
_CACHE: WeakKeyDictionary[Doc, tuple[Any, Any, list[TrainingWindow]]] = WeakKeyDictionary()


def get_training_windows(
    reference: Doc, schema: Schema, *, size: int, max_width: int
) -> list[TrainingWindow]:
    """Return a reference Doc's windows, computed once while its annotations stay the same.

    size: the maximum length of a window. Entities longer than max_width, and labels and predicates
    that are not in schema, are omitted.
    """
    data, settings = reference._.cmrel_data, (schema.labels, schema.predicates, size, max_width)
    cached = _CACHE.get(reference)
    if not cached or cached[0] is not data or cached[1] != settings:
        windows = list(_iter_training_windows(reference, schema, size, max_width))
        cached = _CACHE[reference] = data, settings, windows
    return cached[2]


def _iter_mention_ranges(
    record: Record, size: int, is_window: bool
) -> Iterator[tuple[str, MentionRanges]]:
    if is_window and len(record.text) <= size:
        ranges = {
            entity: [entity.span]
            if entity.span
            else list(find_occurrences(entity.text, record.text))
            for entity in record.iter_entities()
        }
        yield record.text, {entity: spans for entity, spans in ranges.items() if spans}
    else:
        yield from (
            (model_input.text, ranges) for model_input, ranges in align_mentions(record, size)
        )


def _get_ignored_outputs(schema: Schema, supervision: Supervision | None) -> IgnoredOutputs:
    if supervision is None:
        return IgnoredOutputs()
    predicates = [name for name in schema.predicates if name not in supervision.predicates]
    signatures = {
        (schema.label_ids[label], schema.predicate_ids[name])
        for name in predicates
        for label, _ in schema.pairs[name]
    }
    return IgnoredOutputs(
        tuple(i for label, i in schema.label_ids.items() if label not in supervision.labels),
        tuple(schema.predicate_ids[name] for name in predicates),
        tuple(sorted(signatures)),
    )


def _iter_training_windows(
    reference: Doc, schema: Schema, size: int, max_width: int
) -> Iterator[TrainingWindow]:
    record = get_record(reference)
    if not record.labelled:
        return
    is_soft = SOFT_LABELS_KEY in reference.user_data
    ignored = _get_ignored_outputs(schema, get_supervision(reference))
    # With soft labels, a subject or object has the highest score among its triplets.
    ranked = sorted(record.triplets, key=lambda triplet: triplet.score) if is_soft else ()
    scores = {entity: t.score for t in ranked for entity in (t.subject, t.object)}
    scores |= dict.fromkeys(record.entities, 1.0)
    for text, ranges in _iter_mention_ranges(record, size, WINDOW_KEY in reference.user_data):
        mentions = {e: tuple(s) for e, s in ranges.items() if s[0][1] - s[0][0] <= max_width}
        entities = {
            LabeledSpans(schema.label_ids[label], spans, scores.get(entity, 1.0))
            for entity, spans in mentions.items()
            if (label := entity.label or UNTYPED) in schema.label_ids
        }
        triplets = {
            WindowTriplet(
                mentions[t.subject],
                schema.predicate_ids[t.predicate],
                mentions[t.object],
                t.score if is_soft else 1.0,
            )
            for t in record.triplets
            if t.subject in mentions
            and t.object in mentions
            and t.predicate in schema.predicate_ids
        }
        yield TrainingWindow(
            text, WindowTargets(len(text), sorted(entities), sorted(triplets), ignored)
        )
