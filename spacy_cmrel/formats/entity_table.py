"""Writing a table with one row for each entity, and its attributes as columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TextIO

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..errors import Diagnostics
from ..text.normalization import normalize_text
from .csv_output import Row, write_table
from .sentences import get_sentence

ATTRIBUTE_PREDICATES = ("部位", "描述", "剂量", "频次", "途径", "疗程", "结果", "大小")
VALUE_SEPARATOR = "、"
COLUMNS = [
    "id",
    "text",
    "label",
    "section",
    "assertion",
    "cue",
    "historical",
    *ATTRIBUTE_PREDICATES,
    "concept_code",
    "concept_name",
    "concept_score",
    "start_char",
    "end_char",
    "sentence",
]


def _is_attribute(triplet: TripletAnnotation) -> bool:
    """Return False for a negated value of an entity that is not negated: 疼痛，无放射。"""
    is_denied = triplet.object.assertion == "negated" and triplet.subject.assertion != "negated"
    return triplet.predicate in ATTRIBUTE_PREDICATES and not is_denied


def _get_key(entity: EntityAnnotation) -> tuple[object, ...]:
    return entity.text, entity.label, entity.span


def build_rows(record: Record) -> Iterator[Row]:
    """Yield a row with COLUMNS for each entity, in text order.

    An attribute column has the objects of the entity's triplets with that predicate. An entity
    that is only such a value has no row, unless it is a 部位 or its label is no attribute's name.
    """
    record = record.map_entities(lambda entity: entity.resolve_offsets(record.text) or entity)
    values: defaultdict[object, defaultdict[str, list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    value_keys, other_keys = set(), set()
    for triplet in sorted(record.triplets, key=lambda t: t.object.span or ()):
        subject_key, object_key = _get_key(triplet.subject), _get_key(triplet.object)
        other_keys.add(subject_key)
        if not _is_attribute(triplet):
            other_keys.add(object_key)
            continue
        values[subject_key][triplet.predicate].append(triplet.object.text)
        if triplet.object.label in ATTRIBUTE_PREDICATES and triplet.object.label != "部位":
            value_keys.add(object_key)
    entities = {_get_key(entity): entity for entity in record.iter_entities()}
    for key in value_keys - other_keys:
        del entities[key]
    if not entities:
        return
    normalized = normalize_text(record.text)
    for entity in sorted(entities.values(), key=lambda e: (e.span or (), e.label)):
        attributes = values[_get_key(entity)].items()
        yield {
            "id": record.id,
            **_build_entity_cells(entity),
            **{name: VALUE_SEPARATOR.join(dict.fromkeys(texts)) for name, texts in attributes},
            "sentence": get_sentence(normalized, entity),
        }


def _build_entity_cells(entity: EntityAnnotation) -> Row:
    names = ("text", "label", "section", "assertion", "cue", "historical")
    row = {name: getattr(entity, name) for name in names}
    row["start_char"], row["end_char"] = entity.span or (None, None)
    if concept := entity.concept:
        row.update(
            concept_code=concept.code, concept_name=concept.name, concept_score=concept.score
        )
    return row


def write(records: Iterable[Record], stream: TextIO, diagnostics: Diagnostics) -> None:
    """Write CSV with COLUMNS and the passthrough fields. A document with no entity has no row."""
    write_table(
        records,
        stream,
        diagnostics,
        columns=COLUMNS,
        build_rows=build_rows,
        is_reserved=COLUMNS.__contains__,
    )
