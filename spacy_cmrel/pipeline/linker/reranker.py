"""A linear model that orders a mention's candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import vstack

from .candidates import HASHED_FEATURES, Candidates
from .ranking import Ranking, compute_softmax, find_groups
from .sparse import Floats, count_columns

L2_PENALTY = 4.0  # on the hashed features' weights
MAX_ITERATIONS = 40
MULTIPLE_ANSWER_WEIGHT = 0.5  # of a mention with several concepts, in the loss


@dataclass(frozen=True)
class Reranker:
    """The weights of the dense and the hashed features of `Candidates`."""

    dense_weights: Floats
    hashed_weights: Floats

    def rank(self, candidates: Candidates) -> Ranking:
        """Return the ranking of each mention's candidates."""
        logits = candidates.dense @ self.dense_weights + candidates.hashed @ self.hashed_weights
        return Ranking.build(candidates, logits)


def fit_reranker(batches: Sequence[tuple[Candidates, Floats]]) -> Reranker:
    """Return the reranker that minimizes the cross-entropy of a softmax over the candidates.

    batches: candidates with each pair's target, which is 1 / n if its concept is among the n of
        its mention, and else 0.
    """
    parts, mention_count = [], 0
    for candidates, batch_targets in batches:
        totals = np.bincount(candidates.mentions, batch_targets)
        has_answer = totals[candidates.mentions] > 0
        arrays = candidates.mentions + mention_count, candidates.dense, candidates.hashed
        parts.append([array[has_answer] for array in (*arrays, batch_targets)])
        mention_count += len(totals)
    mention_parts, dense_parts, hashed_parts, target_parts = zip(*parts, strict=True)
    dense, hashed = np.concatenate(dense_parts), vstack(hashed_parts, format="csr")
    targets = np.concatenate(target_parts)
    starts, groups = find_groups(np.concatenate(mention_parts))
    is_single = np.maximum.reduceat(targets, starts)[groups] == 1
    weights = np.where(is_single, 1, MULTIPLE_ANSWER_WEIGHT).astype(np.float32)
    targets = targets / np.add.reduceat(targets, starts)[groups]

    # Whitening makes the correlated dense features converge as fast as the hashed ones.
    size = dense.shape[1]
    deviations = dense.std(axis=0) + 1e-3
    dense = (dense - dense.mean(axis=0)) / deviations
    correlation = dense.T @ dense / len(dense) + 0.01 * np.eye(size)
    whitening = (0.3 * np.linalg.inv(np.linalg.cholesky(correlation)).T).astype(np.float32)
    dense = dense @ whitening
    columns = np.flatnonzero(count_columns(hashed) > 1)
    features = hashed[:, columns]
    penalties = np.r_[np.full(size, 0.1), np.full(len(columns), L2_PENALTY)]

    def compute_loss(parameters: Floats) -> tuple[float, Floats]:
        dense_weights, hashed_weights = np.split(parameters.astype(np.float32), [size])
        logits = dense @ dense_weights + features @ hashed_weights
        probabilities = compute_softmax(logits, starts, groups)
        errors = weights * (probabilities - targets)
        loss = -(weights * targets) @ np.log(probabilities + 1e-30)
        gradient = np.r_[errors @ dense, errors @ features] + penalties * parameters
        return loss + penalties @ parameters**2 / 2, gradient

    options = {"maxiter": MAX_ITERATIONS, "maxcor": 5}
    result = minimize(
        compute_loss, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options=options
    )
    hashed_weights = np.zeros(HASHED_FEATURES, np.float32)
    hashed_weights[columns] = result.x[size:]
    return Reranker((whitening @ result.x[:size] / deviations).astype(np.float32), hashed_weights)
