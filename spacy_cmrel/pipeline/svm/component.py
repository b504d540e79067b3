"""The pipe `cmrel_svm`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, noop

from ...annotations.record import Record, TripletAnnotation
from ...annotations.schema import count_signatures
from ...console.progress import track_progress
from ...errors import InputError
from ...formats.spo import read_schema
from ...scoring.metrics import get_offset_key
from ...tokens.extensions import get_ents, get_record
from ..relation_pipe import RelationPipe
from .classifier import fit_classifier, score_pairs
from .document import Pair, TokenizedDocument
from .features import parse_groups
from .segmenter import Segmenter
from .terms import IGNORE_LABEL

MIN_SCORE = 0.05
PAIR_BATCH_SIZE = 10_000
MIN_SIGNATURE_FRACTION = 0.01


class PairClassifier(RelationPipe):
    """Classifies the pairs of `doc.ents` that the schema allows. It learns in `initialize`."""

    distribution = "spacy-cmrel[svm]"
    tunes_by_mention = True

    def __init__(
        self,
        vocab: Vocab,
        name: str = "cmrel_svm",
        *,
        words: str = "zh_core_web_sm",
        features: str = "default",
        features_by_predicate: dict[str, str] | None = None,
        max_distance: int = 150,
        cross_sentences: bool | None = None,
        cost: float | None = None,
        threshold: float | None = None,
        scorer: Callable[..., dict[str, Any]] | None = None,
    ) -> None:
        """docs/svm.md describes the parameters, which are those of the factory."""
        model: Model = noop()  # a container for the arrays, which Thinc serializes
        model.attrs.update(segmenter={}, classifiers={})
        super().__init__(vocab, model, name, threshold=threshold, scorer=scorer)
        self.segmenter_name = words
        self.groups = parse_groups(features)
        self.groups_by_predicate = {
            predicate: parse_groups(names)
            for predicate, names in (features_by_predicate or {}).items()
        }
        self.max_distance = max_distance
        self.cross_sentences = cross_sentences
        self.regularization_c = cost
        self._segmenter = Segmenter({})

    @property
    def is_trainable(self) -> bool:
        """False, since the SVMs are fitted in `initialize`."""
        return False

    @property
    def segmenter(self) -> Segmenter:
        """The word segmenter and tagger that the model stores."""
        if not self.model.attrs["segmenter"]:
            raise ValueError("cmrel_svm is not trained. Load a trained pipeline, or initialize it.")
        if self._segmenter.state is not self.model.attrs["segmenter"]:
            self._segmenter = Segmenter(self.model.attrs["segmenter"])
        return self._segmenter

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        schema_file: str | None = None,
    ) -> None:
        """Load the segmenter and fit one SVM for each predicate.

        schema_file: a path in CMeIE's schema format, or "acupuncture". Default: inferred.
        """
        validate_get_examples(get_examples, "PairClassifier.initialize")
        self.model.attrs["segmenter"] = Segmenter.load(self.segmenter_name).state
        records = [
            r for eg in get_examples() if (r := get_record(eg.reference, with_ents=True)).labelled
        ]
        self.declare_requirement(nlp)
        self.infer_schema(records)
        self.cfg["schema"] = (
            read_schema(Path(schema_file)).signatures
            if schema_file
            else select_frequent_signatures(records)
        )
        if unknown := set(self.groups_by_predicate) - set(self.labels):
            raise InputError(
                f"features_by_predicate must name predicates from {', '.join(self.labels)}; "
                f"got {min(unknown)!r}."
            )
        progress = track_progress(records, "Segmenting", unit="doc")
        self.fit(
            records,
            [
                TokenizedDocument(r.text, r.get_non_overlapping_entities(), self.segmenter)
                for r in progress
            ],
        )

    def fit(self, records: Sequence[Record], documents: Sequence[TokenizedDocument]) -> None:
        """Fit one SVM for each predicate. documents: the tokenized form of each record."""
        gold = [set(map(get_offset_key, record.get_resolved_triplets())) for record in records]
        gold_by_document = dict(zip(documents, gold, strict=True))
        self.cfg["gold_crosses"] = any(
            map(_has_cross_sentence_triplet, documents, gold, strict=True)
        )
        classifiers, has_positive = {}, False
        for predicate in track_progress(self.labels, "Fitting", unit="predicate"):
            pairs = list(self._iter_pairs(documents, predicate))
            targets = [
                get_offset_key(_create_triplet(pair, predicate)) in gold_by_document[pair.document]
                for pair in pairs
            ]
            groups = self.groups_by_predicate.get(predicate, self.groups)
            classifiers[predicate] = fit_classifier(pairs, targets, groups, self.regularization_c)
            has_positive |= any(targets)
        if not has_positive:
            raise InputError(
                "No training triplet links two non-overlapping entities whose labels are in the "
                f"schema and that are within max_distance={self.max_distance}."
            )
        self.model.attrs["classifiers"] = classifiers

    def update(
        self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **kwargs: Any
    ) -> dict[str, float]:
        """Return losses unchanged."""
        return {} if losses is None else losses

    def predict(self, docs: Iterable[Doc]) -> list[Record]:
        """Return each Doc's entities and candidate triplets, with uncalibrated scores."""
        records = [
            Record(doc.text, entities=tuple(e for e in get_ents(doc) if e.label != IGNORE_LABEL))
            for doc in docs
        ]
        documents = [
            TokenizedDocument(record.text, record.entities, self.segmenter) for record in records
        ]
        return [
            Record(record.text, tuple(triplets), record.entities)
            for record, triplets in zip(records, self.classify_pairs(documents), strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], candidates: Iterable[Record]) -> None:
        """Write the entities and triplets, and remove IGNORE_LABEL's spans from `doc.ents`."""
        docs = list(docs)
        super().set_annotations(docs, candidates)
        for doc in docs:
            if any(span.label_ == IGNORE_LABEL for span in doc.ents):
                doc.ents = [span for span in doc.ents if span.label_ != IGNORE_LABEL]

    def classify_pairs(
        self, documents: Sequence[TokenizedDocument]
    ) -> list[list[TripletAnnotation]]:
        """Return each document's triplets that score at least MIN_SCORE."""
        triplets: dict[TokenizedDocument, list[TripletAnnotation]] = {
            document: [] for document in documents
        }
        for predicate in self.labels:
            for batch in minibatch(self._iter_pairs(documents, predicate), PAIR_BATCH_SIZE):
                scores = score_pairs(self.model.attrs["classifiers"][predicate], batch)
                for pair, score in zip(batch, scores, strict=True):
                    if score >= MIN_SCORE:
                        triplets[pair.document].append(_create_triplet(pair, predicate, score))
        return list(triplets.values())

    def _iter_pairs(self, documents: Iterable[TokenizedDocument], predicate: str) -> Iterator[Pair]:
        label_pairs = self.schema.pairs[predicate]
        cross_sentences = (
            self.cfg["gold_crosses"] if self.cross_sentences is None else self.cross_sentences
        )
        for document in documents:
            yield from document.iter_pairs(label_pairs, self.max_distance, cross_sentences)


def _create_triplet(pair: Pair, predicate: str, score: float = 1.0) -> TripletAnnotation:
    return TripletAnnotation(pair.subject.entity, predicate, pair.object.entity, score)


def _has_cross_sentence_triplet(document: TokenizedDocument, gold: set[Any]) -> bool:
    sentence = {mention.entity.span: mention.sentence_index for mention in document.mentions}
    return any(s in sentence and o in sentence and sentence[s] != sentence[o] for s, _, o in gold)


def select_frequent_signatures(records: Sequence[Record]) -> list[tuple[str, str, str]]:
    """Return the signatures with at least MIN_SIGNATURE_FRACTION of their predicate's triplets.

    Rare signatures are mostly annotation errors, and each would add many candidate pairs.
    """
    totals = Counter(triplet.predicate for record in records for triplet in record.triplets)
    return sorted(
        signature
        for signature, count in count_signatures(records).items()
        if count >= MIN_SIGNATURE_FRACTION * totals[signature[1]]
    )
