"""Our own JSON lines: what `cmrel extract` writes. Offsets, labels and scores are optional."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ..storage.json_values import FieldError, get_field, get_id, get_score
from .record import EntityAnnotation, Record, TripletAnnotation
from .triplet import PRESENT, Concept


def _concept_from_dict(data: Any) -> Concept | None:
    if data is None:
        return None
    score = get_score(data)
    return Concept(get_field(data, "code", str), get_field(data, "name", str), score)


def _entity_from_dict(data: Any, text: str) -> EntityAnnotation:
    if isinstance(data, str):
        return EntityAnnotation(data)
    start, end = get_field(data, "start_char", int, None), get_field(data, "end_char", int, None)
    if (start is None) != (end is None):
        raise FieldError("an entity needs both 'start_char' and 'end_char', or neither")
    span = None if start is None else (start, end)
    return EntityAnnotation(
        get_field(data, "text", str, text[start:end]) if span else get_field(data, "text", str),
        get_field(data, "label", str, ""),
        span,
        get_field(data, "assertion", str, PRESENT),
        get_field(data, "cue", str, None),
        get_field(data, "historical", bool, False),
        get_field(data, "section", str, None),
        _concept_from_dict(get_field(data, "concept", dict, None)),
    )


def record_from_dict(data: Any) -> Record:
    """Parse the output of `record_to_dict`. Data without `triplets` gives an unlabelled record."""
    text = get_field(data, "text", str)
    items = get_field(data, "triplets", (list, tuple), None)
    triplets = tuple(
        TripletAnnotation(
            _entity_from_dict(get_field(triplet, "subject", (dict, str)), text),
            get_field(triplet, "predicate", str),
            _entity_from_dict(get_field(triplet, "object", (dict, str)), text),
            get_score(triplet),
        ).with_assertion(get_field(triplet, "assertion", str, ""))
        for triplet in items or ()
    )
    entities = tuple(
        _entity_from_dict(e, text) for e in get_field(data, "entities", (list, tuple), ())
    )
    return Record(text, triplets, entities, labelled=items is not None, id=get_id(data))


def _entity_to_dict(entity: EntityAnnotation) -> dict[str, Any]:
    data: dict[str, Any] = {"text": entity.text, "label": entity.label}
    if entity.span:
        data["start_char"], data["end_char"] = entity.span
    data["assertion"] = entity.assertion
    if entity.cue:
        data["cue"] = entity.cue
    if entity.historical:
        data["historical"] = True
    if entity.section:
        data["section"] = entity.section
    if entity.concept:
        data["concept"] = asdict(entity.concept)
    return data


def record_to_dict(
    record: Record, entities: Iterable[EntityAnnotation] | None = None
) -> dict[str, Any]:
    """Return record as a JSON-serializable dict.

    entities: the entities to serialize. Default: all of the record's, including its triplets'.
    """
    if entities is None:
        entities = sorted(record.iter_entities(), key=lambda a: (a.span or (-1, -1), a.label))
    data: dict[str, Any] = {"id": record.id} if record.id else {}
    data.update(text=record.text, entities=[_entity_to_dict(entity) for entity in entities])
    if record.labelled:
        data["triplets"] = [
            {
                "subject": _entity_to_dict(triplet.subject),
                "predicate": triplet.predicate,
                "object": _entity_to_dict(triplet.object),
                "score": triplet.score,
                "assertion": triplet.assertion,
            }
            for triplet in record.triplets
        ]
    return {**data, **record.passthrough_fields}
