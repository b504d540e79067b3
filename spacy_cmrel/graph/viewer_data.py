"""The JSON data that the viewer's model.js reads. Its offsets are in UTF-16 code units."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ..annotations.record import UNTYPED, EntityAnnotation, Record, TripletAnnotation
from ..annotations.triplet import PRESENT
from ..text.normalization import normalize_text
from .store import GraphStore

MAX_SENTENCE_LENGTH = 600
_MARKDOWN_HEADING = re.compile(r"^#{1,6}[ \u3000].*", re.MULTILINE)
_SUPPLEMENTARY_CHARACTER = re.compile("[\U00010000-\U0010ffff]")
type _NodePair = tuple[int, int] | None


def build_viewer_data(
    records: Sequence[Record], aliases: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Return `{"documents": [...], "nodes": {...}}`. aliases maps a synonym to its node's name."""
    triplets = [triplet for record in records for triplet in record.triplets]
    node_pairs: list[_NodePair] = [None] * len(triplets)
    with GraphStore(aliases) as graph:
        # With a triplet's index as its source id, an edge's sources are the triplets merged in it.
        graph.add(records, map(str, range(len(triplets))))
        nodes = {
            node.id: [node.name, node.label, node.code, node.aliases] for node in graph.nodes()
        }
        for edge in graph.edges():
            for source in graph.sources(edge):
                node_pairs[int(source)] = edge.subject, edge.object
    remaining_pairs = iter(node_pairs)
    documents = [_build_document(record, remaining_pairs) for record in records]
    return {"documents": documents, "nodes": nodes}


def _build_document(record: Record, node_pairs: Iterator[_NodePair]) -> dict[str, Any]:
    """Return one document's data. node_pairs is advanced once for each of its triplets."""
    record = record.map_entities(
        lambda entity: entity.resolve_offsets(record.text) or entity._replace(span=None)
    )
    entities = sorted(record.iter_entities(), key=lambda e: (e.span or (-1, -1), e.label))
    entity_indices = {entity: index for index, entity in enumerate(entities)}
    supplementary = [match.start() for match in _SUPPLEMENTARY_CHARACTER.finditer(record.text)]

    def to_utf16(offset: int) -> int:
        return offset + bisect_left(supplementary, offset)

    def encode_entity(entity: EntityAnnotation) -> list[Any]:
        start, end = map(to_utf16, entity.span) if entity.span else (-1, -1)
        return [start, end, entity.label or UNTYPED, _get_optional_fields(entity)]

    def encode_triplet(triplet: TripletAnnotation) -> list[Any]:
        subject, object_ = entity_indices[triplet.subject], entity_indices[triplet.object]
        score = round(triplet.score, 4)
        return [subject, triplet.predicate, object_, score, triplet.assertion, next(node_pairs)]

    return {
        "id": record.id,
        "fields": [[name, _format_value(v)] for name, v in record.passthrough_fields.items()],
        "text": record.text,
        "sentenceEnds": list(map(to_utf16, _iter_sentence_ends(record.text, entities))),
        "entities": list(map(encode_entity, entities)),
        "triplets": list(map(encode_triplet, record.triplets)),
    }


def _get_optional_fields(entity: EntityAnnotation) -> dict[str, Any]:
    """Return the fields that are not at their defaults, and the text if there are no offsets."""
    fields = {
        "text": not entity.span and entity.text,
        "assertion": entity.assertion != PRESENT and entity.assertion,
        "cue": entity.cue,
        "historical": entity.historical,
        "section": entity.section,
        "concept": entity.concept and asdict(entity.concept),
    }
    return {name: value for name, value in fields.items() if value}


def _format_value(value: Any) -> str:
    """Return value as a string, since JavaScript would round an integer id above 2**53."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def _iter_sentence_ends(text: str, entities: Sequence[EntityAnnotation]) -> Iterator[int]:
    """Yield increasing offsets up to len(text), none of which is inside an entity.

    A Markdown heading is a sentence of its own, and an overlong sentence is split.
    """
    normalized = normalize_text(text)
    ends = {normalized.map_to_source((end, end + 1))[0] for end in normalized.sentence_ends[:-1]}
    ends.update(offset for match in _MARKDOWN_HEADING.finditer(text) for offset in match.span())
    is_inside_entity = bytearray(len(text) + 1)
    for start, end in filter(None, (entity.span for entity in entities)):
        is_inside_entity[start + 1 : end] = b"\1" * (end - start - 1)
    start = 0
    for end in sorted(end for end in ends | {len(text)} if not is_inside_entity[end]):
        while start < end:
            start = is_inside_entity.index(0, min(end, start + MAX_SENTENCE_LENGTH))
            yield start
    if not text:
        yield 0
