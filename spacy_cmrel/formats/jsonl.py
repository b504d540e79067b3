"""Our own JSON lines, which `cmrel extract` writes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TextIO

from ..annotations.record import Record
from ..annotations.serialization import record_from_dict, record_to_dict
from ..errors import Diagnostics
from ..storage.json_values import (
    get_field,
    get_id,
    get_other_fields,
    sanitize_value,
    write_json_lines,
)
from .source import JsonValue

OUTPUT_FIELDS = ("id", "text", "entities", "triplets")


def detect(value: JsonValue) -> bool:
    """Return whether value has `triplets`."""
    return value.has_keys("triplets")


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value. Without `triplets` it is unlabelled."""
    record = record_from_dict(value.data)
    yield replace(record, passthrough_fields=get_other_fields(value.data, OUTPUT_FIELDS))


def read_text(value: JsonValue) -> Record:
    """Return the text, id and passthrough fields of any JSON object, as its options name them."""
    data, options = value.data, value.options
    text = get_field(data, options.text_field or "text", str)
    if options.id_field:
        get_field(data, options.id_field, (str, int, float))
    entities = get_field(data, "entities", list) if options.require_entities else []
    return Record(
        text,
        entities=record_from_dict({"text": text, "entities": entities}).entities,
        id=get_id(data, options.id_field or "id").strip() or value.default_id,
        passthrough_fields={
            name: sanitize_value(name, data.get(name)) for name in options.passthrough_fields
        },
    )


def write(records: Iterable[Record], stream: TextIO, diagnostics: Diagnostics) -> None:
    """Write one line a record."""
    write_json_lines(map(record_to_dict, records), stream)
