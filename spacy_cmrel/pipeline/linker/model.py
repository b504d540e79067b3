"""From the text of a mention to concepts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, pairwise

import numpy as np

from ...annotations.triplet import Concept
from .candidates import NAME_CANDIDATES, CandidateGenerator
from .confidence import ConfidenceModel
from .name_index import NameIndex
from .reranker import Reranker
from .synonym_index import SynonymIndex
from .vocabulary import NOT_IN_VOCABULARY, is_single_concept, normalize_name

BATCH_SIZE = 256  # mentions
_Scores = dict[int, float]  # by concept index, best first


@dataclass(frozen=True)
class LearnedModels:
    """All that is fitted on coded mentions."""

    synonyms: SynonymIndex
    reranker: Reranker
    confidence: ConfidenceModel


@dataclass(frozen=True)
class ConceptModel:
    """A vocabulary with its index.

    codes, names: each concept's code and standard name.
    exact_matches: from a normalized name or coded mention to its concept indices.
    learned: None if there were too few coded mentions.
    """

    codes: list[str]
    names: list[str]
    exact_matches: Mapping[str, Sequence[int]]
    index: NameIndex
    learned: LearnedModels | None

    def link(self, texts: Sequence[str], min_score: float) -> list[Concept | None]:
        """Return for each text its best concept if that scores at least min_score, or None."""
        keys = list(map(normalize_name, texts))
        inexact = [key for key in dict.fromkeys(keys) if key and key not in self.exact_matches]
        ranked = dict(zip(inexact, self._rerank(inexact, 1), strict=True)) if self.learned else {}

        def select_concept(key: str) -> Concept | None:
            if key in self.exact_matches:
                answer = self.exact_matches[key]
                return self._make_concept(answer[0], 1.0) if is_single_concept(answer) else None
            for concept, score in ranked.get(key, {}).items():
                if score >= min_score:
                    return self._make_concept(concept, score)
            return None

        return list(map(select_concept, keys))

    def get_candidates(self, text: str, k: int) -> list[Concept]:
        """Return up to k concepts for text, best first."""
        if not (key := normalize_name(text)):
            return []
        scores = self._rerank([key], k)[0] if self.learned else self._retrieve(key, k)
        if answer := self.exact_matches.get(key):
            exact = {concept: 1 / len(answer) for concept in answer if concept != NOT_IN_VOCABULARY}
            limit = min(1 / len(answer), 0.0 if self.learned else 1.0)
            scores = exact | {c: min(score, limit) for c, score in scores.items() if c not in exact}
        return [self._make_concept(concept, score) for concept, score in scores.items()][:k]

    def _make_concept(self, index: int, score: float) -> Concept:
        return Concept(self.codes[index], self.names[index], round(score, 4))

    @cached_property
    def _generator(self) -> CandidateGenerator:
        assert self.learned
        return CandidateGenerator(self.index, self.learned.synonyms)

    def _retrieve(self, key: str, k: int) -> _Scores:
        """Return the cosine similarities of the concepts whose names are nearest to key."""
        vectorizer = self.index.vectorizer
        vector = vectorizer.compute_tfidf(vectorizer.transform([key]))
        entries = self.index.search(vector, NAME_CANDIDATES + 2 * k).indices
        similarities = self.index.vectors[entries] @ vector.toarray()[0]
        scores: _Scores = {}
        for rank in np.argsort(-similarities, kind="stable"):
            scores.setdefault(int(self.index.concepts[entries[rank]]), float(similarities[rank]))
        return scores

    def _rerank(self, keys: Sequence[str], k: int) -> list[_Scores]:
        """Return the probabilities of the best k concepts of each normalized mention."""
        assert self.learned
        results: list[_Scores] = []
        for batch in batched(keys, BATCH_SIZE, strict=False):
            candidates = self._generator.generate(batch, name_count=max(k, NAME_CANDIDATES))
            ranking = self.learned.reranker.rank(candidates)
            confidences = self.learned.confidence.predict(ranking.dense, ranking.hashed).tolist()
            concepts = candidates.concepts[ranking.order].tolist()
            probabilities = ranking.probabilities[ranking.order].tolist()
            scores: list[_Scores] = [{} for _ in batch]
            ranges = pairwise([*ranking.starts.tolist(), len(concepts)])
            for confidence, (start, end) in zip(confidences, ranges, strict=True):
                # A later candidate keeps its odds against the first, within what the first leaves.
                scale = min(confidence / probabilities[start], 1.0)
                scores[candidates.mentions[start]] = {concepts[start]: confidence} | {
                    concepts[i]: min(probabilities[i] * scale, 1 - confidence)
                    for i in range(start + 1, min(start + k, end))
                }
            results += scores
        return results
