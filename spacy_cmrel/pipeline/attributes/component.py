"""The pipe `cmrel_attributes`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from spacy.tokens import Doc

from ...annotations.record import EntityAnnotation, Record, TripletAnnotation
from ...errors import InputError
from ...text.normalization import CharRange, NormalizedText, normalize_text
from ...tokens.extensions import annotate, get_record
from .attribute import Attribute
from .drugs import find_drug_attributes
from .lesions import find_lesion_sizes
from .results import TestFinder, find_test_results

# Normalization would turn these list markers into digits, which would then read as values.
_LIST_MARKERS = str.maketrans(dict.fromkeys("①②③④⑤⑥⑦⑧⑨", ";"))

Subjects = dict[CharRange, EntityAnnotation]


class AttributeExtractor:
    """Adds triplets from drugs, tests and lesions to their values, by rule."""

    def __init__(
        self,
        *,
        drug_labels: Sequence[str],
        test_labels: Sequence[str],
        lesion_labels: Sequence[str],
        test_names: Sequence[str],
    ) -> None:
        """Each list of labels selects the entities for one kind of rule; an empty list disables it.

        drug_labels: entities that take a dose, a frequency, a route and a duration.
        test_labels: entities that take a result. Tests found by name get the first label.
        lesion_labels: entities that take a size.
        test_names: names of tests to find, besides the built-in ones.
        """
        names = [normalize_text(name).text for name in test_names]
        if not all(names):
            raise InputError(f"test_names must not contain a blank name; got {test_names!r}.")
        self.drug_labels = drug_labels
        self.test_labels = test_labels
        self.lesion_labels = lesion_labels
        self.test_finder = TestFinder(names)

    def __call__(self, doc: Doc) -> Doc:
        """Return doc, with triplets added for `doc._.entities`, or else for `doc.ents`."""
        record = get_record(doc, with_ents=True)
        # A value that already has a subject keeps it, which also makes a second call a no-op.
        assigned = {(t.predicate, t.object.span) for t in record.triplets}
        added = [
            triplet
            for triplet in self._find_triplets(record)
            if (triplet.predicate, triplet.object.span) not in assigned
        ]
        if added or not record.labelled:
            related = (entity for t in added for entity in (t.subject, t.object))
            entities = tuple(dict.fromkeys((*record.entities, *related)))
            triplets = (*record.triplets, *added)
            annotate(doc, replace(record, triplets=triplets, entities=entities, labelled=True))
        return doc

    def _find_triplets(self, record: Record) -> list[TripletAnnotation]:
        normalized = normalize_text(record.text.translate(_LIST_MARKERS))
        mentions = record.get_mentions()

        def create_entity(span: CharRange, label: str) -> EntityAnnotation:
            start, end = normalized.map_to_source(span)
            return EntityAnnotation(record.text[start:end], label, (start, end))

        def create_triplets(
            attributes: Iterable[Attribute], subjects: Subjects
        ) -> list[TripletAnnotation]:
            return [
                TripletAnnotation(subjects[subject], predicate, create_entity(value, predicate))
                for subject, predicate, value in attributes
            ]

        drugs = _select_subjects(mentions, self.drug_labels, normalized)
        tests = _select_subjects(mentions, self.test_labels, normalized)
        lesions = _select_subjects(mentions, self.lesion_labels, normalized)
        if self.test_labels:
            for span in self.test_finder.find_names(normalized.text, exclude=[*drugs, *tests]):
                tests[span] = create_entity(span, self.test_labels[0])
        return [
            *create_triplets(find_drug_attributes(normalized, list(drugs)), drugs),
            *create_triplets(find_test_results(normalized, sorted(tests)), tests),
            *create_triplets(find_lesion_sizes(normalized.text, list(lesions)), lesions),
        ]


def _select_subjects(
    mentions: Iterable[EntityAnnotation], labels: Collection[str], normalized: NormalizedText
) -> Subjects:
    """Return the outermost mentions with one of labels, by normalized range, in text order."""
    candidates = [
        (span, mention)
        for mention in mentions
        if mention.label in labels
        and mention.span
        and (span := normalized.map_from_source(mention.span))
    ]
    subjects, end = {}, 0
    for span, mention in sorted(candidates, key=lambda item: (item[0][0], -item[0][1])):
        if span[0] >= end:
            subjects[span], end = mention, span[1]
    return subjects
