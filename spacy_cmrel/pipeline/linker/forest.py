"""A fitted scikit-learn forest as plain arrays, which can be stored without a pickle."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .sparse import Floats, Indices


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees of a binary classifier.

    roots: each tree's first node.
    features, thresholds: each node's test.
    children: (node_count, 2), the next node for a value up to the threshold and above it. Both of
        a leaf's are the leaf itself.
    probabilities: the fraction of positive examples in each node.
    """

    roots: Indices
    features: Indices
    thresholds: Floats
    children: Indices
    probabilities: Floats

    @classmethod
    def from_estimator(cls, estimator: Any) -> Self:
        """Return the arrays of a fitted ExtraTreesClassifier with two classes."""
        trees = [member.tree_ for member in estimator.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            pairs = np.c_[tree.children_left, tree.children_right]
            children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
        return cls(
            roots,
            np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate(children).astype(np.int32),
            np.concatenate([tree.value[:, 0, 1] for tree in trees]),
        )

    def predict(self, features: Floats) -> Floats:
        """Return the probability of the positive class for each row of features."""
        values = features.astype(np.float32)  # as scikit-learn compares them
        rows = np.arange(len(values)).repeat(len(self.roots))
        nodes = np.tile(self.roots, len(values))
        active = np.arange(len(nodes))
        while len(active):
            current = nodes[active]
            is_above = values[rows[active], self.features[current]] > self.thresholds[current]
            nodes[active] = following = self.children[current, is_above.view(np.int8)]
            active = active[following != current]
        return self.probabilities[nodes].reshape(len(values), len(self.roots)).mean(axis=1)
