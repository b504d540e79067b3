"""The candidate concepts of a batch of mentions, and the features that rank them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .name_index import NameIndex
from .sparse import (
    Floats,
    Indices,
    count_columns,
    get_row_indices,
    keep_top_k,
    pair_elements,
    replace_values,
)
from .synonym_index import SynonymIndex

NAME_CANDIDATES = 25
NEIGHBOURS = 15
NEIGHBOUR_CANDIDATES = 12
HASHED_FEATURES = 262_139  # a prime
_EPSILON = 1e-3
_IDF_SCALE = 0.2  # brings an IDF-weighted count to about the size of a plain one


@dataclass(frozen=True)
class Candidates:
    """Pairs of a mention and a concept, sorted by mention. A mention may have none.

    mentions, concepts: each pair's mention index and concept index.
    dense: (pair_count, feature_count), similarities.
    hashed: (pair_count, HASHED_FEATURES), indicators of particular characters.
    shared: (pair_count, unigram_count), the characters of both the mention and the name, each
        with its fraction of the name's total IDF.
    """

    mentions: Indices
    concepts: Indices
    dense: Floats
    hashed: csr_array
    shared: csr_array


class _Overlap(NamedTuple):
    """Binary (pair_count, ngram_count) matrices that partition the n-grams of each pair."""

    shared: csr_array
    mention_only: csr_array
    name_only: csr_array


class CandidateGenerator:
    """Retrieves concepts through their names and through similar coded mentions."""

    def __init__(self, names: NameIndex, synonyms: SynonymIndex) -> None:
        self.names, self.synonyms = names, synonyms
        vectorizer, answers = names.vectorizer, synonyms.answers
        self._single_answers = replace_values(answers, answers.data == 1)
        self._is_single = self._single_answers.sum(axis=1)
        self._answer_counts = count_columns(answers)
        self._single_counts = self._single_answers.sum(axis=0)
        self._unigram_count = int(vectorizer.is_unigram.sum())
        self._unigram_idf = vectorizer.is_unigram * vectorizer.idf * _IDF_SCALE
        # Each overlap is measured three ways: in unigrams, in bigrams, and in unigrams by IDF.
        self._measures = np.c_[vectorizer.is_unigram, 1 - vectorizer.is_unigram, self._unigram_idf]
        self._retained_measures = self._measures * synonyms.retention[:, None]
        self._deletion_costs = self._measures * -np.log1p(-synonyms.retention)[:, None]

    def generate(
        self,
        mentions: Sequence[str],
        excluded: csr_array | None = None,
        *,
        name_count: int = NAME_CANDIDATES,
    ) -> Candidates:
        """Return the candidates of the normalized mentions.

        excluded: (mention_count, concept_count), nonzero for the concepts to treat as absent from
            the vocabulary.
        name_count: how many entries to retrieve by name.
        """
        names, synonyms = self.names, self.synonyms
        ngrams = names.vectorizer.transform(mentions)
        vectors = names.vectorizer.compute_tfidf(ngrams)
        insertions = synonyms.predict_insertions(ngrams)
        retained = replace_values(ngrams, synonyms.retention[ngrams.indices])
        rewritten = names.vectorizer.compute_tfidf(retained + insertions)

        neighbours = vectors @ synonyms.postings
        if excluded is not None:
            neighbours = _remove_elements(neighbours, excluded @ synonyms.answers.T)
        neighbours = keep_top_k(neighbours, NEIGHBOURS)
        votes = neighbours.power(3) @ synonyms.answers
        retrieved = names.search(rewritten, name_count)
        retrieved += keep_top_k(votes, NEIGHBOUR_CANDIDATES) @ names.entries_by_concept
        if excluded is not None:
            retrieved = _remove_elements(retrieved, excluded @ names.entries_by_concept)
        rows, entries, similarities = self._select_entries(retrieved, rewritten)

        concepts, mention_ngrams = names.concepts[entries], ngrams[rows]
        name_ngrams = names.ngrams[entries]
        shared = mention_ngrams.multiply(name_ngrams)
        overlap = _Overlap(shared, mention_ngrams - shared, name_ngrams - shared)
        dense = np.column_stack(
            [
                similarities,
                self._describe_mentions(neighbours, insertions)[rows],
                *self._measure_overlap(overlap, insertions[rows].multiply(overlap.name_only)),
                *self._measure_support(overlap, neighbours, votes, rows, concepts),
            ]
        )
        unigrams = _Overlap(*(matrix[:, : self._unigram_count] for matrix in overlap))
        name_totals = (name_ngrams @ self._unigram_idf)[get_row_indices(unigrams.shared)]
        fractions = self._unigram_idf[unigrams.shared.indices] / name_totals
        return Candidates(
            rows,
            concepts,
            dense.astype(np.float32),
            self._hash_features(unigrams, concepts),
            replace_values(unigrams.shared, fractions),
        )

    def _select_entries(
        self, retrieved: csr_array, vectors: csr_array
    ) -> tuple[Indices, Indices, Floats]:
        """Return the mention, entry and cosine of each retrieved concept's most similar entry."""
        rows, entries = get_row_indices(retrieved), retrieved.indices
        similarities = vectors[rows].multiply(self.names.vectors[entries]).sum(axis=1)
        pairs = rows * self.names.concept_count + self.names.concepts[entries]
        order = np.lexsort((-similarities, pairs))
        best = order[np.diff(pairs[order], prepend=-1) != 0]
        return rows[best], entries[best], similarities[best]

    def _describe_mentions(self, neighbours: csr_array, insertions: csr_array) -> Floats:
        """Return features of each mention that indicate whether it has exactly one concept."""
        weights = neighbours.power(3)
        singles = weights @ self._is_single
        return np.c_[
            (singles + 0.05 * self._is_single.mean()) / (weights.sum(axis=1) + 0.05),
            neighbours.max(axis=1).toarray(),
            np.log1p(insertions @ self._unigram_idf),
        ]

    def _measure_overlap(self, overlap: _Overlap, predicted: csr_array) -> list[Floats]:
        """Return string similarities. predicted has the probabilities of name-only n-grams."""
        shared, deleted, inserted = (matrix @ self._measures for matrix in overlap)
        explained = predicted @ self._measures
        return [
            shared / (shared + deleted + _EPSILON),
            shared / (shared + inserted + _EPSILON),
            (shared + explained) / (shared + inserted + _EPSILON),
            np.log1p(deleted),
            np.log1p(inserted),
            np.log1p(inserted - explained),
            inserted,
            replace_values(predicted, np.log1p(50 * predicted.data)) @ self._measures,
            overlap.shared @ self._retained_measures,
            np.log1p(overlap.mention_only @ self._retained_measures),
            overlap.mention_only @ self._deletion_costs,
            inserted[:, 0] == 0,
            deleted[:, 0] == 0,
            inserted[:, 1] <= 2,  # as when the name is a substring: only its two ends differ
        ]

    def _measure_support(
        self,
        overlap: _Overlap,
        neighbours: csr_array,
        votes: csr_array,
        rows: Indices,
        concepts: Indices,
    ) -> list[Floats]:
        """Return how strongly the coded mentions point to each pair's concept."""
        pair_votes = _get_elements(votes, rows, concepts)
        vote_totals = neighbours.power(3).sum(axis=1)[rows] + 0.05
        # A high power makes the sum a soft maximum of the similarities.
        nearest = _get_elements(neighbours.power(6) @ self._single_answers, rows, concepts)
        seen = overlap.mention_only.multiply(self.synonyms.profiles[concepts]) @ self._measures
        deleted = overlap.mention_only @ self._measures
        return [
            np.log1p(self._answer_counts[concepts]),
            (self._answer_counts[concepts] > 0).astype(float),
            np.log1p(self._single_counts[concepts]),
            np.sqrt(pair_votes),
            pair_votes / vote_totals,
            nearest ** (1 / 6),
            np.log1p(deleted - seen),
            seen / (deleted + overlap.shared @ self._measures + _EPSILON),
        ]

    def _hash_features(self, unigrams: _Overlap, concepts: Indices) -> csr_array:
        """Return indicators of each shared, deleted, inserted and substituted character."""
        shared, deleted, inserted = unigrams
        left, right = pair_elements(deleted, inserted)
        substitutions = deleted.indices[left] * np.int64(self._unigram_count)
        pairs = np.arange(len(concepts))
        groups = [  # the value, the pair indices and the keys
            (0.5, get_row_indices(shared), shared.indices),
            (1.0, get_row_indices(deleted), deleted.indices),
            (1.0, get_row_indices(inserted), inserted.indices),
            (0.6, get_row_indices(deleted)[left], substitutions + inserted.indices[right]),
            (1.0, pairs, concepts),
            (1.0, pairs, self.names.code_patterns[concepts]),
        ]
        values = np.concatenate([np.full(len(keys), value) for value, _, keys in groups])
        rows = np.concatenate([rows for _, rows, _ in groups])
        keys = np.concatenate(
            [keys * np.int64(len(groups)) + number for number, (*_, keys) in enumerate(groups)]
        )
        # A stable sort merges the sorted groups, which is faster than SciPy's conversion.
        order = rows.argsort(kind="stable")
        indptr = np.r_[0, np.bincount(rows, minlength=len(pairs)).cumsum()].astype(np.int32)
        columns = (keys[order] % HASHED_FEATURES).astype(np.int32)
        shape = len(pairs), HASHED_FEATURES
        return csr_array((values[order].astype(np.float32), columns, indptr), shape)


def _remove_elements(matrix: csr_array, mask: csr_array) -> csr_array:
    return matrix - matrix.multiply(replace_values(mask.tocsr(), 1))


def _get_elements(matrix: csr_array, rows: Indices, columns: Indices) -> Floats:
    # Given empty indices, SciPy returns a sparse array.
    return matrix[rows, columns] if len(rows) else np.zeros(0, np.float32)
