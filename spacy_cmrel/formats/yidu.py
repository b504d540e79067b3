"""Yidu-S4K (CCKS 2019): the entities of clinical notes, by offsets."""

from collections.abc import Iterator

from ..annotations.record import EntityAnnotation, Record
from ..storage.json_values import get_field, get_id, get_offsets
from .source import JsonValue


def detect(value: JsonValue) -> bool:
    """Return whether value has `originalText`."""
    return value.has_keys("originalText")


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value, which has entities and no triplets."""
    text = get_field(value.data, "originalText", str)
    items = get_field(value.data, "entities", list, None)
    entities = []
    for item in items or ():
        start, end = get_offsets(item, "start_pos", "end_pos", len(text))
        label = get_field(item, "label_type", str)
        entities.append(EntityAnnotation(text[start:end], label, (start, end)))
    record_id = get_id(value.data) or value.default_id
    yield Record(text, (), tuple(entities), labelled=items is not None, id=record_id)
