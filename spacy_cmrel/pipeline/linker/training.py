"""Building a ConceptModel from a vocabulary and coded mentions.

Each mention's features come from an index of the other folds, and its ranking from a reranker of
the other folds, so both are distributed as an unseen mention's are.
"""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from ...console.log import logger
from .candidates import CandidateGenerator, Candidates
from .confidence import ConfidenceModel, fit_confidence
from .model import ConceptModel, LearnedModels
from .name_index import NameIndex
from .negatives import join_mentions, sample_fragments, sample_unrelated_words
from .ranking import Ranking
from .reranker import fit_reranker
from .sparse import Floats
from .synonym_index import SynonymIndex, build_answer_matrix
from .vocabulary import NOT_IN_VOCABULARY, Answer, Vocabulary, is_single_concept

MIN_TRAINING_MENTIONS = 100  # with one concept; fewer cannot calibrate a score
MAX_TRAINING_MENTIONS = 8000  # for the two models; the index holds all mentions
INDEX_FOLDS = 8
RERANKER_FOLDS = 4
# Simulated mentions bring each kind of negative up to this fraction of the real mentions.
ABSENT_FRACTION, COMPOUND_FRACTION, FRAGMENT_FRACTION, UNRELATED_FRACTION = 0.1, 0.1, 0.1, 0.05
_REPORTED_SCORE = 0.9


class _Batch(NamedTuple):
    """targets: for each pair, 1 / n if its concept is among the n of its mention, and else 0."""

    candidates: Candidates
    targets: Floats
    fold: int
    is_simulated: bool


def build_model(
    vocabulary: Vocabulary, synonyms: Iterable[tuple[str, Sequence[str]]] = ()
) -> ConceptModel:
    """Return the model of vocabulary, which links only exact matches unless synonyms suffice.

    synonyms: pairs of a mention and the codes or names of its concepts.
    """
    answers = vocabulary.resolve_synonyms(synonyms)
    names = NameIndex.build(vocabulary, answers)
    single_count = sum(map(is_single_concept, answers.values()))
    learned = None
    if single_count >= MIN_TRAINING_MENTIONS:
        learned = _fit_models(list(vocabulary.concepts_by_name), names, answers)
    elif answers:
        logger.warning(
            f"Only exact matches will be linked: synonyms has {single_count} distinct mentions "
            f"with one concept in the vocabulary, and calibration needs {MIN_TRAINING_MENTIONS}."
        )
    exact_matches = vocabulary.build_exact_matches(answers, with_categories=learned is None)
    return ConceptModel(vocabulary.codes, vocabulary.names, exact_matches, names, learned)


def _fit_models(
    texts: Sequence[str], names: NameIndex, answers: Mapping[str, Answer]
) -> LearnedModels | None:
    """Return the models, or None if retrieval finds the concepts of too few mentions."""
    mentions = sorted(answers)
    random.Random(0).shuffle(mentions)

    def build_index(indexed: Sequence[str]) -> SynonymIndex:
        return SynonymIndex.build(names, indexed, [answers[mention] for mention in indexed])

    batches = []
    for fold in range(INDEX_FOLDS):
        synonyms = build_index([m for i, m in enumerate(mentions) if i % INDEX_FOLDS != fold])
        held_out = {m: answers[m] for m in mentions[fold:MAX_TRAINING_MENTIONS:INDEX_FOLDS]}
        batches += _build_batches(CandidateGenerator(names, synonyms), texts, held_out, fold)

    retrieved_count = sum(int((batch.targets == 1).sum()) for batch in batches)
    if retrieved_count < MIN_TRAINING_MENTIONS // 2:
        logger.warning(
            f"Only exact matches will be linked: just {retrieved_count} mentions in synonyms share "
            "characters with their concept's name or with its other mentions."
        )
        return None
    rankings = {}
    for fold in range(RERANKER_FOLDS):
        reranker = fit_reranker([b[:2] for b in batches if b.fold % RERANKER_FOLDS != fold])
        for index, batch in enumerate(batches):
            if batch.fold % RERANKER_FOLDS == fold:
                rankings[index] = reranker.rank(batch.candidates)
    confidence = _fit_confidence([(batches[index], ranking) for index, ranking in rankings.items()])
    return LearnedModels(build_index(mentions), fit_reranker([b[:2] for b in batches]), confidence)


def _build_batches(
    generator: CandidateGenerator, texts: Sequence[str], answers: Mapping[str, Answer], fold: int
) -> list[_Batch]:
    """Return the candidates of one fold's mentions, and of simulated mentions with no concept."""

    def build_targets(mentions: Iterable[str]) -> csr_array:
        return build_answer_matrix([answers[m] for m in mentions], generator.names.concept_count)

    def count_missing(fraction: float, real_count: int = 0) -> int:
        return max(1, math.ceil(fraction * len(answers)) - real_count)

    rng = random.Random(fold)
    single_concept_mentions = [
        mention for mention, answer in answers.items() if is_single_concept(answer)
    ]
    real_absent_count = sum(answer == (NOT_IN_VOCABULARY,) for answer in answers.values())
    real_compound_count = len(answers) - len(single_concept_mentions) - real_absent_count
    single_concept_mentions = single_concept_mentions or list(answers)
    absent = rng.choices(
        single_concept_mentions, k=count_missing(ABSENT_FRACTION, real_absent_count)
    )
    negative_mentions = sample_fragments(texts, count_missing(FRAGMENT_FRACTION), rng)
    negative_mentions += sample_unrelated_words(texts, count_missing(UNRELATED_FRACTION), rng)
    for _ in range(count_missing(COMPOUND_FRACTION, real_compound_count)):
        first, second = rng.choices(single_concept_mentions, k=2)
        if answers[first] != answers[second]:
            negative_mentions.append(join_mentions(first, second, rng))

    real = generator.generate(list(answers))
    simulated = [
        generator.generate(absent, build_targets(absent)),
        generator.generate(negative_mentions),
    ]
    return [
        _Batch(real, build_targets(answers)[real.mentions, real.concepts], fold, False),
        *(_Batch(c, np.zeros(len(c.mentions), np.float32), fold, True) for c in simulated),
    ]


def _fit_confidence(rankings: Sequence[tuple[_Batch, Ranking]]) -> ConfidenceModel:
    is_correct = np.concatenate([b.targets[r.order[r.starts]] == 1 for b, r in rankings])
    has_answer = np.concatenate(
        [np.maximum.reduceat(b.targets, r.starts) == 1 for b, r in rankings]
    )
    model, scores = fit_confidence(
        np.concatenate([ranking.dense for _, ranking in rankings]),
        vstack([ranking.hashed for _, ranking in rankings], format="csr"),
        is_correct,
        has_answer,
    )
    is_real = np.concatenate([np.full(len(r.starts), not b.is_simulated) for b, r in rankings])
    linked = is_correct[is_real & (scores >= _REPORTED_SCORE)]
    logger.info(
        f"Cross-validation on {is_real.sum():,} coded mentions: {len(linked):,} score at least "
        f"{_REPORTED_SCORE}, and {linked.sum():,} of those are correct."
    )
    return model
