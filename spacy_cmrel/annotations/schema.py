"""The entity labels and predicates of a model or a corpus."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .record import UNTYPED, Record, TripletAnnotation


def count_signatures(records: Iterable[Record]) -> Counter[tuple[str, str, str]]:
    """Return the frequency of each (subject label, predicate, object label)."""
    return Counter(
        (t.subject.label or UNTYPED, t.predicate, t.object.label or UNTYPED)
        for record in records
        for t in record.triplets
    )


def rename_labels(record: Record, label_map: Mapping[str, str]) -> Record:
    """Return the record with the entity labels and predicates in label_map renamed."""
    record = record.map_entities(lambda e: e._replace(label=label_map.get(e.label, e.label)))
    triplets = (
        t._replace(predicate=label_map.get(t.predicate, t.predicate)) for t in record.triplets
    )
    return replace(record, triplets=tuple(triplets))


class Supervision(NamedTuple):
    """The entity labels and predicates that a corpus annotates. It says nothing of any other."""

    labels: Sequence[str]
    predicates: Sequence[str]

    def filter_record(self, record: Record) -> Record:
        """Return the record without the entities and triplets that are not annotated."""
        return replace(
            record,
            triplets=tuple(t for t in record.triplets if t.predicate in self.predicates),
            entities=tuple(e for e in record.iter_entities() if e.label in self.labels),
        )


class Schema:
    """Signatures of (subject label, predicate, object label), the most frequent first.

    labels: entity labels beyond those of the signatures.
    """

    def __init__(self, signatures: Iterable[Sequence[str]], labels: Iterable[str] = ()) -> None:
        self.signatures = list(dict.fromkeys((s, p, o) for s, p, o in signatures))
        self.pairs: dict[str, list[tuple[str, str]]] = {}
        for subject, predicate, object_ in self.signatures:
            self.pairs.setdefault(predicate, []).append((subject, object_))
        self.predicates = sorted(self.pairs)
        self.labels = sorted({*labels, *(label for s, _, o in self.signatures for label in (s, o))})
        self.predicate_ids = {name: i for i, name in enumerate(self.predicates)}
        self.label_ids = {name: i for i, name in enumerate(self.labels)}

    @classmethod
    def from_records(cls, records: Sequence[Record]) -> Schema:
        """Return the schema of the signatures and labels that occur in records."""
        counts = count_signatures(records)
        labels = {entity.label or UNTYPED for record in records for entity in record.entities}
        return cls(sorted(counts, key=lambda signature: (-counts[signature], signature)), labels)

    def infer_labels(self, triplet: TripletAnnotation) -> TripletAnnotation | None:
        """Return the triplet, labelled if exactly one signature matches; None if none does."""
        subject, object_ = triplet.subject, triplet.object
        matches = [
            (s, o)
            for s, o in self.pairs.get(triplet.predicate, ())
            if subject.label in ("", s) and object_.label in ("", o)
        ]
        if len(matches) != 1:
            return triplet if matches else None
        ((subject_label, object_label),) = matches
        return triplet._replace(
            subject=subject._replace(label=subject_label),
            object=object_._replace(label=object_label),
        )


# Sun, Huang and Zhang (2017).
ACUPUNCTURE = Schema(
    [
        *(("Disease", "DM", label) for label in ("Method", "Drug", "Acupoint")),
        *(("Health", "HM", label) for label in ("Method", "Drug", "Acupoint")),
        ("Acupoint", "AM", "Method"),
        ("Drug", "DRM", "Method"),
    ]
)
