"""DiaKG: diabetes guidelines, one document a file, annotated by sentence."""

from collections.abc import Hashable, Iterator

from ..annotations.record import EntityAnnotation, Record
from ..storage.json_values import get_field, get_id
from .relations import Link, resolve_relations
from .source import JsonValue


def detect(value: JsonValue) -> bool:
    """Return whether value has `doc_id` and `paragraphs`."""
    return value.has_keys("doc_id", "paragraphs")


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the document as one record, with one paragraph a line. A head entity is a subject."""
    entities: dict[Hashable, EntityAnnotation] = {}
    links: list[Link] = []
    paragraphs, paragraph_start = [], 0
    for paragraph in get_field(value.data, "paragraphs", list):
        for sentence in get_field(paragraph, "sentences", list):
            offset = paragraph_start + get_field(sentence, "start_idx", int)
            for item in get_field(sentence, "entities", list, ()):
                start, end = (offset + get_field(item, k, int) for k in ("start_idx", "end_idx"))
                entities[get_field(item, "entity_id", str)] = EntityAnnotation(
                    get_field(item, "entity", str),
                    get_field(item, "entity_type", str),
                    (start, end),
                )
            links += [
                (
                    get_field(item, "head_entity_id", str),
                    get_field(item, "relation_type", str),
                    get_field(item, "tail_entity_id", str),
                )
                for item in get_field(sentence, "relations", list, ())
            ]
        paragraphs.append(get_field(paragraph, "paragraph", str))
        paragraph_start += len(paragraphs[-1]) + 1
    yield Record(
        "\n".join(paragraphs),
        resolve_relations(entities, links, value.source_location, value.options.diagnostics),
        tuple(entities.values()),
        id=get_id(value.data, "doc_id") or value.default_id,
    )
