"""What the neural component and the SVM share: a schema, calibration, and writing to Docs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..about import __version__
from ..annotations.record import Record, get_offset_key, get_text_key
from ..annotations.schema import Schema
from ..errors import InputError
from ..scoring.calibration import Calibration
from ..scoring.metrics import filter_pairs_with_offsets, fit_calibration_and_threshold
from ..tokens.extensions import annotate
from .scorer import pair_with_gold

FORMAT_VERSION = 3


class RelationPipe(TrainablePipe):
    """`predict` returns each Doc's candidates. `set_annotations` calibrates and thresholds them."""

    distribution = "spacy-cmrel"
    tunes_by_mention = False  # where the gold has offsets
    rescores_by_competition = False

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        threshold: float | None,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"threshold must be in [0, 1]; got {threshold}.")
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        # Only what training learns goes in cfg, as a saved cfg overrides the user's settings.
        self.cfg: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "schema": [],
            "entity_labels": [],
            "threshold": 0.5,
            "calibration": list(Calibration().weights),
        }
        self.threshold_override = threshold
        self.lr_multiplier = 1.0  # set by the training schedule

    @property
    def threshold(self) -> float:
        """The minimum calibrated score of a triplet: the user's, or else the tuned one."""
        return self.cfg["threshold"] if self.threshold_override is None else self.threshold_override

    @property
    def calibration(self) -> Calibration:
        """The mapping from raw to calibrated scores."""
        return Calibration(tuple(self.cfg["calibration"]))

    @property
    def schema(self) -> Schema:
        """The predicates and entity labels of the training corpus."""
        if self.cfg["version"] > FORMAT_VERSION:
            raise InputError(
                f"This pipeline has format version {self.cfg['version']}, from a later "
                "spacy-cmrel. Upgrade the package."
            )
        return Schema(self.cfg["schema"], self.cfg["entity_labels"])

    @property
    def labels(self) -> tuple[str, ...]:
        """The predicates."""
        return tuple(self.schema.predicates)

    def to_device(self, device: Any) -> None:
        """Move the network, if there is one, to a torch device."""

    def declare_requirement(self, nlp: Language | None) -> None:
        """Add this package to the pipeline's meta, as `spacy package` misses editable installs."""
        if nlp:
            requirement = f"{self.distribution}>={__version__}"
            nlp.meta["requirements"] = sorted({*nlp.meta.get("requirements", ()), requirement})

    def infer_schema(self, records: Sequence[Record], *, require_triplets: bool = True) -> None:
        """Set the schema to that of the training records."""
        schema = Schema.from_records(records)
        if not (schema.signatures if require_triplets else schema.labels):
            raise InputError(
                "No training example has a triplet. Label some, and read the corpus with "
                "cmrel.Corpus.v1: spacy.Corpus.v1 drops them under max_length or gold_preproc."
            )
        self.cfg.update(
            version=FORMAT_VERSION, schema=schema.signatures, entity_labels=schema.labels
        )

    def set_annotations(self, docs: Iterable[Doc], candidates: Iterable[Record]) -> None:
        """Write the entities, and the triplets whose calibrated score reaches the threshold."""
        calibration, threshold = self.calibration, self.threshold
        for doc, record in zip(docs, candidates, strict=True):
            record = calibration(record).filter_by_score(threshold)
            related = {e.span: e for t in record.triplets for e in (t.subject, t.object)}
            entities = tuple(related.get(entity.span, entity) for entity in record.entities)
            annotate(doc, replace(record, entities=entities))

    def calibrate(self, examples: Sequence[Example]) -> list[Record]:
        """Fit the calibration and the thresholds on dev examples, and return their candidates."""
        candidates = self.predict([example.predicted for example in examples])
        self._fit_calibration(examples, candidates)
        return candidates

    def _fit_calibration(self, examples: Sequence[Example], candidates: Sequence[Record]) -> None:
        pairs, key = list(map(pair_with_gold, examples, candidates, strict=True)), get_text_key
        if self.tunes_by_mention and (pairs_with_offsets := filter_pairs_with_offsets(pairs)):
            pairs, key = pairs_with_offsets, get_offset_key
        calibration, threshold = fit_calibration_and_threshold(
            pairs, key, competition=self.rescores_by_competition
        )
        if threshold:
            self.cfg.update(
                version=FORMAT_VERSION, threshold=threshold, calibration=list(calibration.weights)
            )
