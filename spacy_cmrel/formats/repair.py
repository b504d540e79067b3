"""Validating a record of any format against its own text."""

from dataclasses import replace
from functools import cache

from ..annotations.record import MAX_CHARACTERS, EntityAnnotation, Record, TripletAnnotation
from ..annotations.schema import Schema
from ..errors import Diagnostics, InputError
from ..text.normalization import normalize_text

REPAIRED_OFFSETS = "Offsets that missed their entity, repaired"
NORMALIZED_MATCHES = "Entities that match only with case, width and spacing ignored"
ABSENT_ENTITIES = "Entities not in their text, skipped in training and counted as missed"
OUTSIDE_SCHEMA = "Triplets outside the schema, kept"


def validate_length(record: Record) -> None:
    """Raise InputError if the record's text has more than MAX_CHARACTERS."""
    if len(record.text) > MAX_CHARACTERS:
        raise InputError(
            f"{record.source_location}: the text has {len(record.text):,} characters, "
            f"and the limit is {MAX_CHARACTERS:,}. Split it into several documents."
        )


def repair_record(record: Record, schema: Schema | None, diagnostics: Diagnostics) -> Record:
    """Return record with its offsets repaired, and with the missing labels that schema implies."""
    validate_length(record)
    location = record.source_location
    if not all(triplet.predicate.strip() for triplet in record.triplets):
        raise InputError(f"{location}: a triplet has an empty predicate.")
    get_normalized_text = cache(lambda: normalize_text(record.text))
    repaired = {}
    for original in record.iter_entities():
        entity = _repair_offsets(original, record.text)
        if entity is not original:
            repaired[original] = entity
            if entity.span:
                diagnostics.add(REPAIRED_OFFSETS, location, repr(entity.text))
        if not entity.text.strip() or not (entity.span or entity.text in record.text):
            matches = entity.find_normalized_ranges(get_normalized_text())
            category = NORMALIZED_MATCHES if matches else ABSENT_ENTITIES
            diagnostics.add(category, location, repr(entity.text))
    if not repaired and not schema:
        return record

    def repair_triplet(triplet: TripletAnnotation) -> TripletAnnotation:
        subject, object_ = (repaired.get(e, e) for e in (triplet.subject, triplet.object))
        triplet = triplet._replace(subject=subject, object=object_)
        typed = schema.infer_labels(triplet) if schema else triplet
        if typed is None:
            signature = f"{subject.label}, {triplet.predicate}, {object_.label}"
            diagnostics.add(OUTSIDE_SCHEMA, location, signature)
        return typed or triplet

    untyped = {e for t in record.triplets for e in (t.subject, t.object) if not e.label}
    entities = tuple(repaired.get(e, e) for e in record.entities if e not in untyped)
    return replace(record, triplets=tuple(map(repair_triplet, record.triplets)), entities=entities)


def _repair_offsets(entity: EntityAnnotation, text: str) -> EntityAnnotation:
    """Return entity itself, or a copy at its text's nearest occurrence or with no offsets."""
    if not entity.span:
        return entity
    start, end = entity.span
    if 0 <= start < end <= len(text) and text[start:end] == entity.text:
        return entity
    # Browsers count offsets in UTF-16 code units, of which an emoji takes two.
    prefix = text.encode("utf-16-le")[: 2 * max(start, 0)]
    estimate, length = len(prefix.decode("utf-16-le", "ignore")), len(entity.text)
    starts = (text.rfind(entity.text, 0, estimate + length), text.find(entity.text, estimate))
    candidates = [index for index in starts if index >= 0 and length]
    nearest = min(candidates, key=lambda index: abs(index - estimate), default=None)
    return entity._replace(span=None if nearest is None else (nearest, nearest + length))
