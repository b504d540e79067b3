"""Mapping a model's scores to the probability that a triplet is correct."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..annotations.record import Record
from .competition import compute_competition_features

ScoredLabel = tuple[float, bool]  # a triplet's score, and whether it is correct
SCORE_EPSILON = 5e-5  # scores have four decimals
L2_PENALTY = 2.0  # towards the identity, which matters on a small dev set
ECE_BIN_COUNT = 10
# Competition is fitted and applied among the candidates that have at least this raw score.
MIN_COMPETITOR_SCORE = 0.05


def _compute_logit(score: float) -> float:
    score = min(max(score, SCORE_EPSILON), 1 - SCORE_EPSILON)
    return math.log(score / (1 - score))


def _sigmoid(logits: ArrayLike) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(np.divide(logits, 2))


def compute_features(record: Record, *, competition: bool) -> list[list[float]]:
    """Return for each triplet its score's logit, 1, and optionally its competition features."""
    features = [[_compute_logit(triplet.score), 1.0] for triplet in record.triplets]
    if competition:
        for row, competitors in zip(features, compute_competition_features(record), strict=True):
            row.extend(competitors)
    return features


class Calibration(NamedTuple):
    """A logistic regression on `compute_features`. With two weights, it is Platt scaling."""

    weights: tuple[float, ...] = (1.0, 0.0)

    @property
    def uses_competition(self) -> bool:
        """Whether a triplet's calibrated score depends on the other candidates."""
        return len(self.weights) > 2

    def __call__(self, record: Record) -> Record:
        """Return the record with calibrated scores."""
        if self == Calibration() or not record.triplets:
            return record
        features = compute_features(record, competition=self.uses_competition)
        scores = _sigmoid(np.dot(features, self.weights)).tolist()
        triplets = zip(record.triplets, scores, strict=True)
        return replace(record, triplets=tuple(t._replace(score=round(s, 4)) for t, s in triplets))

    def get_min_raw_score(self, threshold: float) -> float:
        """Return a raw score below which candidates can be pruned, given this threshold."""
        if self.uses_competition:
            return MIN_COMPETITOR_SCORE
        slope, shift = self.weights
        if threshold <= round(float(_sigmoid(slope * _compute_logit(0.0) + shift)), 4):
            return 0.0
        margin = 2 * SCORE_EPSILON
        return float(_sigmoid((_compute_logit(threshold - margin) - shift) / slope)) - margin

    @classmethod
    def fit(cls, features: Sequence[Sequence[float]], is_correct: Sequence[bool]) -> Calibration:
        """Return the fitted calibration, by steps on a quadratic bound, which cannot overshoot."""
        if not features:
            return cls()
        inputs, targets = np.array(features), np.array(is_correct)
        identity = np.eye(inputs.shape[1])
        prior = weights = identity[0]
        inverse_bound = np.linalg.inv(inputs.T @ inputs / 4 + L2_PENALTY * identity)
        for _ in range(300):
            errors = _sigmoid(inputs @ weights) - targets
            weights = weights - inverse_bound @ (inputs.T @ errors + L2_PENALTY * (weights - prior))
        return cls(tuple(weights.tolist())) if weights[0] > 0 else cls()


def compute_ece(predictions: Sequence[ScoredLabel]) -> float | None:
    """Return the expected calibration error over bins of equal width; None for no predictions."""
    errors = [0.0] * ECE_BIN_COUNT
    for score, is_correct in predictions:
        errors[min(max(int(score * ECE_BIN_COUNT), 0), ECE_BIN_COUNT - 1)] += score - is_correct
    return sum(map(abs, errors)) / len(predictions) if predictions else None
