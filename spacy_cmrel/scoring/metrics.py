"""Scores of predicted records against gold ones.

The main score is CMeIE's official one: micro F1 over each document's set of exact
(subject, predicate, object) strings.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..annotations.record import KeyFunction, TripletKey, get_offset_key, get_text_key
from .calibration import Calibration, ScoredLabel, compute_ece, compute_features
from .counts import Counts, RecordPair
from .entities import compute_entity_scores

OVERLAP_CLASSES = ("Normal", "SEO", "EPO")
COUNT_CLASSES = ("0", "1", "2", "3", "4", "5+")


def get_overlap_classes(triplets: set[TripletKey]) -> list[str]:
    """Return a text's classes. EPO: two triplets share both entities. SEO: two pairs share one."""
    pairs = {(subject, object_) for subject, _, object_ in triplets}
    entities = {entity for pair in pairs for entity in pair}
    classes = ["SEO"] * (len(entities) < 2 * len(pairs)) + ["EPO"] * (len(pairs) < len(triplets))
    return classes or ["Normal"] * bool(triplets)


def filter_pairs_with_offsets(pairs: Iterable[RecordPair]) -> list[RecordPair]:
    """Return the pairs whose gold triplets all have offsets; none if no gold triplet has them."""
    selected = [p for p in pairs if all(t.subject.span and t.object.span for t in p[0].triplets)]
    return selected if any(gold.triplets for gold, _ in selected) else []


def compute_scores(pairs: Iterable[RecordPair], threshold: float = -math.inf) -> dict[str, Any]:
    """Return every `cmrel_*` score. Unlabelled gold, and triplets below threshold, are skipped."""
    labelled = [
        (gold, predicted.filter_by_score(threshold)) for gold, predicted in pairs if gold.labelled
    ]
    total, mentions = Counts(), Counts()
    by_predicate: defaultdict[str, Counts] = defaultdict(Counts)
    by_class: defaultdict[str, Counts] = defaultdict(Counts)
    has_only_entities = any(g.entities for g, _ in labelled) and not any(
        g.triplets for g, _ in labelled
    )
    triplet_pairs = [] if has_only_entities else labelled
    for pair in triplet_pairs:
        gold, predicted = ({triplet.text_key for triplet in record.triplets} for record in pair)
        total.add(gold, predicted)
        for key in gold | predicted:
            by_predicate[key[1]].add(gold & {key}, predicted & {key})
        for name in (*get_overlap_classes(gold), COUNT_CLASSES[min(len(gold), 5)]):
            by_class[name].add(gold, predicted)
    for pair in filter_pairs_with_offsets(triplet_pairs):
        mentions.add(*(set(map(get_offset_key, record.triplets)) for record in pair))
    return {
        **{f"cmrel_{m}": total.scores()[m] if triplet_pairs else None for m in "prf"},
        **{f"cmrel_mention_{m}": mentions.scores()[m] if mentions.gold else None for m in "prf"},
        "cmrel_ece": compute_ece(label_predictions(triplet_pairs)),
        "cmrel_per_type": {name: by_predicate[name].scores() for name in sorted(by_predicate)},
        "cmrel_per_overlap": {n: by_class[n].scores() for n in OVERLAP_CLASSES if n in by_class},
        "cmrel_per_count": {n: by_class[n].scores() for n in COUNT_CLASSES if n in by_class},
        **compute_entity_scores(labelled),
    }


def label_predictions(
    pairs: Sequence[RecordPair], key: KeyFunction = get_text_key
) -> list[ScoredLabel]:
    """Return each distinct predicted triplet's best score, and whether it is correct."""
    predictions: list[ScoredLabel] = []
    for gold, predicted in pairs:
        if gold.labelled:
            gold_keys = set(map(key, gold.triplets))
            triplets = predicted.deduplicate_triplets(key)
            predictions += [(t.score, name in gold_keys) for name, t in triplets.items()]
    return predictions


def compute_pr_curve(
    pairs: Sequence[RecordPair], key: KeyFunction = get_text_key
) -> list[tuple[float, Counts]]:
    """Return for each distinct score, in descending order, the counts with it as the threshold."""
    gold_count = sum(len(set(map(key, gold.triplets))) for gold, _ in pairs if gold.labelled)
    points, correct_count = {}, 0
    for rank, (score, is_correct) in enumerate(
        sorted(label_predictions(pairs, key), reverse=True), 1
    ):
        correct_count += is_correct
        points[score] = Counts(correct_count, rank, gold_count)
    return list(points.items())


def find_best_threshold(
    pairs: Sequence[RecordPair], key: KeyFunction = get_text_key
) -> float | None:
    """Return the threshold with the highest F1, midway between two scores; None if F1 is 0."""
    points = compute_pr_curve(pairs, key)
    if not points or not points[-1][1].correct:
        return None
    best = max(range(len(points)), key=lambda i: points[i][1].scores()["f"])
    next_score = points[best + 1][0] if best + 1 < len(points) else 0.0
    return (points[best][0] + next_score) / 2


def fit_calibration_and_threshold(
    pairs: Sequence[RecordPair], key: KeyFunction = get_text_key, *, competition: bool = False
) -> tuple[Calibration, float | None]:
    """Return the calibration that fits the pairs, and the best threshold on its scores.

    competition: also fit the features that compare each candidate with its competitors.
    """
    features, is_correct = [], []
    for gold, predicted in pairs:
        if gold.labelled:
            gold_keys = set(map(key, gold.triplets))
            by_triplet = dict(
                zip(
                    predicted.triplets,
                    compute_features(predicted, competition=competition),
                    strict=True,
                )
            )
            for name, triplet in predicted.deduplicate_triplets(key).items():
                features.append(by_triplet[triplet])
                is_correct.append(name in gold_keys)
    calibration = Calibration.fit(features, is_correct)
    calibrated = [(gold, calibration(predicted)) for gold, predicted in pairs]
    return calibration, find_best_threshold(calibrated, key)
