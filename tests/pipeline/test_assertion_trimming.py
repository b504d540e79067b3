"""Entities that include a cue, as a model predicts them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_cmrel import Entity, Triplet
from tests.pipeline.markup import build_doc, build_pipeline


@pytest.fixture(scope="module")
def detector():
    return build_pipeline("cmrel_assertion")


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        ("无[腹痛]、[腹胀]，[无潮热]、[盗汗]。", "无[腹痛|n]、[腹胀|n]，无[潮热|n]、[盗汗|n]。"),
        ("[無明顯\u200b發熱]", "無明顯\u200b[發熱|n]"),
        ("未[见积液]、[结节]", "未见[积液|n]、[结节|n]"),
        ("[无尿频]、[尿急]", "无[尿频|n]、[尿急|n]"),
        ("[无][发热]", "无[发热|n]"),
        ("[双下肢无水肿]", "双下肢无[水肿|n]"),
        ("[咳嗽无痰]", "[咳嗽]无[痰|n]"),
        ("[咳嗽，不伴发热，头痛3天]", "[咳嗽]，不伴[发热|n]，[头痛3天]"),
        ("无[发热，头痛3天]", "无[发热|n]，[头痛3天]"),
        ("[咳嗽无][发热]", "[咳嗽]无[发热|n]"),
        ("[体重无明显下降]", "[体重无明显下降|n]"),
        ("[糖尿病家族史]", "[糖尿病家族史|f]"),
        ("[压痛]、[反跳痛（-）]", "[压痛|n]、[反跳痛|n]（-）"),
        ("[抗HCV][阴性]", "[抗HCV|n][阴性]"),
        ("[对青霉素过敏]", "对[青霉素|a]过敏"),
        ("[考虑肺癌可能]", "考虑[肺癌|u]可能"),
        ("[母亲患糖尿病]", "母亲患[糖尿病|f]"),
    ],
)
def test_a_cue_is_removed_from_an_entity_and_still_applies(detector, predicted, expected):
    doc = detector(build_doc(detector, predicted)[0])
    expected_doc, assertions = build_doc(detector, expected)
    assert [(entity.text, entity.assertion) for entity in doc._.entities] == assertions
    assert [(span.start_char, span.end_char) for span in doc.spans["cmrel"]] == [
        (entity.start_char, entity.end_char) for entity in expected_doc._.entities
    ]


@pytest.mark.parametrize(
    "term",
    [
        "无痛性血尿",
        "急性无菌性脑膜炎",
        "少尿或无尿",
        "无汗",
        "无并发症的阑尾炎",
        "无先兆偏头痛",
        "动脉导管未闭",
        "唇裂伴或不伴腭裂",
        "三阴性乳腺癌",
        "革兰阴性杆菌",
        "痛觉过敏",
        "出血倾向",
        "神经母细胞瘤",
        "疑病症",
        "肺结节（考虑转移）",
    ],
)
def test_a_term_that_contains_a_cue_stays_whole_and_present(detector, term):
    doc, expected = build_doc(detector, f"[{term}]、[水肿]")
    assert [(entity.text, entity.assertion) for entity in detector(doc)._.entities] == expected


def test_an_entity_with_a_set_assertion_is_not_trimmed(detector):
    doc = detector.make_doc("无发热")
    doc._.entities = [Entity("无发热", "症状", 0, 3, assertion="uncertain")]
    assert [entity.text for entity in detector(doc)._.entities] == ["无发热"]


def test_triplets_that_become_equal_are_merged_at_the_highest_score(detector):
    doc = detector.make_doc("肺炎无发热")
    disease, symptom = Entity("肺炎", "疾病", 0, 2), Entity("发热", "症状", 3, 5)
    with_cue = Entity("无发热", "疾病", 2, 5)
    doc._.triplets = [
        Triplet(disease, "有", with_cue, score=0.9),
        Triplet(disease, "有", symptom, score=0.6),
        Triplet(with_cue, "同义词", symptom),
    ]
    (triplet,) = detector(doc)._.triplets
    assert (triplet.object.label, triplet.assertion, triplet.score) == ("症状", "negated", 0.9)
    assert doc._.entities == (triplet.subject, triplet.object)


WORDS = [
    "无",
    "未见",
    "否认",
    "阴性",
    "过敏",
    "家族史",
    "母亲患",
    "發熱",
    "、",
    "，",
    "。",
    "：",
    "？",
]
texts = st.lists(
    st.sampled_from([*WORDS, "\n", "\r\n", " ", "\u200b", "𬌗"]), min_size=1, max_size=30
)


@given(texts.map("".join), st.data())
def test_any_predicted_spans_give_exact_offsets_and_no_duplicates(detector, text, data):
    spans = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    entities = [Entity(text[a:b], "X", a, b) for a, b in data.draw(st.lists(spans, max_size=6))]
    doc = detector.make_doc(text)
    doc._.triplets = {Triplet(entities[0], "有", entity) for entity in entities}
    detector(doc)
    offsets = [(entity.start_char, entity.end_char) for entity in doc._.entities]
    assert [text[start:end] for start, end in offsets] == [e.text for e in doc._.entities]
    assert len(set(offsets)) == len(offsets)
    assert len(set(doc._.triplets)) == len(doc._.triplets)
    assert all(any(e.start_char <= a and b <= e.end_char for e in entities) for a, b in offsets)
