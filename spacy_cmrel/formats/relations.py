"""What the formats of labelling tools share: entities with ids, and relations between the ids."""

from collections.abc import Hashable, Iterable, Mapping

from ..annotations.record import UNTYPED, EntityAnnotation, Record, TripletAnnotation
from ..errors import Diagnostics

DANGLING_RELATIONS = "Relations to a missing entity, not used"
UNLABELLED_RELATIONS = "Relations with no label, not used"
UNRESOLVED_TRIPLETS = "Triplets that are not in their text, not written"

Link = tuple[Hashable, str, Hashable]  # the subject's id, the predicate and the object's id


def resolve_relations(
    entities: Mapping[Hashable, EntityAnnotation],
    links: Iterable[Link],
    source_location: str,
    diagnostics: Diagnostics,
) -> tuple[TripletAnnotation, ...]:
    """Return the triplets of links. One with an unknown id or no predicate is reported instead."""
    triplets = []
    for subject, predicate, object_ in links:
        if subject not in entities or object_ not in entities:
            missing_id = object_ if subject in entities else subject
            diagnostics.add(DANGLING_RELATIONS, source_location, str(missing_id))
        elif not predicate.strip():
            detail = f"{entities[subject].text} → {entities[object_].text}"
            diagnostics.add(UNLABELLED_RELATIONS, source_location, detail)
        else:
            triplets.append(TripletAnnotation(entities[subject], predicate, entities[object_]))
    return tuple(triplets)


def index_entities(
    record: Record, diagnostics: Diagnostics
) -> tuple[list[EntityAnnotation], list[tuple[int, str, int]]]:
    """Return the record's mentions, and its triplets with indices into them."""
    indices = {mention: index for index, mention in enumerate(record.get_mentions())}
    links = []
    for triplet in record.triplets:
        if resolved := triplet.resolve_offsets(record.text):
            links.append((indices[resolved.subject], triplet.predicate, indices[resolved.object]))
        else:
            detail = ", ".join(triplet.text_key)
            diagnostics.add(UNRESOLVED_TRIPLETS, record.source_location, detail)
    return [m._replace(label=m.label or UNTYPED) for m in indices], list(dict.fromkeys(links))
