"""The calibrated probability that a mention's best candidate is its one correct concept."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import expit, logit

from ...errors import require_extra
from .forest import Forest
from .sparse import Floats, count_columns

L2_PENALTY = 6.0
TREE_COUNT = 100
MIN_LEAF_SIZE = 4
_CROSS_VALIDATION_FOLDS = 4
_EPSILON = 0.003


@dataclass(frozen=True)
class ConfidenceModel:
    """Two logistic regressions, a forest over their logits, and Platt scaling of the forest.

    The regressions estimate whether the best candidate is correct, and whether any single one is.
    They read the hashed features, which are too sparse for trees. The forest does not extrapolate,
    so a mention unlike all of the training data gets no extreme score.

    dense_weights, hashed_weights, biases: of the regressions, with 2 as the last dimension.
    calibration: the slope and intercept that map the forest's logit to a calibrated one.
    """

    dense_weights: Floats
    hashed_weights: Floats
    biases: Floats
    forest: Forest
    calibration: Floats

    def predict(self, dense: Floats, hashed: csr_array) -> Floats:
        """Return the probability for each row of a `Ranking`'s dense and hashed features."""
        logits = dense @ self.dense_weights + hashed @ self.hashed_weights + self.biases
        slope, intercept = self.calibration
        return expit(slope * _compute_logit(self.forest.predict(np.c_[dense, logits])) + intercept)


def _compute_logit(probabilities: Floats) -> Floats:
    return logit(probabilities.clip(_EPSILON, 1 - _EPSILON))


def fit_confidence(
    dense: Floats, hashed: csr_array, is_correct: NDArray[np.bool], has_answer: NDArray[np.bool]
) -> tuple[ConfidenceModel, Floats]:
    """Return the model, and its probability for each row from trees that did not train on it.

    dense, hashed: the features of each mention's best candidate.
    is_correct: whether that candidate is the mention's only concept.
    has_answer: whether any of its candidates is.
    """
    with require_extra("linker"):
        from sklearn.ensemble import ExtraTreesClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import StratifiedKFold, cross_val_predict

    means, deviations = dense.mean(axis=0), dense.std(axis=0) + 1e-3
    columns = np.flatnonzero(count_columns(hashed) > 2)
    features = hstack([csr_array((dense - means) / deviations), hashed[:, columns]], format="csr")
    regression = LogisticRegression(alpha=L2_PENALTY, max_iter=1000)
    folds = StratifiedKFold(_CROSS_VALIDATION_FOLDS, shuffle=True, random_state=0)
    logits, weights, intercepts = [], [], []
    for labels in (is_correct, has_answer):
        logits.append(
            cross_val_predict(regression, features, labels, cv=folds, method="decision_function")
        )
        regression.fit(features, labels)
        weights.append(regression.coef_[0])
        intercepts.append(regression.intercept_[0])
    standardized_weights, column_weights = np.split(np.transpose(weights), [dense.shape[1]])
    dense_weights = standardized_weights / deviations[:, None]
    hashed_weights = np.zeros((hashed.shape[1], 2), np.float32)
    hashed_weights[columns] = column_weights

    forest = ExtraTreesClassifier(
        TREE_COUNT,
        min_samples_leaf=MIN_LEAF_SIZE,
        max_features=0.3,
        bootstrap=True,
        oob_score=True,
        random_state=0,
    ).fit(np.column_stack([dense, *logits]), is_correct)
    out_of_bag = _compute_logit(forest.oob_decision_function_[:, 1:])
    scaling = LogisticRegression(alpha=1.0).fit(out_of_bag, is_correct)
    model = ConfidenceModel(
        dense_weights,
        hashed_weights,
        intercepts - means @ dense_weights,
        Forest.from_estimator(forest),
        np.r_[scaling.coef_[0], scaling.intercept_],
    )
    return model, scaling.predict_proba(out_of_bag)[:, 1]
