"""The pipe `cmrel_linker`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from os import PathLike
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc

from ...annotations.record import EntityAnnotation, Record
from ...annotations.triplet import Concept
from ...errors import InputError
from ...graph.abbreviations import Abbreviations
from ...tokens.extensions import annotate, get_ents, get_record
from .model import ConceptModel
from .serialization import deserialize_model, serialize_model
from .tables import read_synonyms, read_vocabulary
from .training import build_model
from .vocabulary import Vocabulary

MODEL_FILE = "model.npz"
MAX_CACHED_MENTIONS = 100_000


class ConceptLinker:
    """Sets `concept` on `doc._.entities`, or else on `doc.ents`. A concept that is set stays.

    labels: the entity types to link, or None for all.
    min_score: the lowest probability at which an inexact match is linked.
    """

    def __init__(self, name: str, *, labels: Sequence[str] | None, min_score: float) -> None:
        if not 0 <= min_score <= 1:
            raise InputError(f"components.{name}.min_score must be in [0, 1]; got {min_score}.")
        self.name = name
        self.entity_labels = None if labels is None else frozenset(labels)
        self._min_score = min_score
        self._set_model(None)

    def initialize(
        self,
        get_examples: Callable[[], Any] | None = None,
        *,
        nlp: Language | None = None,
        vocabulary: Any = None,
        synonyms: Any = None,
    ) -> None:
        """Index vocabulary, and learn from synonyms. With neither, an existing model stays.

        vocabulary: a table's path, or (code, name) pairs.
        synonyms: a table's or JSON file's path, or pairs of a mention and a list of the codes or
            names of its concepts.
        """
        if vocabulary is None:
            if self._model is None or synonyms is not None:
                raise InputError(f"initialize.components.{self.name}.vocabulary is required.")
            return
        if isinstance(vocabulary, str | PathLike):
            vocabulary = read_vocabulary(Path(vocabulary))
        concepts = Vocabulary(vocabulary)
        if isinstance(synonyms, str | PathLike):
            synonyms = read_synonyms(Path(synonyms), concepts)
        self._set_model(build_model(concepts, synonyms or ()))

    def get_candidates(self, text: str, k: int = 5) -> list[Concept]:
        """Return the best k concepts for text, best first, with no threshold.

        There are fewer if few names share a character with text. Without coded mentions to
        calibrate on, a score is the cosine similarity of the two strings.
        """
        if k < 1:
            raise ValueError(f"k must be at least 1; got {k}.")
        return self._get_model().get_candidates(text, k)

    def __call__(self, doc: Doc) -> Doc:
        """Return doc with its entities linked."""
        self._link_batch([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Yield docs with their entities linked, ranking the mentions of batch_size together."""
        for batch in batched(docs, batch_size, strict=False):
            self._link_batch(batch)
            yield from batch

    def _link_batch(self, docs: Sequence[Doc]) -> None:
        records = [_get_record_with_ents(doc) for doc in docs]
        queries = [self._get_queries(record) for record in records]
        if len(self._cache) > MAX_CACHED_MENTIONS:
            self._set_model(self._model)  # clears the cache
        cache = self._cache
        texts = sorted({text for query in queries for text in query.values() if text not in cache})
        cache.update(zip(texts, self._get_model().link(texts, self._min_score), strict=True))
        for doc, record, query in zip(docs, records, queries, strict=True):
            linked = {
                entity: entity._replace(concept=cache[text])
                for entity, text in query.items()
                if cache[text]
            }
            if linked or len(record.entities) > len(get_record(doc).entities):
                annotate(doc, record.map_entities(partial(_get_linked_entity, linked)))

    def _get_queries(self, record: Record) -> dict[EntityAnnotation, str]:
        """Return the text to look up for each entity to link: its long form's, or its own."""
        abbreviations = Abbreviations(record)
        return {
            entity: (abbreviations.get_long_form(entity) or entity).text
            for entity in record.iter_entities()
            if not entity.concept
            and (self.entity_labels is None or entity.label in self.entity_labels)
        }

    def _get_model(self) -> ConceptModel:
        if self._model is None:
            raise InputError(f"{self.name} has no vocabulary. Call its initialize(vocabulary=...).")
        return self._model

    def _set_model(self, model: ConceptModel | None) -> Self:
        self._model = model
        self._cache: dict[str, Concept | None] = {}
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the vocabulary, index and weights; empty if the pipe is not initialized."""
        return serialize_model(self._model) if self._model else b""

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` returned, and return the pipe."""
        return self._set_model(deserialize_model(data) if data else None)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Write the pipe's data to the directory path."""
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, MODEL_FILE).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Load the pipe's data from the directory path, and return the pipe."""
        return self.from_bytes(Path(path, MODEL_FILE).read_bytes())


def _get_linked_entity(
    linked: dict[EntityAnnotation, EntityAnnotation], entity: EntityAnnotation
) -> EntityAnnotation:
    return linked.get(entity, entity)


def _get_record_with_ents(doc: Doc) -> Record:
    record = get_record(doc)
    return record if record.labelled or record.entities else replace(record, entities=get_ents(doc))
