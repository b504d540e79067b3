"""Entity and assertion scores, and the tuned selection of entities."""

import pytest

from spacy_cmrel.annotations.record import EntityAnnotation, Record
from spacy_cmrel.scoring.entities import EntityFilter
from spacy_cmrel.scoring.metrics import compute_scores

TEXT = "无发热，后发热咳嗽"
FIRST, SECOND, COUGH = (EntityAnnotation(TEXT[i : i + 2], "症状", (i, i + 2)) for i in (1, 5, 7))


def score_entities(gold, predicted):
    return compute_scores([(Record(TEXT, entities=gold), Record(TEXT, entities=predicted))])


def test_entities_are_compared_by_offsets_if_the_gold_has_them():
    scores = score_entities((FIRST, COUGH), (SECOND, COUGH, FIRST._replace(label="未标注的类型")))
    assert (scores["cmrel_entity_p"], scores["cmrel_entity_r"]) == (0.5, 0.5)
    assert list(scores["cmrel_entity_per_type"]) == ["症状"]
    assert scores["cmrel_f"] is scores["cmrel_assertion_accuracy"] is None


def test_entities_are_compared_by_strings_if_the_gold_has_no_offsets():
    scores = score_entities((FIRST._replace(span=None),), (FIRST, SECOND, COUGH))
    assert (scores["cmrel_entity_p"], scores["cmrel_entity_r"]) == (0.5, 1)


def test_assertion_accuracy_is_over_the_predicted_gold_entities():
    gold = (FIRST._replace(assertion="negated"), SECOND, COUGH)
    assert score_entities(gold, (FIRST, SECOND))["cmrel_assertion_accuracy"] == 0.5


@pytest.mark.parametrize("is_nested", [True, False])
def test_fitted_filter_follows_the_gold(is_nested):
    overlapping = EntityAnnotation(TEXT[5:9], "症状", (5, 9))
    gold = (COUGH, overlapping, FIRST) if is_nested else (COUGH, FIRST)
    candidates = [(0.95, COUGH), (0.9, overlapping), (0.35, FIRST), (0.25, SECOND)]
    entity_filter = EntityFilter.fit([Record(TEXT, entities=gold)], [candidates])
    assert entity_filter(candidates) == gold
