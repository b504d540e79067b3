"""Merging the predictions for each window into one document's."""

from bisect import bisect_right
from collections.abc import Iterable

from ...annotations.record import EntityAnnotation, Record, TripletAnnotation
from ...annotations.schema import Schema
from ...layers.decoder import WindowPrediction
from ...layers.types import Mentions, WindowTriplet
from ...scoring.entities import EntityFilter, ScoredEntity
from ...text.model_inputs import ModelInput
from ...text.normalization import CharRange, NormalizedText, has_content
from ...text.windows import Window

# Uncalibrated scores, for deciding whether to read a bridge.
MIN_POSSIBLE_SUBJECT_SCORE = 0.2
MIN_CONFIDENT_TRIPLET_SCORE = 0.5


class PredictionMerger:
    """Keeps each triplet once for each sentence that has its object, with its best score."""

    def __init__(self, normalized: NormalizedText, schema: Schema) -> None:
        self.normalized = normalized
        self.schema = schema
        self.triplets: dict[tuple[str, int, str, int], TripletAnnotation] = {}
        self.entities: dict[CharRange, tuple[float, str]] = {}
        # For each object label, its most frequent subject label. Rare signatures, such as those of
        # synonyms, would make a possible subject of every entity.
        self._subject_labels = set({o: s for s, _, o in reversed(schema.signatures)}.values())
        self._sentences_with_possible_subject: set[int] = set()
        self._sentences_with_confident_object: set[int] = set()

    def add(self, model_input: ModelInput, prediction: WindowPrediction) -> None:
        """Merge one window's prediction."""
        for label, mentions, score in prediction.entities:
            for span in self._map_to_document(model_input, mentions):
                scored = (score, self.schema.labels[label])
                self.entities[span] = max(scored, self.entities.get(span, scored))
                if score >= MIN_POSSIBLE_SUBJECT_SCORE and scored[1] in self._subject_labels:
                    self._sentences_with_possible_subject.add(self._get_sentence_index(span[0]))
        for triplet in prediction.triplets:
            subjects = self._map_to_document(model_input, triplet.subject)
            objects = self._map_to_document(model_input, triplet.object)
            if subjects and objects and self._get_text(subjects[0]) != self._get_text(objects[0]):
                labels = self._select_labels(triplet, prediction)
                self._add_triplet(triplet, subjects, objects, labels)

    def needs_bridge(self, bridge: Window) -> bool:
        """Return whether a subject before the bridge's boundary may have an object after it.

        That takes a possible subject in the first sentence, and no confident triplet in the second.
        """
        first = self._get_sentence_index(bridge.start)
        return (
            first in self._sentences_with_possible_subject
            and first + 1 not in self._sentences_with_confident_object
        )

    def get_scored_entities(self) -> list[ScoredEntity]:
        """Return the entity tagger's candidates."""
        return [
            (score, self._build_entity(span, label))
            for span, (score, label) in self.entities.items()
        ]

    def build_record(self, entity_filter: EntityFilter) -> Record:
        """Return all candidate triplets, and the entities that entity_filter selects."""
        entities = entity_filter(self.get_scored_entities())
        return Record(self.normalized.source, tuple(self.triplets.values()), entities)

    def _add_triplet(
        self,
        triplet: WindowTriplet,
        subjects: list[CharRange],
        objects: list[CharRange],
        labels: tuple[str, str],
    ) -> None:
        score = round(triplet.score, 4)
        subject_by_sentence = self._get_first_by_sentence(subjects)
        for sentence, object_ in self._get_first_by_sentence(objects).items():
            if score >= MIN_CONFIDENT_TRIPLET_SCORE:
                self._sentences_with_confident_object.add(sentence)
            subject = subject_by_sentence.get(sentence, subjects[0])
            key = (self._get_text(subject), triplet.predicate, self._get_text(object_), sentence)
            if key not in self.triplets or score > self.triplets[key].score:
                self.triplets[key] = TripletAnnotation(
                    self._build_entity(subject, labels[0]),
                    self.schema.predicates[triplet.predicate],
                    self._build_entity(object_, labels[1]),
                    score,
                )

    def _select_labels(
        self, triplet: WindowTriplet, prediction: WindowPrediction
    ) -> tuple[str, str]:
        """Return the most probable pair of labels among those that the predicate allows."""
        subject = prediction.label_logits[triplet.subject[0]]
        object_ = prediction.label_logits[triplet.object[0]]
        ids = self.schema.label_ids
        pairs = self.schema.pairs[self.schema.predicates[triplet.predicate]]
        return max(pairs, key=lambda pair: subject[ids[pair[0]]] + object_[ids[pair[1]]])

    def _map_to_document(self, model_input: ModelInput, mentions: Mentions) -> list[CharRange]:
        spans = list(filter(None, map(model_input.to_document_range, mentions)))
        return spans if spans and has_content(self._get_text(spans[0])) else []

    def _get_first_by_sentence(self, spans: Iterable[CharRange]) -> dict[int, CharRange]:
        first: dict[int, CharRange] = {}
        for span in spans:
            first.setdefault(self._get_sentence_index(span[0]), span)
        return first

    def _get_sentence_index(self, position: int) -> int:
        return bisect_right(self.normalized.sentence_ends, position)

    def _get_text(self, span: CharRange) -> str:
        return self.normalized.text[span[0] : span[1]]

    def _build_entity(self, span: CharRange, label: str) -> EntityAnnotation:
        start, end = self.normalized.map_to_source(span)
        return EntityAnnotation(self.normalized.source[start:end], label, (start, end))
