"""A linear SVM for one predicate, stored as NumPy arrays."""

import math
from collections.abc import Iterable, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.feature_extraction import FeatureHasher
from sklearn.svm import LinearSVC

from .document import Pair
from .features import GROUPS

_HASHER = FeatureHasher(2**31 - 1, input_type="string", alternate_sign=False, dtype=np.float32)


class Classifier(TypedDict):
    """The stored form of a fitted SVM. `columns` has the sorted hashes that `weights` are for."""

    groups: list[str]
    columns: NDArray[np.int32]
    weights: NDArray[np.float32]
    bias: float


def _hash_features(pairs: Iterable[Pair], groups: Sequence[str]) -> csr_matrix:
    extractors = [GROUPS[name] for name in groups]
    return _HASHER.transform(
        [feature for extract in extractors for feature in extract(pair)] for pair in pairs
    )


def fit_classifier(
    pairs: Sequence[Pair],
    targets: Sequence[bool],
    groups: Sequence[str],
    regularization_c: float | None,
) -> Classifier:
    """Return a classifier fitted to targets, which say whether each pair is related.

    groups: the names of the feature groups.
    regularization_c: the SVM's C. Default: 1 / sqrt(len(pairs)).
    """
    if len(set(targets)) < 2:  # LinearSVC needs two classes, so predict a constant
        columns, weights, bias = np.zeros(1, np.int32), np.zeros(1), 1.0 if any(targets) else -9.0
    else:
        hashed = _hash_features(pairs, groups)
        columns = np.unique(hashed.indices)
        indices = columns.searchsorted(hashed.indices).astype(np.int32)
        matrix = csr_matrix((hashed.data, indices, hashed.indptr), (len(pairs), len(columns)))
        regularization_c = regularization_c or 1 / math.sqrt(len(pairs))
        svm = LinearSVC(C=regularization_c, dual=True, tol=0.01, random_state=0)
        svm.fit(matrix, targets)
        weights, bias = svm.coef_[0], float(svm.intercept_[0])
    return {
        "groups": list(groups),
        "columns": columns,
        "weights": weights.astype(np.float32),
        "bias": bias,
    }


def score_pairs(classifier: Classifier, pairs: Sequence[Pair]) -> list[float]:
    """Return sigmoid(2 * margin) for each pair.

    Under the squared hinge loss a margin estimates 2p - 1, and this sigmoid has that slope at 0.
    """
    if not pairs:
        return []
    hashed, columns = _hash_features(pairs, classifier["groups"]), classifier["columns"]
    indices = np.minimum(columns.searchsorted(hashed.indices), len(columns) - 1)
    hashed.data *= classifier["weights"][indices] * (columns[indices] == hashed.indices)
    margins = np.asarray(hashed.sum(axis=1, dtype=np.float64)).ravel() + classifier["bias"]
    return expit(2 * margins).round(4).tolist()
