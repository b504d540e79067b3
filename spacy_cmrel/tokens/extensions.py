"""`doc._.triplets`, `doc._.entities` and `span._.assertion`: typed views of a Doc's record."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from spacy.tokens import Doc, Span

from ..annotations import serialization
from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..annotations.triplet import Concept, Entity, Triplet
from .stored_data import read_data, write_data

SPANS_KEY = "cmrel"
TOPICS_KEY = "cmrel_topics"


def get_record(doc: Doc, *, with_ents: bool = False) -> Record:
    """Return the Doc's annotations. The record is unlabelled if no triplets were ever stored.

    with_ents: where no entities are stored, take `doc.ents`.
    """
    record = read_data(doc).record
    return replace(record, entities=get_ents(doc)) if with_ents and not record.entities else record


def store_record(doc: Doc, record: Record) -> None:
    """Store the record in `doc._.cmrel_data` only, for a Doc that is to be saved or be gold."""
    write_data(doc, record, cache=False)


def annotate(doc: Doc, record: Record) -> None:
    """Store the record, and mirror its entities in `doc.spans`, widened to whole tokens."""
    write_data(doc, record, cache=True)
    spans = (_make_span(doc, mention) for mention in record.get_mentions())
    doc.spans[SPANS_KEY] = [span for span in spans if span]


def _make_span(doc: Doc, mention: EntityAnnotation) -> Span | None:
    assert mention.span
    code = mention.concept.code if mention.concept else 0
    return doc.char_span(*mention.span, mention.label, code, alignment_mode="expand")


def get_ents(doc: Doc) -> tuple[EntityAnnotation, ...]:
    """Return `doc.ents` as annotations."""
    return tuple(EntityAnnotation(e.text, e.label_, (e.start_char, e.end_char)) for e in doc.ents)


def get_topics(doc: Doc) -> list[tuple[int, int]] | None:
    """Return the character ranges of `doc.spans["cmrel_topics"]`, or None if it is not set."""
    if TOPICS_KEY not in doc.spans:
        return None
    return [(span.start_char, span.end_char) for span in doc.spans[TOPICS_KEY]]


def _to_entity(annotation: EntityAnnotation) -> Entity:
    assert annotation.span
    return Entity(
        annotation.text,
        annotation.label,
        *annotation.span,
        assertion=annotation.assertion,
        cue=annotation.cue,
        historical=annotation.historical,
        section=annotation.section,
        concept=annotation.concept,
    )


def _to_annotation(entity: Entity, text: str) -> EntityAnnotation:
    """Validate the offsets, and convert NumPy's scalars, which a DocBin cannot hold."""
    if not isinstance(entity, Entity):
        raise TypeError(f"entity must be a spacy_cmrel.Entity; got {type(entity).__name__}.")
    start, end = int(entity.start_char), int(entity.end_char)
    if not 0 <= start < end <= len(text) or text[start:end] != entity.text:
        raise ValueError(
            f"doc.text[start_char:end_char] must be the entity's text; with start_char={start} "
            f"and end_char={end} it is {text[start:end]!r}, not {entity.text!r}."
        )
    concept = entity.concept
    return EntityAnnotation(
        str(entity.text),
        str(entity.label),
        (start, end),
        str(entity.assertion),
        str(entity.cue) if entity.cue else None,
        bool(entity.historical),
        str(entity.section) if entity.section else None,
        concept and Concept(str(concept.code), str(concept.name), float(concept.score)),
    )


def _update_mentions(record: Record, updated: Iterable[EntityAnnotation]) -> Record:
    """Replace each entity by the updated one at its offsets, preferring one with its label."""
    by_span: dict[Any, dict[str, EntityAnnotation]] = {}
    for entity in updated:
        by_span.setdefault(entity.span, {})[entity.label] = entity

    def update_entity(entity: EntityAnnotation) -> EntityAnnotation:
        mention = entity.resolve_offsets(record.text)
        by_label = by_span.get(mention.span) if mention else None
        return by_label.get(entity.label) or next(iter(by_label.values())) if by_label else entity

    return record.map_entities(update_entity)


def get_triplets(doc: Doc) -> tuple[Triplet, ...]:
    """Return `doc._.triplets`, in the order of their objects."""
    parsed = read_data(doc)
    if "triplets" not in parsed.derived:
        parsed.derived["triplets"] = tuple(
            Triplet(_to_entity(t.subject), t.predicate, _to_entity(t.object), score=t.score)
            for t in parsed.record.get_resolved_triplets()
        )
    return parsed.derived["triplets"]


def set_triplets(doc: Doc, triplets: Iterable[Triplet]) -> None:
    """Replace the triplets. A stored entity with the same offsets and label is updated too."""
    record = get_record(doc)
    annotations = tuple(
        TripletAnnotation(
            _to_annotation(t.subject, record.text),
            str(t.predicate),
            _to_annotation(t.object, record.text),
            float(t.score),
        )
        for t in triplets
    )
    related = {(e.span, e.label): e for t in annotations for e in (t.subject, t.object)}
    entities = tuple(related.get((e.span, e.label), e) for e in record.entities)
    annotate(doc, replace(record, triplets=annotations, entities=entities, labelled=True))


def get_entities(doc: Doc) -> tuple[Entity, ...]:
    """Return `doc._.entities`, in text order."""
    parsed = read_data(doc)
    if "entities" not in parsed.derived:
        parsed.derived["entities"] = tuple(map(_to_entity, parsed.record.get_mentions()))
    return parsed.derived["entities"]


def set_entities(doc: Doc, entities: Iterable[Entity]) -> None:
    """Replace the entities. A triplet's subject or object at the same offsets is updated too."""
    record = get_record(doc)
    annotations = tuple(_to_annotation(entity, record.text) for entity in entities)
    annotate(doc, replace(_update_mentions(record, annotations), entities=annotations))


def get_span_assertion(span: Span) -> str | None:
    """Return `span._.assertion`: that of the entity with its tokens and label, or None.

    Where several entities widen to the same tokens, it is the first one's.
    """
    # A loop over the Spans would be quadratic if each call checked all of the data.
    parsed = read_data(span.doc, detect_mutation=False)
    name = f"assertions of {len(span.doc)} tokens"  # retokenizing moves the Spans' boundaries
    if name not in parsed.derived:
        parsed.derived[name] = {
            (widened.start_char, widened.end_char, mention.label): mention.assertion
            for mention in reversed(parsed.record.get_mentions())
            if (widened := _make_span(span.doc, mention))
        }
    return parsed.derived[name].get((span.start_char, span.end_char, span.label_))


def to_dict(doc: Doc) -> dict[str, Any]:
    """Return the Doc's annotations as one record of `cmrel extract`'s JSON lines."""
    record = get_record(doc)
    triplets = tuple(record.get_resolved_triplets())
    return serialization.record_to_dict(replace(record, triplets=triplets))


Doc.set_extension("cmrel_data", default=None, force=True)
Doc.set_extension("triplets", getter=get_triplets, setter=set_triplets, force=True)
Doc.set_extension("entities", getter=get_entities, setter=set_entities, force=True)
if not Span.has_extension("assertion"):  # a program may have registered its own
    Span.set_extension("assertion", getter=get_span_assertion)
