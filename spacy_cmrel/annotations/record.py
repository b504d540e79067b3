"""A text with its annotations as a corpus gives them, where offsets and labels may be unknown."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from ..text.normalization import CharRange, NormalizedText, find_occurrences, normalize_text
from .triplet import PRESENT, Concept, combine_assertions

TripletKey = tuple[str, str, str]
UNTYPED = "ENTITY"  # the label that models give where the corpus had none
MAX_CHARACTERS = 1_000_000  # spaCy's own default for `nlp.max_length`


class EntityAnnotation(NamedTuple):
    """The fields of an Entity, where `label` may be empty and `span` None."""

    text: str
    label: str = ""
    span: CharRange | None = None
    assertion: str = PRESENT
    cue: str | None = None
    historical: bool = False
    section: str | None = None
    concept: Concept | None = None

    def resolve_offsets(self, text: str) -> EntityAnnotation | None:
        """Return this entity with its own offsets or its first occurrence's; None if absent."""
        if self.span:
            return self if text[slice(*self.span)] == self.text else None
        start = text.find(self.text)
        if not self.text or start < 0:
            return None
        return self._replace(span=(start, start + len(self.text)))

    def find_normalized_ranges(self, normalized: NormalizedText) -> list[CharRange]:
        """Return its range in the normalized text or, with no offsets, every occurrence's."""
        if self.span is None:
            return list(find_occurrences(normalize_text(self.text).text, normalized.text))
        return list(filter(None, [normalized.map_from_source(self.span)]))


class TripletAnnotation(NamedTuple):
    """The fields of a Triplet, with EntityAnnotations as its subject and object."""

    subject: EntityAnnotation
    predicate: str
    object: EntityAnnotation
    score: float = 1.0

    @property
    def text_key(self) -> TripletKey:
        """The subject's text, the predicate and the object's text."""
        return self.subject.text, self.predicate, self.object.text

    @property
    def assertion(self) -> str:
        """The combination of the subject's and the object's assertions."""
        return combine_assertions(self.subject.assertion, self.object.assertion)

    def with_assertion(self, assertion: str) -> TripletAnnotation:
        """Return a copy with a triplet-level assertion on its object, unless one is set already."""
        if not assertion or self.assertion != PRESENT:
            return self
        return self._replace(object=self.object._replace(assertion=assertion))

    def resolve_offsets(self, text: str) -> TripletAnnotation | None:
        """Return this triplet with offsets into text; None if an entity is absent."""
        subject, object_ = self.subject.resolve_offsets(text), self.object.resolve_offsets(text)
        return self._replace(subject=subject, object=object_) if subject and object_ else None


KeyFunction = Callable[[TripletAnnotation], Hashable]


def get_text_key(triplet: TripletAnnotation) -> Hashable:
    """Return the key that compares triplets by their strings."""
    return triplet.text_key


def get_offset_key(triplet: TripletAnnotation) -> Hashable:
    """Return the key that compares triplets by their offsets."""
    return triplet.subject.span, triplet.predicate, triplet.object.span


@dataclass(frozen=True, slots=True)
class Record:
    """One document.

    labelled: false when it is unknown which triplets the text states.
    source_location: the file and line, for messages.
    passthrough_fields: input fields to copy to the output.
    """

    text: str
    triplets: tuple[TripletAnnotation, ...] = ()
    entities: tuple[EntityAnnotation, ...] = ()
    labelled: bool = True
    id: str = ""
    source_location: str = field(default="", compare=False)
    passthrough_fields: Mapping[str, Any] = field(default_factory=dict)

    def iter_entities(self) -> Iterator[EntityAnnotation]:
        """Yield the entities and the triplets' subjects and objects, each once."""
        related = (entity for t in self.triplets for entity in (t.subject, t.object))
        return iter(dict.fromkeys((*self.entities, *related)))

    def map_entities(self, function: Callable[[EntityAnnotation], EntityAnnotation]) -> Record:
        """Return a copy with function applied once to each distinct entity, in triplets too."""
        convert = cache(function)
        triplets = tuple(
            TripletAnnotation(convert(t.subject), t.predicate, convert(t.object), t.score)
            for t in self.triplets
        )
        return replace(self, triplets=triplets, entities=tuple(map(convert, self.entities)))

    def get_mentions(self) -> list[EntityAnnotation]:
        """Return the entities that occur in the text, with offsets, in text order."""
        resolved = (entity.resolve_offsets(self.text) for entity in self.iter_entities())
        return sorted(dict.fromkeys(filter(None, resolved)), key=lambda m: (m.span, m.label))

    def get_non_overlapping_entities(self) -> list[EntityAnnotation]:
        """Return the mentions that can be `doc.ents`: of those that overlap, the longest."""
        covered, selected = bytearray(len(self.text)), []
        for mention in sorted(self.get_mentions(), key=lambda m: -len(m.text)):
            assert mention.span
            if not any(covered[slice(*mention.span)]):
                covered[slice(*mention.span)] = b"\1" * len(mention.text)
                selected.append(mention._replace(label=mention.label or UNTYPED))
        return sorted(selected, key=lambda mention: mention.span or ())

    def get_resolved_triplets(self) -> list[TripletAnnotation]:
        """Return the triplets that occur in the text, with offsets, in their objects' order."""
        resolved = filter(None, (triplet.resolve_offsets(self.text) for triplet in self.triplets))
        return sorted(resolved, key=lambda t: (t.object.span, t.subject.span, t.predicate))

    def deduplicate_triplets(
        self, key: KeyFunction = get_text_key
    ) -> dict[Hashable, TripletAnnotation]:
        """Return the highest-scoring triplet for each key."""
        return {key(triplet): triplet for triplet in sorted(self.triplets, key=lambda t: t.score)}

    def filter_by_score(self, threshold: float) -> Record:
        """Return a copy without the triplets that score below threshold."""
        return replace(self, triplets=tuple(t for t in self.triplets if t.score >= threshold))
