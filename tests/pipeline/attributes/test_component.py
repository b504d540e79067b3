from dataclasses import replace

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_cmrel import Triplet, to_dict

NOTE = "T 38.1℃，予[阿莫西林]0.5g tid。"
WORDS = "[甲] [乙] [结节] 0.5g tid 口服 5天 WBC 体温 38.5℃ 阴性 6.1 2cm 分别为"
FRAGMENTS = [*WORDS.split(), *"，、。（）/① \n\u200b😀"]


def get_strings(doc):
    return [(t.subject.text, t.predicate, t.object.text) for t in doc._.triplets]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    fragments=st.lists(st.sampled_from(FRAGMENTS), max_size=12),
    label=st.sampled_from(["药物", "检验", "症状"]),
)
def test_offsets_match_text_and_second_call_changes_nothing(nlp, create_doc, fragments, label):
    doc = nlp(create_doc("".join(fragments), label))
    for entity in doc._.entities:
        assert doc.text[entity.start_char : entity.end_char] == entity.text
    expected = to_dict(doc)
    assert to_dict(nlp(doc)) == expected


def test_detected_test_and_its_value_become_entities(nlp):
    entities = nlp("血压120/80mmHg")._.entities
    assert [(e.text, e.label) for e in entities] == [("血压", "检验"), ("120/80mmHg", "结果")]


def test_keeps_existing_triplets_and_entity_fields(nlp, create_doc):
    doc = create_doc("[甲]5mg替代[乙]", "药物")
    first, second = (replace(entity, assertion="uncertain") for entity in doc._.entities)
    doc._.triplets = [Triplet(first, "替代", second, score=0.7)]
    triplets = nlp(doc)._.triplets
    assert [(t.subject, t.predicate, t.score) for t in triplets] == [
        (first, "剂量", 1.0),
        (first, "替代", 0.7),
    ]


def test_reads_doc_ents_with_configured_labels_after_reload(tmp_path):
    nlp = spacy.blank("zh")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "DRUG", "pattern": "阿莫西林"}])
    config = {"drug_labels": ["DRUG"], "test_labels": ["LAB"], "test_names": ["IL-6"]}
    nlp.add_pipe("cmrel_attributes", config=config)
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)("阿莫西林0.5g，il-6 12pg/ml")
    assert get_strings(doc) == [("阿莫西林", "剂量", "0.5g"), ("il-6", "结果", "12pg/ml")]
    assert doc._.triplets[1].subject.label == "LAB"


def test_empty_label_list_disables_its_rules(create_doc):
    component = spacy.blank("zh").add_pipe("cmrel_attributes", config={"test_labels": []})
    assert {t.subject.text for t in component(create_doc(NOTE, "药物"))._.triplets} == {"阿莫西林"}


def test_blank_test_name_is_rejected():
    with pytest.raises(ValueError, match="test_names must not contain a blank name"):
        spacy.blank("zh").add_pipe("cmrel_attributes", config={"test_names": [" "]})


def test_triplets_survive_docbin(nlp, create_doc):
    doc = nlp(create_doc(NOTE, "药物"))
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (restored,) = DocBin().from_bytes(data).get_docs(nlp.vocab)
    assert len(doc._.triplets) == 3
    assert restored._.triplets == doc._.triplets
