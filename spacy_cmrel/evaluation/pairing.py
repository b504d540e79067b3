"""Pairing each gold record with its prediction."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from spacy.language import Language

from ..annotations.record import Record
from ..console.log import logger
from ..console.progress import track_progress
from ..errors import InputError
from ..inference.loading import get_relation_pipes
from ..inference.prediction import needs_entities, predict
from ..scoring.counts import RecordPair


def run_model(nlp: Language, gold: Sequence[Record]) -> tuple[list[RecordPair], float]:
    """Return each labelled record with nlp's output for it, and nlp's triplet threshold."""
    if needs_entities(nlp):
        logger.info("This pipeline does not find entities, so it is given the gold ones.")
    return _predict_pairs(nlp, gold, "Evaluating"), get_relation_pipes(nlp)[-1].threshold


def predict_candidates(nlp: Language, gold: Sequence[Record]) -> list[RecordPair]:
    """Return each labelled record with nlp's output at threshold 0, for a precision-recall curve.

    Later components see the low-scoring triplets too, so filtering this output by score does not
    reproduce the entities and assertions of `run_model`.
    """
    pipe = get_relation_pipes(nlp)[-1]
    previous_override, pipe.threshold_override = pipe.threshold_override, 0.0
    try:
        return _predict_pairs(nlp, gold, "Scoring all thresholds")
    finally:
        pipe.threshold_override = previous_override


def _predict_pairs(nlp: Language, gold: Sequence[Record], description: str) -> list[RecordPair]:
    """Predict, omitting the rule-based triplets whose predicate gold does not annotate."""
    labelled = [record for record in gold if record.labelled]
    predicates = {triplet.predicate for record in labelled for triplet in record.triplets}
    predicates.update(label for pipe in get_relation_pipes(nlp) for label in pipe.labels)
    predictions = track_progress(
        predict(nlp, labelled), description, total=len(labelled), unit="doc"
    )
    return [
        (record, replace(p, triplets=tuple(t for t in p.triplets if t.predicate in predicates)))
        for record, p in zip(labelled, predictions, strict=True)
    ]


def pair_predictions(gold: Sequence[Record], predictions: Sequence[Record]) -> list[RecordPair]:
    """Return each labelled record with the prediction that has its text, or else an empty one.

    Raise InputError for a prediction that matches no record.
    """
    if not any(record.labelled or record.entities for record in predictions):
        raise InputError(
            f"{predictions[0].source_location}: no prediction has 'triplets', 'entities' or "
            "'spo_list'."
        )
    predictions_by_text: defaultdict[str, deque[Record]] = defaultdict(deque)
    for record in predictions:
        predictions_by_text[record.text].append(record)
    pairs, unpredicted = [], []
    for record in gold:
        if predictions_by_text[record.text]:
            pairs.append((record, predictions_by_text[record.text].popleft()))
        elif record.labelled:
            pairs.append((record, replace(record, triplets=(), entities=())))
            unpredicted.append(record)
    gold_texts = {record.text for record in gold}
    for text, unmatched in predictions_by_text.items():
        if unmatched:
            cause = (
                "is predicted more often than the corpus has it"
                if text in gold_texts
                else "is not in the corpus"
            )
            raise InputError(
                f"{unmatched[0].source_location}: this text {cause}. "
                "Predictions are matched by text."
            )
    if unpredicted:
        logger.warning(
            f"Documents with no prediction, counted as missed: {len(unpredicted)} "
            f"(first: {unpredicted[0].source_location})"
        )
    return [pair for pair in pairs if pair[0].labelled]
