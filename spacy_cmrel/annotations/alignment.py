"""Aligning a record's annotations to its model inputs."""

from collections.abc import Iterator
from dataclasses import replace

from ..text.model_inputs import ModelInput, iter_model_inputs
from ..text.normalization import CharRange, find_occurrences, normalize_text
from ..text.windows import validate_size
from .record import EntityAnnotation, Record, TripletAnnotation

MentionRanges = dict[EntityAnnotation, list[CharRange]]


def align_mentions(record: Record, size: int) -> Iterator[tuple[ModelInput, MentionRanges]]:
    """Yield each model input of at most size characters, with its entities' possible ranges."""
    normalized = normalize_text(record.text)
    strings = {e: normalize_text(e.text).text for e in record.iter_entities() if e.span is None}
    by_start: dict[int, list[tuple[EntityAnnotation, int]]] = {}
    for entity in record.iter_entities():
        if entity.span and (span := normalized.map_from_source(entity.span)):
            by_start.setdefault(span[0], []).append((entity, span[1] - span[0]))
    for model_input in iter_model_inputs(normalized, validate_size(size)):
        text, positions = model_input.text, model_input.positions
        ranges = {e: list(find_occurrences(s, text)) for e, s in strings.items() if s in text}
        for index, position in enumerate(positions if by_start else ()):
            for entity, length in by_start.get(position, ()):
                if positions[index : index + length] == list(range(position, position + length)):
                    ranges.setdefault(entity, []).append((index, index + length))
        yield model_input, {entity: spans for entity, spans in ranges.items() if spans}


def count_cross_window_triplets(record: Record, size: int) -> int:
    """Return how many triplets have both entities in the text, but in no common model input."""
    windows: dict[EntityAnnotation, set[int]] = {}
    for index, (_, ranges) in enumerate(align_mentions(record, size)):
        for entity in ranges:
            windows.setdefault(entity, set()).add(index)
    aligned = (t for t in record.triplets if t.subject in windows and t.object in windows)
    return sum(windows[t.subject].isdisjoint(windows[t.object]) for t in aligned)


def split_record(record: Record, size: int) -> Iterator[Record]:
    """Yield one record for each model input, with its text and the annotations inside it."""
    by_subject: dict[EntityAnnotation, list[TripletAnnotation]] = {}
    for triplet in record.triplets:
        by_subject.setdefault(triplet.subject, []).append(triplet)
    for model_input, ranges in align_mentions(record, size):
        # A topic occurs several times in a model input, so there it has a string and no offsets.
        entities = {
            entity: entity._replace(
                text=model_input.text[slice(*spans[0])],
                span=spans[0] if entity.span and len(spans) == 1 else None,
            )
            for entity, spans in ranges.items()
        }
        triplets = tuple(
            triplet._replace(subject=entities[subject], object=entities[triplet.object])
            for subject in entities
            for triplet in by_subject.get(subject, ())
            if triplet.object in entities
        )
        yield replace(
            record, text=model_input.text, triplets=triplets, entities=tuple(entities.values())
        )
