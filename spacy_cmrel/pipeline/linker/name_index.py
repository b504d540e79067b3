"""Retrieval of the vocabulary's names by TF-IDF similarity."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from .ngrams import NgramVectorizer
from .sparse import Indices, build_matrix, keep_top_k
from .vocabulary import Vocabulary

MAX_POSTINGS = 1000  # for each n-gram, which bounds a query's cost in a vocabulary of any size
MAX_QUERY_NGRAMS = 24
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_MIN_SYNONYM_LENGTH = 3


def _iter_variants(name: str) -> Iterator[str]:
    """Yield the texts to index for name. ICD tables give synonyms in square brackets."""
    yield _BRACKETS.sub("", name) or name
    for match in _BRACKETS.finditer(name):
        if match.end() == len(name):
            yield from (part for part in match[1].split("/") if len(part) >= _MIN_SYNONYM_LENGTH)
        else:
            yield name


def _get_code_pattern(code: str) -> str:
    """Return such as A11.101 for J18.903, which tells a category from a specific code."""
    return re.sub("[1-9]", "1", re.sub("^[A-Z]", "A", code))


def build_postings(vectors: csr_array) -> csr_array:
    """Return the transpose of vectors, with at most MAX_POSTINGS texts for each n-gram."""
    return keep_top_k(vectors.T.tocsr(), MAX_POSTINGS)


@dataclass(frozen=True)
class NameIndex:
    """An inverted index of entries. An entry is one spelling of one concept.

    ngrams: (entry_count, ngram_count), binary.
    postings: (ngram_count, entry_count), the entries' TF-IDF weights.
    concepts: each entry's concept index.
    code_patterns: for each concept, the number of its code's pattern.
    """

    vectorizer: NgramVectorizer
    ngrams: csr_array
    postings: csr_array
    concepts: Indices
    code_patterns: Indices

    @classmethod
    def build(cls, vocabulary: Vocabulary, mentions: Iterable[str]) -> Self:
        """Return the index of vocabulary, with n-gram columns for the normalized mentions too."""
        entries = dict.fromkeys(
            (text, concept)
            for name, concepts in vocabulary.concepts_by_name.items()
            for text in _iter_variants(name)
            for concept in concepts
        )
        texts = [text for text, _ in entries]
        vectorizer = NgramVectorizer.fit([*texts, *mentions])
        ngrams = vectorizer.transform(texts)
        patterns = list(map(_get_code_pattern, vocabulary.codes))
        return cls(
            vectorizer,
            ngrams,
            build_postings(vectorizer.compute_tfidf(ngrams)),
            np.array([concept for _, concept in entries]),
            np.unique(patterns, return_inverse=True)[1],
        )

    @property
    def concept_count(self) -> int:
        """The number of concepts."""
        return len(self.code_patterns)

    @cached_property
    def vectors(self) -> csr_array:
        """(entry_count, ngram_count), the entries' TF-IDF vectors."""
        return self.vectorizer.compute_tfidf(self.ngrams)

    @cached_property
    def entries_by_concept(self) -> csr_array:
        """(concept_count, entry_count), binary."""
        count = len(self.concepts)
        return build_matrix(1, self.concepts, np.arange(count), (self.concept_count, count))

    def search(self, vectors: csr_array, k: int) -> csr_array:
        """Return (query_count, entry_count) similarities of each vector's k nearest entries."""
        return keep_top_k(keep_top_k(vectors, MAX_QUERY_NGRAMS) @ self.postings, k)
