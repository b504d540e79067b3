"""What coded mentions say about a new one: its nearest neighbours, and its likely rewriting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from .name_index import NameIndex, build_postings
from .sparse import (
    Floats,
    build_matrix,
    count_columns,
    keep_top_k,
    pair_elements,
    replace_values,
)
from .vocabulary import NOT_IN_VOCABULARY, Answer

MAX_INSERTIONS = 30  # n-grams, for each n-gram in the table and for each mention
MAX_TRANSLATION_EXAMPLES = 20_000
_EM_ITERATIONS = 3
_PRIOR_COUNT = 2.0
_UNEXPLAINED_RATE = 0.02  # of an inserted n-gram that no n-gram of the mention accounts for
_MIN_RATE = 0.01
_UNIGRAM_RETENTION, _BIGRAM_RETENTION, _UNINDEXED_FACTOR = 0.6, 0.35, 0.3


def _fit_retention(names: NameIndex, sources: csr_array, retained: csr_array) -> Floats:
    """Return for each n-gram of a mention the probability that its standard name has it too."""
    prior = np.where(names.vectorizer.is_unigram, _UNIGRAM_RETENTION, _BIGRAM_RETENTION)
    prior *= np.where(np.diff(names.postings.indptr), 1, _UNINDEXED_FACTOR)
    smoothed = count_columns(retained) + _PRIOR_COUNT * prior
    return (smoothed / (count_columns(sources) + _PRIOR_COUNT)).astype(np.float32)


def _fit_insertions(sources: csr_array, inserted: csr_array) -> csr_array:
    """Return the rate at which each n-gram of a mention inserts each n-gram into its name.

    This is IBM Model 1, fitted by expectation-maximization. It learns such as 癌 -> 恶性肿瘤.
    """
    size = sources.shape[1]
    left, right = pair_elements(sources, inserted)
    keys = sources.indices[left].astype(np.int64) * size + inserted.indices[right]
    keys, pairs = np.unique(keys, return_inverse=True)
    exposure = count_columns(sources)[keys // size] + _PRIOR_COUNT
    rates = np.bincount(pairs) / exposure
    for _ in range(_EM_ITERATIONS):
        shares = rates[pairs]
        shares /= np.bincount(right, shares)[right] + _UNEXPLAINED_RATE
        rates = np.bincount(pairs, shares) / exposure
    keys, rates = keys[rates > _MIN_RATE], rates[rates > _MIN_RATE]
    return keep_top_k(build_matrix(rates, keys // size, keys % size, (size, size)), MAX_INSERTIONS)


@dataclass(frozen=True)
class SynonymIndex:
    """Statistics of coded mentions.

    postings: (ngram_count, mention_count), the mentions' TF-IDF weights.
    answers: (mention_count, concept_count), 1 / n for each of a mention's n concepts.
    profiles: (concept_count, ngram_count), 1 where a mention of the concept has the n-gram.
    retention: for each n-gram of a mention, the probability that its standard name has it.
    insertions: (ngram_count, ngram_count), the rate at which one n-gram brings in another.
    """

    postings: csr_array
    answers: csr_array
    profiles: csr_array
    retention: Floats
    insertions: csr_array

    @classmethod
    def build(cls, names: NameIndex, mentions: Sequence[str], answers: Sequence[Answer]) -> Self:
        """Return the index of the normalized mentions, each with the answer at its index."""
        ngrams = names.vectorizer.transform(mentions)
        weights = build_answer_matrix(answers, names.concept_count)
        complete = [i for i, answer in enumerate(answers) if NOT_IN_VOCABULARY not in answer]
        examples = np.array(complete[:MAX_TRANSLATION_EXAMPLES], np.intp)
        first_entries = names.entries_by_concept.indices[names.entries_by_concept.indptr[:-1]]
        sources = ngrams[examples]
        targets = replace_values(weights[examples] @ names.ngrams[first_entries], 1)
        retained = sources.multiply(targets)
        return cls(
            build_postings(names.vectorizer.compute_tfidf(ngrams)),
            weights,
            replace_values((weights.T @ ngrams).tocsr(), 1),
            _fit_retention(names, sources, retained),
            _fit_insertions(sources, targets - retained),
        )

    def predict_insertions(self, ngrams: csr_array) -> csr_array:
        """Return for each row of ngrams the probability that its name has each n-gram it lacks."""
        rates = ngrams @ self.insertions
        rates = keep_top_k(rates - rates.multiply(ngrams), MAX_INSERTIONS)
        return replace_values(rates, 1 - np.exp(-rates.data))


def build_answer_matrix(answers: Sequence[Answer], concept_count: int) -> csr_array:
    """Return (answer_count, concept_count), with 1 / n for each of an answer's n concepts."""
    elements = [
        (1 / len(answer), row, concept)
        for row, answer in enumerate(answers)
        for concept in answer
        if concept != NOT_IN_VOCABULARY
    ]
    values, rows, concepts = np.reshape(elements, (-1, 3)).T
    return build_matrix(values, rows, concepts, (len(answers), concept_count))
