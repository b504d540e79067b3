"""Calibrated scores, and the features that compare a candidate with its competitors."""

import json
import random
import shutil

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.scoring.calibration import Calibration, compute_ece, compute_features
from spacy_cmrel.scoring.competition import compute_competition_features
from spacy_cmrel.scoring.metrics import compute_scores, fit_calibration_and_threshold
from tests.examples import CORPUS, build_cmeie_rows, write_jsonl


def build_record(text, *triplets):
    annotations = (
        TripletAnnotation(EntityAnnotation(s), p, EntityAnnotation(o), *score)
        for s, p, o, *score in triplets
    )
    return Record(text, tuple(triplet.resolve_offsets(text) for triplet in annotations))


def build_scored_record(scores):
    return build_record("ab", *(("a", "p", "b", score) for score in scores))


def fit_platt_scaling(predictions):
    features = compute_features(build_scored_record(s for s, _ in predictions), competition=False)
    return Calibration.fit(features, [is_correct for _, is_correct in predictions])


def calibrate_scores(calibration, scores):
    return [triplet.score for triplet in calibration(build_scored_record(scores)).triplets]


def test_fit_recovers_a_known_distortion():
    rng = random.Random(0)
    scores = [round(expit(rng.gauss(0, 3)), 4) for _ in range(8000)]
    is_correct = [rng.random() < expit(0.5 * logit(score) - 1) for score in scores]
    predictions = list(zip(scores, is_correct, strict=True))
    calibration = fit_platt_scaling(predictions)
    assert calibration.weights == pytest.approx((0.5, -1), abs=0.06)
    assert compute_ece(predictions) > 0.15
    assert (
        compute_ece(list(zip(calibrate_scores(calibration, scores), is_correct, strict=True)))
        < 0.02
    )


@pytest.mark.parametrize(
    "predictions",
    [[], [(1.0, True)] * 50, [(0.01, False)] * 50, [(0.9, False), (0.1, True)] * 50, [(0.0, True)]],
)
def test_platt_scaling_keeps_the_order_of_scores(predictions):
    scores = calibrate_scores(fit_platt_scaling(predictions), [0, 0.01, 0.3, 0.6, 0.99, 1])
    assert 0 <= scores[0] < scores[-1] <= 1 and scores == sorted(scores)


def test_expected_calibration_error_sums_the_errors_of_bins():
    predictions = [(0.95, True), (1.0, False), (0.21, False), (0.25, True), (0.5, True)]
    assert compute_ece(predictions) == pytest.approx((0.95 + 0.54 + 0.5) / 5)
    assert compute_ece([]) is None


@given(st.floats(0.05, 3), st.floats(-4, 4), st.integers(0, 10_000))
def test_no_score_that_reaches_a_threshold_is_below_its_raw_bound(slope, shift, score):
    calibration = Calibration((slope, shift))
    (threshold,) = calibrate_scores(calibration, [score / 10_000])
    assert calibration.get_min_raw_score(threshold) <= max(score - 0.5, 0) / 10_000


NAMES = st.sampled_from(["甲", "乙", "乙丙", "丁"])


@given(
    st.dictionaries(st.tuples(NAMES, st.sampled_from("pq"), NAMES), st.floats(0.05, 1), max_size=12)
)
def test_competition_features_equal_a_naive_search(scores):
    scores = {(s, p, o): score for (s, p, o), score in scores.items() if s != o}
    record = build_record("甲乙丙丁", *((*key, score) for key, score in scores.items()))
    for (s, p, o), features in zip(scores, compute_competition_features(record), strict=True):
        best = [0.0] * 5
        for (s2, p2, o2), score in scores.items():
            kinds = [
                (s2, o2) == (s, o) and p2 != p,
                (p2, o2) == (p, o) and s2 != s,
                (s2, p2) == (s, p) and o2 != o and o2[0] == o[0],
                (s2, p2) == (s, p) and o2[0] != o[0],
                (o2, s2) == (s, o),
            ]
            best = [max(old, score * is_kind) for old, is_kind in zip(best, kinds, strict=True)]
        assert features == best + [score > scores[s, p, o] for score in best]


def test_candidates_in_other_sentences_do_not_compete():
    record = build_record("甲乙。甲丙。", ("甲", "p", "乙", 0.6), ("甲", "p", "丙", 0.9))
    assert compute_competition_features(record) == [[0.0] * 10] * 2


def test_competition_drops_the_lower_scoring_of_two_overlapping_objects():
    rng, text, pairs = random.Random(0), "肺炎用氨溴索化痰", []
    correct, overlong = ("肺炎", "药物治疗", "氨溴索"), ("肺炎", "药物治疗", "氨溴索化痰")
    for _ in range(200):
        score = rng.uniform(0.3, 0.95)
        predicted = build_record(text, (*correct, score), (*overlong, score - 0.1))
        pairs.append((build_record(text, correct), predicted))

    def compute_f1(competition):
        calibration, threshold = fit_calibration_and_threshold(pairs, competition=competition)
        return compute_scores([(g, calibration(p)) for g, p in pairs], threshold)["cmrel_f"]

    assert compute_f1(False) < 0.8 and compute_f1(True) == 1


@pytest.mark.slow
def test_training_fits_the_scores_to_dev(cmrel, model, corpus, tmp_path):
    """Here dev has half of the triplets that the model scores near 1."""
    rows = [*build_cmeie_rows(), *build_cmeie_rows(dict.fromkeys(CORPUS, []))] * 10
    dev, output = write_jsonl(tmp_path / "dev.jsonl", rows), tmp_path / "output"
    corpora = ("--train", corpus, "--dev", dev, "--output", output)
    cmrel("train", "quick", "--init", model, *corpora, "--vars.epochs", 1)
    docs = spacy.load(output / "model-best").pipe(CORPUS)
    scores = [triplet.score for doc in docs for triplet in doc._.triplets]
    assert sum(scores) / len(scores) == pytest.approx(0.5, abs=0.05)
    errors = []
    for directory in (model, output):
        cmrel("evaluate", dev, "--model", directory, "--output", tmp_path / "scores.json")
        errors.append(json.loads((tmp_path / "scores.json").read_text("utf-8"))["cmrel_ece"])
    assert errors[0] > 0.4 and errors[1] < 0.1


@pytest.mark.slow
def test_pipeline_of_format_1_keeps_its_raw_scores(released, tmp_path):
    path = shutil.copytree(released("quick"), tmp_path / "old") / "cmrel/cfg"
    cfg = json.loads(path.read_text("utf-8"))
    del cfg["calibration"]
    path.write_text(json.dumps({**cfg, "version": 1}), "utf-8")
    nlp = spacy.load(tmp_path / "old")
    doc = nlp(next(iter(CORPUS)))
    (raw,) = nlp.get_pipe("cmrel").predict([doc])
    assert doc._.triplets and {t.score for t in doc._.triplets} <= {t.score for t in raw.triplets}
