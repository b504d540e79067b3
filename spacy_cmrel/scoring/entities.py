"""Scoring entities and their assertions, and selecting entities by score."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from ..annotations.record import UNTYPED, EntityAnnotation, Record
from ..annotations.triplet import PRESENT
from ..text.normalization import CharRange
from .counts import Counts, RecordPair

EntityKey = tuple[str, CharRange | str | None]  # the label, and the offsets or else the text
EntityGroups = dict[EntityKey, list[EntityAnnotation]]
ScoredEntity = tuple[float, EntityAnnotation]
ENTITY_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.9)  # a tie goes to the earlier


def _group_entities(entities: Iterable[EntityAnnotation], by_offsets: bool) -> EntityGroups:
    groups = defaultdict(list)
    for entity in entities:
        groups[entity.label or UNTYPED, entity.span if by_offsets else entity.text].append(entity)
    return groups


def _has_offsets(gold: Record) -> bool:
    return all(entity.span for entity in gold.iter_entities())


def iter_entity_groups(pairs: Sequence[RecordPair]) -> Iterator[tuple[EntityGroups, EntityGroups]]:
    """Yield each pair's gold and predicted entities, by the key that scoring compares.

    A document is compared by offsets if all its gold entities have them, and else by strings.
    Predictions with a label that occurs in no gold record are omitted.
    """
    labels = {entity.label or UNTYPED for gold, _ in pairs for entity in gold.iter_entities()}
    for gold, predicted in pairs:
        by_offsets = _has_offsets(gold)
        entities = predicted.get_mentions() if by_offsets else predicted.iter_entities()
        yield (
            _group_entities(gold.iter_entities(), by_offsets),
            _group_entities((e for e in entities if (e.label or UNTYPED) in labels), by_offsets),
        )


def compute_entity_scores(pairs: Sequence[RecordPair]) -> dict[str, Any]:
    """Return the `cmrel_entity_*` scores and `cmrel_assertion_accuracy`; None without such gold.

    The accuracy is over the gold entities that were predicted. Where entities are compared by
    strings, a gold assertion is correct if any predicted mention of the string has it.
    """
    total, by_label = Counts(), defaultdict[str, Counts](Counts)
    assertion_matches, has_assertions = [], False
    for gold, predicted in iter_entity_groups(pairs):
        total.add(gold.keys(), predicted.keys())
        for key in gold.keys() | predicted.keys():
            by_label[key[0]].add(gold.keys() & {key}, predicted.keys() & {key})
        for key, entities in gold.items():
            assertions = {entity.assertion for entity in entities}
            has_assertions |= assertions != {PRESENT}
            if key in predicted:
                predicted_assertions = {entity.assertion for entity in predicted[key]}
                assertion_matches += [name in predicted_assertions for name in assertions]
    is_scored = has_assertions and assertion_matches
    return {
        **{f"cmrel_entity_{name}": total.scores()[name] if total.gold else None for name in "prf"},
        "cmrel_entity_per_type": {label: by_label[label].scores() for label in sorted(by_label)},
        "cmrel_assertion_accuracy": sum(assertion_matches) / len(assertion_matches)
        if is_scored
        else None,
    }


class EntityFilter(NamedTuple):
    """Selects the entities that reach threshold. Unless allow_overlap, the higher score wins."""

    threshold: float = 0.5
    allow_overlap: bool = True

    def __call__(self, candidates: Iterable[ScoredEntity]) -> tuple[EntityAnnotation, ...]:
        """Return the selected candidates, which must have offsets."""
        selected, covered = [], set[int]()
        for score, entity in sorted(candidates, key=lambda candidate: -candidate[0]):
            if score < self.threshold:
                break
            assert entity.span
            if self.allow_overlap:
                selected.append(entity)
            elif covered.isdisjoint(range(*entity.span)):
                selected.append(entity)
                covered.update(range(*entity.span))
        return tuple(selected)

    @classmethod
    def fit(
        cls, gold: Sequence[Record], candidates: Sequence[Sequence[ScoredEntity]]
    ) -> EntityFilter:
        """Return the filter with the highest entity F1."""
        by_offsets = list(map(_has_offsets, gold))
        gold_keys = list(
            map(_group_entities, map(Record.iter_entities, gold), by_offsets, strict=True)
        )

        def compute_f1(entity_filter: EntityFilter) -> float:
            counts = Counts()
            for expected, scored, flag in zip(gold_keys, candidates, by_offsets, strict=True):
                counts.add(expected.keys(), _group_entities(entity_filter(scored), flag).keys())
            return counts.scores()["f"]

        options = product(ENTITY_THRESHOLDS, (True, False))
        return max((cls(*option) for option in options), key=compute_f1)
