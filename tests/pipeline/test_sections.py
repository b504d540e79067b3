"""`cmrel_sections`."""

import pytest
import spacy
from spacy.tokens import DocBin, Span

from spacy_cmrel import Entity, Triplet


def build_pipeline(**config):
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel_sections", config=config)
    return nlp


@pytest.fixture(scope="module")
def detector():
    return build_pipeline()


def build_doc(nlp, text, *triplets):
    def find_entity(name):
        return Entity(name, "X", text.index(name), text.index(name) + len(name))

    doc = nlp.make_doc(text)
    doc._.triplets = [Triplet(find_entity(s), p, find_entity(o)) for s, p, o in triplets]
    return doc


def test_spans_cover_each_section_from_its_name_and_survive_a_docbin(detector):
    doc = detector("入院记录\n主诉：咳嗽。体格检查：无殊。\n【出院医嘱】休息。")
    (doc,) = DocBin(docs=[doc], store_user_data=True).get_docs(detector.vocab)
    assert [(span.label_, span.text) for span in doc.spans["cmrel_sections"]] == [
        ("主诉", "主诉：咳嗽。"),
        ("查体", "体格检查：无殊。\n"),
        ("出院医嘱", "【出院医嘱】休息。"),
    ]


def test_text_without_sections_gets_an_empty_span_group(detector):
    assert list(detector("咳嗽三天。").spans["cmrel_sections"]) == []


def test_sets_the_section_of_the_ents_of_any_pipeline(detector):
    doc = detector.make_doc("咳嗽。既往史：哮喘")
    doc.ents = [Span(doc, 0, 2, "症状"), Span(doc, 7, 9, "疾病")]
    assert [(e.text, e.section) for e in detector(doc)._.entities] == [
        ("咳嗽", None),
        ("哮喘", "既往史"),
    ]


ULCER = "# 胃溃疡\n## 病因\n长期服阿司匹林。\n## 治疗\n可用奥美拉唑。"
ULCER_TRIPLETS = [
    ("胃溃疡", "药物治疗", "阿司匹林"),
    ("胃溃疡", "病因", "阿司匹林"),
    ("胃溃疡", "药物治疗", "奥美拉唑"),
]


def test_a_treatment_under_causes_is_removed(detector):
    doc = detector(build_doc(detector, ULCER, *ULCER_TRIPLETS))
    assert [(t.predicate, t.object.text, t.object.section) for t in doc._.triplets] == [
        ("病因", "阿司匹林", "病因"),
        ("药物治疗", "奥美拉唑", "治疗"),
    ]


def test_excluded_predicates_replace_the_built_in_entry():
    nlp = build_pipeline(excluded_predicates={"病因": []})
    assert len(nlp(build_doc(nlp, ULCER, *ULCER_TRIPLETS))._.triplets) == 3


def test_extra_names_are_saved_and_end_a_topic(tmp_path):
    build_pipeline(names={"出院医嘱": ["離院囑咐"], "舌脉": []}).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    text = "2. 糖尿病\n口服二甲双胍。舌脉：舌红。\n离院嘱咐：\n口服阿莫西林。"
    triplets = [("糖尿病", "药物治疗", drug) for drug in ("二甲双胍", "阿莫西林")]
    doc = nlp(build_doc(nlp, text, *triplets))
    assert [span.label_ for span in doc.spans["cmrel_sections"]] == ["舌脉", "出院医嘱"]
    assert [triplet.object.text for triplet in doc._.triplets] == ["二甲双胍"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"names": {"舌脉": [""]}}, r"names\['舌脉'\]"),
        ({"excluded_predicates": {"病原因": []}}, "excluded_predicates.*病原因"),
    ],
)
def test_invalid_settings_are_refused(config, message):
    with pytest.raises(ValueError, match=message):
        build_pipeline(**config)
