"""The output of Prodigy's `rel.manual`."""

from collections.abc import Iterator
from typing import Any

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..storage.json_values import get_field, get_id, get_offsets
from .source import JsonValue

REJECTED_TASKS = "Tasks that were rejected or ignored, read as unlabelled"


def detect(value: JsonValue) -> bool:
    """Return whether value has `relations`."""
    return value.has_keys("relations")


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value."""
    data = value.data
    text = get_field(data, "text", str)
    if (answer := get_field(data, "answer", str, "accept")) != "accept":
        value.options.diagnostics.add(REJECTED_TASKS, value.source_location, answer)
        yield Record(text, labelled=False, id=get_id(data))
        return

    def parse_entity(span: Any) -> EntityAnnotation:
        start, end = get_offsets(span, "start", "end", len(text))
        return EntityAnnotation(
            get_field(span, "text", str, text[start:end]),
            get_field(span, "label", str, ""),
            (start, end),
        )

    triplets = tuple(
        TripletAnnotation(
            parse_entity(get_field(r, "head_span", dict)),
            get_field(r, "label", str),
            parse_entity(get_field(r, "child_span", dict)),
        )
        for r in get_field(data, "relations", list)
    )
    yield Record(
        text,
        triplets,
        tuple(map(parse_entity, get_field(data, "spans", list, ()))),
        id=get_id(data),
    )
