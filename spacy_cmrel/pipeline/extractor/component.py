"""The neural component, `cmrel`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Optimizer

from ...annotations.record import UNTYPED, Record
from ...console.log import logger
from ...errors import InputError
from ...layers.decoder import DecodeOptions
from ...ml.model import Extractor
from ...ml.optimizer import AdamW
from ...scoring.calibration import MIN_COMPETITOR_SCORE
from ...scoring.entities import ENTITY_THRESHOLDS, EntityFilter
from ...text.model_inputs import ModelInput, iter_model_inputs
from ...text.normalization import normalize_text
from ...text.windows import validate_size
from ...tokens.extensions import get_record, get_topics
from ..references import get_supervision
from ..relation_pipe import RelationPipe
from .merging import MIN_POSSIBLE_SUBJECT_SCORE, PredictionMerger
from .targets import TrainingWindow, get_training_windows

WINDOW_BATCH_SIZE = 1024


class RelationExtractor(RelationPipe):
    """Predicts entities, and the triplets between them, in text of any length."""

    model: Extractor
    rescores_by_competition = True

    def __init__(
        self,
        vocab: Vocab,
        model: Extractor,
        name: str = "cmrel",
        *,
        window: int = 320,
        adversarial: float = 0.0,
        masking: float = 0.0,
        threshold: float | None = None,
        entity_threshold: float | None = None,
        half_precision: bool = True,
        scorer: Callable[..., dict[str, Any]] | None = None,
    ) -> None:
        super().__init__(vocab, model, name, threshold=threshold, scorer=scorer)
        if not adversarial >= 0:
            raise InputError(f"adversarial must be 0 or more; got {adversarial}.")
        if not 0 <= masking < 1:
            raise InputError(f"masking must be a probability in [0, 1); got {masking}.")
        if entity_threshold is not None and not 0 <= entity_threshold <= 1:
            raise InputError(f"entity_threshold must be in [0, 1]; got {entity_threshold}.")
        # A pipeline of format version 2 has neither key, and keeps these defaults.
        self.cfg.update(entity_filter=list(EntityFilter()), labels_with_offsets=[])
        self.window = validate_size(window)
        self.adversarial = adversarial
        self.masking = masking
        self.entity_threshold_override = entity_threshold
        self.half_precision = half_precision
        self._fallback_optimizer: AdamW | None = None
        self._has_warned_of_split = False

    @property
    def max_window_length(self) -> int:
        """The maximum number of characters in a window."""
        return min(self.window, self.model.encoder.max_length or self.window)

    @property
    def entity_filter(self) -> EntityFilter:
        """The selection of entities: as tuned, or with the user's threshold."""
        tuned, override = EntityFilter(*self.cfg["entity_filter"]), self.entity_threshold_override
        return tuned if override is None else tuned._replace(threshold=override)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        start_from: str | None = None,
    ) -> None:
        """Infer the schema from the examples, and build the model.

        start_from: a trained pipeline with the same head, whose weights are copied.
        """
        validate_get_examples(get_examples, "RelationExtractor.initialize")
        examples = list(get_examples())
        records = [get_record(example.reference) for example in examples]
        self.declare_requirement(nlp)
        self.infer_schema([record for record in records if record.labelled], require_triplets=False)
        self.cfg["labels_with_offsets"] = _find_labels_with_offsets(records)
        schema = self.schema
        targets = [window.targets for window in self._get_training_windows(examples)]
        if not any(window.triplets if schema.predicates else window.entities for window in targets):
            raise InputError("No training triplet has both of its entities in its text.")
        max_width = self.model.attrs["max_width"]
        entities = (
            e for record in records for e in record.iter_entities() if len(e.text) > max_width
        )
        if count := sum(len(normalize_text(entity.text).text) > max_width for entity in entities):
            logger.warning("Entities over max_width (%d), not trained on: %d", max_width, count)
        source = get_neural_pipes(spacy.load(start_from))[0] if start_from else None
        if source:
            self.model.trainable_encoder.load_weights_from(source.model.trainable_encoder)
        self.model.build(
            predicate_count=len(schema.predicates), label_count=len(schema.labels), targets=targets
        )
        if source:
            self.model.decoder.load_weights_from(source.model.decoder, schema, source.schema)
            if dropped := sorted(set(source.labels) - set(schema.predicates)):
                logger.warning(
                    "The corpus lacks these predicates of %s, so they are dropped: %s. "
                    "To keep them, add a corpus that has them as another training source.",
                    start_from,
                    ", ".join(dropped),
                )

    def predict(self, docs: Iterable[Doc]) -> list[Record]:
        """Return each Doc's entities, and its candidate triplets with uncalibrated scores."""
        return self.predict_candidates(docs, self.calibration.get_min_raw_score(self.threshold))

    def predict_candidates(self, docs: Iterable[Doc], min_score: float = 0.0) -> list[Record]:
        """Return what `predict` does, with the triplets whose raw score reaches min_score."""
        entity_filter = self.entity_filter
        mergers = self._predict_documents(docs, min_score, entity_filter.threshold)
        return [merger.build_record(entity_filter) for merger in mergers]

    def calibrate(self, examples: Sequence[Example]) -> list[Record]:
        """Fit the calibration and both thresholds on dev examples, and return their candidates."""
        docs = (example.predicted for example in examples)
        mergers = self._predict_documents(docs, MIN_COMPETITOR_SCORE, min(ENTITY_THRESHOLDS))
        gold, scored_entities = [], []
        for example, merger in zip(examples, mergers, strict=True):
            if (record := get_record(example.reference)).labelled:
                labels = (get_supervision(example.reference) or merger.schema).labels
                gold.append(record)
                scored_entities.append(
                    [e for e in merger.get_scored_entities() if e[1].label in labels]
                )
        self.cfg["entity_filter"] = list(EntityFilter.fit(gold, scored_entities))
        candidates = [merger.build_record(self.entity_filter) for merger in mergers]
        self._fit_calibration(examples, candidates)
        return candidates

    def _predict_documents(
        self, docs: Iterable[Doc], min_score: float, min_entity_score: float
    ) -> list[PredictionMerger]:
        schema, size = self.schema, self.max_window_length
        unpooled = frozenset(schema.label_ids[label] for label in self.cfg["labels_with_offsets"])
        min_entity_score = min(min_entity_score, MIN_POSSIBLE_SUBJECT_SCORE)
        options = DecodeOptions(min_score, min_entity_score, unpooled)
        mergers: list[PredictionMerger] = []
        inputs: list[tuple[PredictionMerger, ModelInput]] = []
        bridges: list[tuple[PredictionMerger, ModelInput]] = []
        for doc in docs:
            mergers.append(merger := PredictionMerger(normalize_text(doc.text), schema))
            for item in iter_model_inputs(merger.normalized, size, get_topics(doc), bridges=True):
                (bridges if item.window.bridged_boundary else inputs).append((merger, item))
        if schema.predicates and any(item.window.ends_mid_sentence for _, item in inputs):
            self._warn_of_split_sentence()
        self._merge_predictions(inputs, options)
        self._merge_predictions([(m, b) for m, b in bridges if m.needs_bridge(b.window)], options)
        return mergers

    def _merge_predictions(
        self, inputs: list[tuple[PredictionMerger, ModelInput]], options: DecodeOptions
    ) -> None:
        for batch in minibatch(inputs, WINDOW_BATCH_SIZE):
            texts = [model_input.text for _, model_input in batch]
            predictions = self.model.predict_windows(
                texts, options, half_precision=self.half_precision
            )
            for (merger, model_input), prediction in zip(batch, predictions, strict=True):
                merger.add(model_input, prediction)

    def _warn_of_split_sentence(self) -> None:
        if not self._has_warned_of_split:
            self._has_warned_of_split = True
            logger.warning(
                "A sentence is longer than window (%d characters), so it is read in parts. "
                "Triplets whose subject and object share no part are missed. This is logged once.",
                self.max_window_length,
            )

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        """Accumulate the examples' gradients, and return losses with their loss added.

        If `losses[self.name]` is a tensor it stays one, so that a GPU is not synchronized.
        """
        validate_examples(examples, "RelationExtractor.update")
        losses = {} if losses is None else losses
        total = losses.setdefault(self.name, 0.0)
        if windows := self._get_training_windows(examples):
            texts, targets = zip(*windows, strict=True)
            loss = self.model.accumulate_gradients(
                texts, targets, dropout=drop, adversarial=self.adversarial, masking=self.masking
            )
            losses[self.name] = total + (loss if isinstance(total, torch.Tensor) else loss.item())
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        """Update the weights. Any optimizer but `cmrel.AdamW.v1` gives only its learning rate."""
        if not isinstance(sgd, AdamW):
            self._fallback_optimizer = self._fallback_optimizer or AdamW()
            self._fallback_optimizer.copy_learning_rate(sgd)
            sgd = self._fallback_optimizer
        sgd.step(
            self.name, self.model.get_parameter_groups(), self.lr_multiplier, self.model.scaler
        )

    def to_device(self, device: Any) -> None:
        """Move the network to a torch device. An optimized one stays on the CPU."""
        if not self.model.optimized:
            self.model.network.to(device)

    def _get_training_windows(self, examples: Iterable[Example]) -> list[TrainingWindow]:
        schema, size, max_width = self.schema, self.max_window_length, self.model.attrs["max_width"]
        return [
            window
            for example in examples
            for window in get_training_windows(
                example.reference, schema, size=size, max_width=max_width
            )
        ]


def _find_labels_with_offsets(records: Iterable[Record]) -> list[str]:
    """Return the entity labels for which most annotations give offsets."""
    margins: Counter[str] = Counter()
    for record in records:
        for entity in record.iter_entities() if record.labelled else ():
            margins[entity.label or UNTYPED] += 1 if entity.span else -1
    return sorted(label for label, margin in margins.items() if margin > 0)


def get_neural_pipes(nlp: Language) -> list[RelationExtractor]:
    """Return the pipeline's `cmrel` components, disabled ones included."""
    return [pipe for _, pipe in nlp.components if isinstance(pipe, RelationExtractor)]
