"""Candidates in the reranker's order, and the features of each mention's best one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from .candidates import Candidates
from .sparse import Floats, Indices, replace_values

_EPSILON = 1e-6


def find_groups(mentions: Indices) -> tuple[Indices, Indices]:
    """Return the start of each run of equal values in mentions, and each element's run index."""
    is_start = np.diff(mentions, prepend=-1) != 0
    return np.flatnonzero(is_start), is_start.cumsum() - 1


def compute_softmax(logits: Floats, starts: Indices, groups: Indices) -> Floats:
    """Return the softmax of logits within each group, as `find_groups` gives them."""
    exponentials = np.exp(logits - np.maximum.reduceat(logits, starts)[groups])
    return exponentials / np.add.reduceat(exponentials, starts)[groups]


@dataclass(frozen=True)
class Ranking:
    """The candidates in order, and the features from which the confidence model scores them.

    order: the pair indices, by mention and then from best to worst.
    starts: the index into order of the best pair, for each mention that has candidates.
    probabilities: each pair's softmax probability among those of its mention.
    dense, hashed: the features of each best pair.
    """

    order: Indices
    starts: Indices
    probabilities: Floats
    dense: Floats
    hashed: csr_array

    @classmethod
    def build(cls, candidates: Candidates, logits: Floats) -> Self:
        """Return the ranking of candidates by the reranker's logits."""
        starts, groups = find_groups(candidates.mentions)
        probabilities = compute_softmax(logits, starts, groups)
        order = np.lexsort((-logits, groups))
        best = order[starts]
        best_probabilities = probabilities[best].astype(np.float64).clip(_EPSILON, 1 - _EPSILON)
        # A mention of several conditions also covers another name, with other characters.
        best_shared_mask = replace_values(candidates.shared[best], 1)[groups]
        coverage = (candidates.shared - candidates.shared.multiply(best_shared_mask)).sum(axis=1)
        dense = np.column_stack(
            [
                candidates.dense[best],
                logits[best],
                best_probabilities,
                np.log(best_probabilities),
                np.log1p(-best_probabilities),
                np.add.reduceat(probabilities * np.log(probabilities + _EPSILON), starts),
                np.maximum.reduceat(coverage, starts),
                np.maximum.reduceat(coverage, starts) ** 3,
                np.add.reduceat(coverage * probabilities, starts) / (1 - best_probabilities + 0.01),
            ]
        )
        return cls(order, starts, probabilities, dense.astype(np.float32), candidates.hashed[best])
