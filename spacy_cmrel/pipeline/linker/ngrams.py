"""Character unigrams and bigrams of texts, as sparse matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from .sparse import Floats, Indices, build_matrix, build_unit_vectors, replace_values

MAX_TEXT_LENGTH = 128  # characters; the rest of a longer text is ignored
BIGRAM_WEIGHT = 0.6  # relative to a unigram of the same document frequency
_CODE_POINT_BITS = 21
_UNKNOWN_COLUMNS = 61  # hash buckets for the unseen unigrams, and as many for the unseen bigrams


def _extract_ngrams(texts: Sequence[str]) -> tuple[Indices, Indices]:
    """Return each n-gram's text index and integer key. NUL marks a text's start and end."""
    joined = "\0".join(["", *(text[:MAX_TEXT_LENGTH] for text in texts), ""])
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    rows, is_character = np.cumsum(codes == 0) - 1, codes != 0
    bigrams = (codes[:-1] + 1) << _CODE_POINT_BITS | codes[1:]
    return np.r_[rows[is_character], rows[:-1]], np.r_[codes[is_character], bigrams]


@dataclass(frozen=True)
class NgramVectorizer:
    """Maps normalized texts to n-gram columns, of which the unigrams come first.

    keys: the sorted key of each column's n-gram.
    idf: each column's inverse document frequency.
    """

    keys: Indices
    idf: Floats

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """Return a vectorizer with a column for each n-gram of texts."""
        keys, counts = np.unique(_extract_ngrams(texts)[1], return_counts=True)
        # Negative keys and keys past any bigram's reserve the columns of the hash buckets.
        buckets = np.arange(_UNKNOWN_COLUMNS)
        keys = np.r_[buckets - _UNKNOWN_COLUMNS, keys, buckets + (1 << 62)]
        counts = np.minimum(np.pad(counts, _UNKNOWN_COLUMNS), len(texts))
        return cls(keys, np.log((len(texts) + 2) / (counts + 1)).astype(np.float32))

    @cached_property
    def is_unigram(self) -> Floats:
        """1 for each unigram's column, and 0 for each bigram's."""
        return (self.keys < 1 << _CODE_POINT_BITS).astype(np.float32)

    @cached_property
    def weights(self) -> Floats:
        """Each column's weight in a TF-IDF vector."""
        return self.idf * np.where(self.is_unigram, 1, BIGRAM_WEIGHT).astype(np.float32)

    def transform(self, texts: Sequence[str]) -> csr_array:
        """Return a (text_count, column_count) matrix with 1 where a text has an n-gram."""
        rows, keys = _extract_ngrams(texts)
        columns = self.keys.searchsorted(keys)
        first_bucket = (keys >= 1 << _CODE_POINT_BITS) * (len(self.keys) - _UNKNOWN_COLUMNS)
        buckets = first_bucket + keys % _UNKNOWN_COLUMNS
        columns = np.where(self.keys[columns] == keys, columns, buckets)
        return replace_values(build_matrix(1, rows, columns, (len(texts), len(self.keys))), 1)

    def compute_tfidf(self, ngrams: csr_array) -> csr_array:
        """Return the unit-length TF-IDF vectors of the rows of ngrams."""
        return build_unit_vectors(ngrams, self.weights)
