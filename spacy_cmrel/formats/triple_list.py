"""The `triple_list` format of CasRel and its forks. A predicate may be written 疾病/病因/社会学."""

from collections.abc import Iterator
from typing import Any

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..storage.json_values import FieldError, get_field, get_id
from .source import JsonValue


def _parse_triplet(triple: Any) -> TripletAnnotation:
    if not isinstance(triple, list) or [type(part) for part in triple] != [str] * 3:
        raise FieldError("each item of 'triple_list' must be [subject, predicate, object]")
    subject, predicate, object_ = triple
    parts = predicate.split("/")
    if len(parts) == 3 and all(parts):
        return TripletAnnotation(
            EntityAnnotation(subject, parts[0]), parts[1], EntityAnnotation(object_, parts[2])
        )
    return TripletAnnotation(EntityAnnotation(subject), predicate, EntityAnnotation(object_))


def detect(value: JsonValue) -> bool:
    """Return whether value has `triple_list`."""
    return value.has_keys("triple_list")


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value."""
    data = value.data
    triplets = tuple(map(_parse_triplet, get_field(data, "triple_list", list)))
    yield Record(get_field(data, "text", str), triplets, id=get_id(data))
