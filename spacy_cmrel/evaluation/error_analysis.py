"""Classifying the differences between gold and predicted annotations."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..scoring.entities import EntityGroups

TRIPLET_ERROR_KINDS = {
    "Boundary": "The predicate is correct, and the subject or object is too short or too long.",
    "Wrong predicate": "The subject and the object are correct.",
    "Wrong subject": "The predicate and the object are correct.",
    "Missed": "A gold triplet with no similar prediction.",
    "Spurious": "A prediction with no similar gold triplet.",
}
ENTITY_ERROR_KINDS = {
    "Entity boundary": "The label is correct, and the entity is too short or too long.",
    "Wrong label": "The entity's text is correct.",
    "Missed entity": "A gold entity with no similar prediction.",
    "Spurious entity": "A prediction with no similar gold entity.",
}
WRONG_ASSERTION = "Wrong assertion"
ASSERTION_ERROR_KINDS = {WRONG_ASSERTION: "The entity is correct, and its assertion is not."}


class PredictionError[Annotation](NamedTuple):
    """A missed annotation, a spurious one, or one of each that probably correspond."""

    kind: str
    gold: Annotation | None
    predicted: Annotation | None


class _Rule[Annotation](NamedTuple):
    """Matches a gold and a predicted annotation that have equal keys and satisfy is_match."""

    kind: str
    get_key: Callable[[Annotation], Hashable]
    is_match: Callable[[Annotation, Annotation], bool] = lambda gold, predicted: True


def _match_errors[Annotation](
    missed: Sequence[Annotation],
    spurious: Sequence[Annotation],
    rules: Iterable[_Rule[Annotation]],
    *,
    missed_kind: str,
    spurious_kind: str,
) -> Iterator[PredictionError[Annotation]]:
    """Yield errors that contain each annotation once, applying the rules in order."""
    for kind, get_key, is_match in rules:
        missed_by_key, unmatched = defaultdict(list), []
        for gold in missed:
            missed_by_key[get_key(gold)].append(gold)
        for predicted in spurious:
            candidates = missed_by_key[get_key(predicted)]
            if match := next((gold for gold in candidates if is_match(gold, predicted)), None):
                candidates.remove(match)
                yield PredictionError(kind, match, predicted)
            else:
                unmatched.append(predicted)
        missed = [gold for candidates in missed_by_key.values() for gold in candidates]
        spurious = unmatched
    yield from (PredictionError(missed_kind, gold, None) for gold in missed)
    yield from (PredictionError(spurious_kind, None, predicted) for predicted in spurious)


def _has_overlapping_offsets(first: EntityAnnotation, second: EntityAnnotation) -> bool:
    left, right = first.span, second.span
    return bool(left and right and left[0] < right[1] and right[0] < left[1])


def _has_overlapping_text(first: EntityAnnotation, second: EntityAnnotation, text: str) -> bool:
    if first.text in second.text or second.text in first.text:
        return True
    left, right = first.resolve_offsets(text), second.resolve_offsets(text)
    return bool(left and right and _has_overlapping_offsets(left, right))


def classify_triplet_errors(
    gold: Record, predicted: Record
) -> Iterator[PredictionError[TripletAnnotation]]:
    """Yield errors that contain each missed and each spurious triplet once, compared as strings."""
    gold_triplets = gold.deduplicate_triplets()
    predicted_triplets = predicted.deduplicate_triplets()
    missed = [t for key, t in gold_triplets.items() if key not in predicted_triplets]
    spurious = [t for key, t in predicted_triplets.items() if key not in gold_triplets]
    spurious.sort(key=lambda triplet: -triplet.score)

    def is_overlapping(first: TripletAnnotation, second: TripletAnnotation) -> bool:
        pairs = (first.subject, second.subject), (first.object, second.object)
        return all(_has_overlapping_text(*pair, gold.text) for pair in pairs)

    rules: list[_Rule[TripletAnnotation]] = [
        _Rule("Wrong predicate", lambda triplet: (triplet.subject.text, triplet.object.text)),
        _Rule("Boundary", lambda triplet: triplet.predicate, is_overlapping),
        _Rule("Wrong subject", lambda triplet: (triplet.predicate, triplet.object.text)),
    ]
    return _match_errors(missed, spurious, rules, missed_kind="Missed", spurious_kind="Spurious")


def classify_entity_errors(
    text: str, gold: EntityGroups, predicted: EntityGroups
) -> Iterator[PredictionError[EntityAnnotation]]:
    """Yield errors that contain each missed and each spurious entity once.

    gold, predicted: one document's entities, from `iter_entity_groups`.
    """
    missed = [entities[0] for key, entities in gold.items() if key not in predicted]
    spurious = [entities[0] for key, entities in predicted.items() if key not in gold]

    def is_overlapping(gold_entity: EntityAnnotation, predicted_entity: EntityAnnotation) -> bool:
        if gold_entity.span:
            return _has_overlapping_offsets(gold_entity, predicted_entity)
        return _has_overlapping_text(gold_entity, predicted_entity, text)

    rules: list[_Rule[EntityAnnotation]] = [
        _Rule("Wrong label", lambda entity: entity.text, is_overlapping),
        _Rule("Entity boundary", lambda entity: entity.label, is_overlapping),
    ]
    return _match_errors(
        missed, spurious, rules, missed_kind="Missed entity", spurious_kind="Spurious entity"
    )


def find_assertion_errors(
    gold: EntityGroups, predicted: EntityGroups
) -> Iterator[PredictionError[EntityAnnotation]]:
    """Yield an error for each gold assertion that the matching predicted entities lack."""
    for key, entities in gold.items():
        if key in predicted:
            predicted_assertions = {entity.assertion for entity in predicted[key]}
            for assertion, entity in {e.assertion: e for e in entities}.items():
                if assertion not in predicted_assertions:
                    yield PredictionError(WRONG_ASSERTION, entity, predicted[key][0])
