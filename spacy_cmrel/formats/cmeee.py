"""CMeEE: nested entities, by offsets. `end_idx` is inclusive in version 1 and exclusive in 2."""

from collections.abc import Iterator
from typing import Any

from ..annotations.record import EntityAnnotation, Record
from ..storage.json_values import get_field, get_id
from .source import JsonValue


def detect(value: JsonValue) -> bool:
    """Return whether value has `entities` with `start_idx`."""
    items = value.data["entities"] if value.has_keys("entities") else None
    return isinstance(items, list) and any(isinstance(i, dict) and "start_idx" in i for i in items)


def _parse_entity(item: Any) -> EntityAnnotation:
    text, start = get_field(item, "entity", str), get_field(item, "start_idx", int)
    return EntityAnnotation(text, get_field(item, "type", str), (start, start + len(text)))


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value, which has entities and no triplets."""
    items = get_field(value.data, "entities", list, None)
    yield Record(
        get_field(value.data, "text", str),
        entities=tuple(map(_parse_entity, items or ())),
        labelled=items is not None,
        id=get_id(value.data) or value.default_id,
    )
