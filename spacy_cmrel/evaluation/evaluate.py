"""Scoring a pipeline, or another system's predictions, against a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spacy.language import Language

from ..annotations.record import Record
from ..annotations.schema import rename_labels
from ..scoring.counts import RecordPair
from ..scoring.metrics import compute_scores
from .pairing import pair_predictions, predict_candidates, run_model


@dataclass(frozen=True)
class Evaluation:
    """The gold records with their predictions.

    pairs: the predictions that reach threshold, which are scored.
    threshold: the minimum score of a triplet, or None if none was applied.
    candidates: the predictions with no threshold, or None if they were not computed.
    """

    pairs: Sequence[RecordPair]
    threshold: float | None
    candidates: Sequence[RecordPair] | None

    @cached_property
    def scores(self) -> dict[str, Any]:
        """Every `cmrel_*` score, and `threshold`."""
        return {**compute_scores(self.pairs), "threshold": self.threshold}


def evaluate_pipeline(
    nlp: Language, gold: Sequence[Record], *, with_candidates: bool = False
) -> Evaluation:
    """Return the evaluation of nlp's output for the labelled records of gold.

    The gold's labels are renamed by the `label_map` of the pipeline's dev corpus.

    with_candidates: if gold has triplets, run nlp again for the report's precision-recall curve.
    """
    if label_map := nlp.config.interpolate()["corpora"].get("dev", {}).get("label_map"):
        gold = [rename_labels(record, label_map) for record in gold]
    pairs, threshold = run_model(nlp, gold)
    has_curve = with_candidates and any(record.triplets for record in gold)
    return Evaluation(pairs, threshold, predict_candidates(nlp, gold) if has_curve else None)


def evaluate_predictions(
    gold: Sequence[Record], predictions: Sequence[Record], *, threshold: float | None = None
) -> Evaluation:
    """Return the evaluation of predictions, which are matched to gold by text.

    threshold: the minimum score of a triplet. None scores them all.
    """
    candidates = pair_predictions(gold, predictions)
    if threshold is None:
        return Evaluation(candidates, None, candidates)
    pairs = [(record, predicted.filter_by_score(threshold)) for record, predicted in candidates]
    return Evaluation(pairs, threshold, candidates)
