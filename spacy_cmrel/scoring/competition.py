"""Features that compare a candidate triplet with the others whose object is in its sentence."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from ..annotations.record import Record, TripletAnnotation
from ..text.normalization import normalize_text

COMPETITOR_KINDS = ("same_entities", "same_object", "overlapping_object", "other_object", "reverse")
FEATURE_COUNT = 2 * len(COMPETITOR_KINDS)


def compute_competition_features(record: Record) -> list[list[float]]:
    """Return FEATURE_COUNT numbers for each of the record's triplets, which must have offsets.

    For each of COMPETITOR_KINDS, they are the best competitor's score, or 0 if there is none,
    and whether it is higher than the triplet's own. The kinds are: another predicate between the
    same subject and object; another subject; another object, which overlaps or does not; and
    the subject and object exchanged.
    """
    features = [[0.0] * FEATURE_COUNT for _ in record.triplets]
    for indices in _group_by_sentence(record):
        triplets = [record.triplets[index] for index in indices]
        by_entities, by_object, by_subject = (defaultdict(list) for _ in range(3))
        for triplet in sorted(triplets, key=lambda t: -t.score):
            subject, predicate, object_ = triplet.text_key
            by_entities[subject, object_].append(triplet)
            by_object[predicate, object_].append(triplet)
            by_subject[subject, predicate].append(triplet)
        for index, triplet in zip(indices, triplets, strict=True):
            subject, predicate, object_ = triplet.text_key
            siblings = by_subject[subject, predicate]
            groups = (
                by_entities[subject, object_],
                by_object[predicate, object_],
                (other for other in siblings if _objects_overlap(triplet, other)),
                (other for other in siblings if not _objects_overlap(triplet, other)),
                by_entities[object_, subject],
            )
            scores = [next((t.score for t in group if t is not triplet), 0.0) for group in groups]
            features[index] = scores + [float(score > triplet.score) for score in scores]
    return features


def _group_by_sentence(record: Record) -> Iterator[list[int]]:
    """Yield the triplets' indices by sentence, so that scores do not depend on document length."""
    if len(record.triplets) < 2:
        return
    normalized = normalize_text(record.text)
    ends = (normalized.offsets[[end - 1 for end in normalized.sentence_ends]] + 1).tolist()
    groups = defaultdict(list)
    for index, triplet in enumerate(record.triplets):
        assert triplet.object.span
        groups[bisect_right(ends, triplet.object.span[0])].append(index)
    yield from groups.values()


def _objects_overlap(first: TripletAnnotation, second: TripletAnnotation) -> bool:
    a, b = first.object, second.object
    assert a.span and b.span
    return a.span[0] < b.span[1] and b.span[0] < a.span[1] or a.text in b.text or b.text in a.text
