"""Reading and assigning `doc._.entities` and `doc._.triplets`."""

import weakref
from dataclasses import astuple, replace

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_cmrel import Concept, Entity, Triplet, get_entities, get_triplets, to_dict
from spacy_cmrel.errors import InputError
from spacy_cmrel.tokens.extensions import annotate, get_record, store_record

DISEASE, FEVER = Entity("肺炎", "疾病", 0, 2), Entity("发热", "症状", 4, 6)


@pytest.fixture
def doc():
    doc = spacy.blank("zh")("肺炎可见发热。")
    doc._.entities = [DISEASE, FEVER]
    doc._.triplets = [Triplet(DISEASE, "临床表现", FEVER)]
    return doc


@pytest.mark.parametrize("changes", [{"assertion": "negated"}, {"label": "体征"}])
def test_assigning_an_entity_updates_its_triplets(doc, changes):
    doc._.entities = [DISEASE, changed := replace(FEVER, **changes)]
    assert get_entities(doc) == (DISEASE, changed)
    assert get_triplets(doc) == (Triplet(DISEASE, "临床表现", changed),)


def test_assigning_a_triplet_updates_its_entities(doc):
    doc._.triplets = [Triplet(DISEASE, "临床表现", negated := replace(FEVER, assertion="negated"))]
    assert get_entities(doc) == (DISEASE, negated)


def test_optional_fields_round_trip_through_a_docbin_and_are_omitted_at_their_defaults(doc):
    fields = {"cue": "可见", "historical": True, "section": "既往史"}
    doc._.entities = [DISEASE, replace(FEVER, concept=Concept("R50", "发热", 0.9), **fields)]
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (loaded,) = DocBin().from_bytes(data).get_docs(doc.vocab)
    assert get_triplets(loaded) == get_triplets(doc)
    disease, fever = to_dict(loaded)["entities"]
    assert set(disease) == {"text", "label", "start_char", "end_char", "assertion"}
    assert fever.items() >= fields.items()
    assert fever["concept"] == {"code": "R50", "name": "发热", "score": 0.9}


@pytest.mark.parametrize("score", [7, -0.1, float("nan"), float("inf")])
def test_score_outside_the_unit_interval_raises(score):
    with pytest.raises(ValueError, match="score must be in"):
        Triplet(DISEASE, "临床表现", FEVER, score=score)


def reload_doc(doc):
    return Doc(doc.vocab).from_bytes(doc.to_bytes())


def test_repeated_access_returns_the_same_objects(doc):
    assert doc._.triplets is doc._.triplets
    assert doc._.entities is doc._.entities


def test_in_place_edit_of_the_data_is_read(doc):
    assert doc._.triplets[0].predicate == "临床表现"
    doc._.cmrel_data["triplets"][0]["predicate"] = "并发症"
    assert doc._.triplets[0].predicate == "并发症"


def test_assigned_data_replaces_the_annotations(doc):
    assert doc.spans["cmrel"][0]._.assertion == "present"
    doc._.cmrel_data = None
    assert doc._.triplets == doc._.entities == ()
    assert doc.spans["cmrel"][0]._.assertion is None


@pytest.mark.parametrize("labelled", [True, False])
def test_record_is_the_same_before_and_after_serialization(doc, labelled):
    annotate(doc, replace(get_record(doc), labelled=labelled, id="7", source_location="a.txt"))
    assert astuple(get_record(doc)) == astuple(get_record(reload_doc(doc)))


def test_doc_is_freed_after_its_annotations_are_read():
    doc = spacy.blank("zh")("肺炎")
    doc._.entities = [DISEASE]
    assert doc.spans["cmrel"][0]._.assertion == "present"
    reference = weakref.ref(doc)
    del doc
    assert reference() is None


@pytest.mark.parametrize("name", ["ward", "version", "text", "triplets", "escaped_fields"])
def test_passthrough_field_of_any_name_survives_serialization(doc, name):
    record = replace(get_record(doc), passthrough_fields={name: "9", "bed": 3})
    store_record(doc, record)
    assert (doc._.cmrel_data["version"], doc._.cmrel_data["bed"]) == (1, 3)
    assert get_record(reload_doc(doc)) == record


@pytest.mark.parametrize("version", [2, "B", None])
def test_unknown_data_version_raises(doc, version):
    doc._.cmrel_data["version"] = version
    with pytest.raises(InputError, match=f"got {version!r}"):
        get_triplets(doc)


def test_spans_have_the_assertion_and_the_concept_code(doc):
    concept = Concept("R50", "发热", 0.9)
    doc._.entities = [DISEASE, replace(FEVER, assertion="negated", concept=concept)]
    for copy in (doc, reload_doc(doc)):
        spans = [(span.text, span._.assertion, span.kb_id_) for span in copy.spans["cmrel"]]
        assert spans == [("肺炎", "present", ""), ("发热", "negated", "R50")]
        assert copy[2:4]._.assertion is None


def test_span_widened_to_a_token_keeps_its_assertion(doc):
    doc = Doc(doc.vocab, words=["肺炎", "可", "见发热。"], spaces=[False] * 3)
    doc._.entities = [replace(FEVER, assertion="uncertain")]
    assert [(s.text, s._.assertion) for s in doc.spans["cmrel"]] == [("见发热。", "uncertain")]
