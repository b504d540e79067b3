"""doccano's JSON lines with relations.

By default its offsets count UTF-16 code units, as a browser does. In a project that counts
grapheme clusters, a CRLF is one character. The export does not say which setting was used.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate
from typing import Any, TextIO

from ..annotations.record import EntityAnnotation, Record
from ..errors import Diagnostics
from ..storage.json_values import get_field, get_id, get_offsets, get_other_fields, write_json_lines
from . import jsonl
from .relations import index_entities, resolve_relations
from .source import JsonValue

EMPTY_DOCUMENTS = "Documents with no annotation, read as stating no triplet"
AMBIGUOUS_OFFSETS = (
    "Documents whose offsets may count CRLF as one character or two, read as unlabelled "
    "(give each entity its 'text', or import the texts with LF line endings)"
)
_KNOWN_KEYS = (*jsonl.OUTPUT_FIELDS, "relations", "Comments")

Entities = dict[Hashable, EntityAnnotation]


def _get_utf16_offsets(text: str) -> list[int]:
    """Return the offset in UTF-16 code units of each character, and of the end."""
    return list(accumulate((1 + (char > "\uffff") for char in text), initial=0))


def _get_crlf_offsets(text: str) -> list[int]:
    """Return the offset of each character, and of the end, if a CRLF counts as one."""
    widths = (text[index : index + 2] != "\r\n" for index in range(len(text)))
    return list(accumulate(widths, initial=0))


def _parse_entities(items: list[Any], text: str, offsets: list[int], limit: int) -> Entities:
    entities: Entities = {}
    for item in items:
        span = get_offsets(item, "start_offset", "end_offset", limit)
        start, end = (bisect_left(offsets, offset) for offset in span)
        entities[get_field(item, "id", (int, str))] = EntityAnnotation(
            get_field(item, "text", str, text[start:end]),
            get_field(item, "label", str),
            (start, end),
        )
    return entities


def _count_misaligned(entities: Entities, text: str) -> int:
    """Return how many entities miss their text, or have a space or punctuation at an edge."""

    def is_misaligned(entity: EntityAnnotation) -> bool:
        assert entity.span
        if entity.span[1] > len(text) or text[slice(*entity.span)] != entity.text:
            return True
        edges = entity.text[:1] + entity.text[-1:]
        return any(char.isspace() or unicodedata.category(char) == "Po" for char in edges)

    return sum(map(is_misaligned, entities.values()))


def _choose_entities(items: list[Any], text: str) -> Entities | None:
    """Return the entities under the better aligned way of counting, or None if neither is."""
    offsets = _get_utf16_offsets(text)
    default = _parse_entities(items, text, offsets, offsets[-1])
    if "\r\n" not in text:
        return default
    alternative = _parse_entities(items, text, _get_crlf_offsets(text), offsets[-1])
    difference = _count_misaligned(alternative, text) - _count_misaligned(default, text)
    if alternative == default or difference > 0:
        return default
    return alternative if difference < 0 else None


def detect(value: JsonValue) -> bool:
    """Return whether value has `relations` and `entities`."""
    return value.has_keys("relations", "entities")


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of value, with its metadata as passthrough fields."""
    data, location, diagnostics = value.data, value.source_location, value.options.diagnostics
    text, record_id = get_field(data, "text", str), get_id(data)
    entities = _choose_entities(get_field(data, "entities", list, []), text)
    links = [
        (
            get_field(relation, "from_id", (int, str)),
            get_field(relation, "type", str, ""),
            get_field(relation, "to_id", (int, str)),
        )
        for relation in get_field(data, "relations", list)
    ]
    if not entities:
        category = AMBIGUOUS_OFFSETS if entities is None else EMPTY_DOCUMENTS
        diagnostics.add(category, location, f"id {record_id}")
    yield Record(
        text,
        () if entities is None else resolve_relations(entities, links, location, diagnostics),
        tuple(entities.values()) if entities else (),
        labelled=entities is not None,
        id=record_id,
        passthrough_fields=get_other_fields(data, _KNOWN_KEYS),
    )


def write(records: Iterable[Record], stream: TextIO, diagnostics: Diagnostics) -> None:
    """Write one line a record. A space replaces the CR of each CRLF, which keeps the offsets."""
    write_json_lines(_build_documents(records, diagnostics), stream)


def _build_documents(records: Iterable[Record], diagnostics: Diagnostics) -> Iterator[Any]:
    """Yield documents whose ids are unique in the whole file, as older versions require."""
    first_entity_id = first_relation_id = 1
    for record in records:
        mentions, links = index_entities(record, diagnostics)
        offsets = _get_utf16_offsets(record.text)
        entities = [
            {
                "id": entity_id,
                "label": mention.label,
                "start_offset": offsets[mention.span[0]],
                "end_offset": offsets[mention.span[1]],
            }
            for entity_id, mention in enumerate(mentions, first_entity_id)
            if mention.span
        ]
        relations = [
            {
                "id": relation_id,
                "from_id": first_entity_id + subject,
                "to_id": first_entity_id + object_,
                "type": predicate,
            }
            for relation_id, (subject, predicate, object_) in enumerate(links, first_relation_id)
        ]
        first_entity_id += len(entities)
        first_relation_id += len(relations)
        yield {
            **record.passthrough_fields,
            **({"id": record.id} if record.id else {}),
            "text": record.text.replace("\r\n", " \n"),
            "entities": entities,
            "relations": relations,
        }
