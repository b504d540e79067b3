"""Which names become one node."""

import pytest

from spacy_cmrel import Concept
from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.graph.abbreviations import Abbreviations
from spacy_cmrel.graph.store import GraphStore

SYMPTOM = EntityAnnotation("发热", "症状")


def make_disease(text, code=None, label="疾病"):
    return EntityAnnotation(text, label, concept=code and Concept(code, f"标准{code}", 0.95))


def make_record(*diseases, text="", record_id=""):
    """Return a record in which each disease, given as an entity or a text, has SYMPTOM."""
    subjects = [make_disease(d) if isinstance(d, str) else d for d in diseases]
    triplets = tuple(TripletAnnotation(subject, "临床表现", SYMPTOM) for subject in subjects)
    return Record(text, triplets, id=record_id)


def make_synonym(subject, object_, score=0.9):
    subject, object_ = (make_disease(d) if isinstance(d, str) else d for d in (subject, object_))
    return Record("", (TripletAnnotation(subject, "同义词", object_, score),))


def make_definition(long_form, short_form):
    return make_record(long_form, short_form, text=f"{long_form}（{short_form}）可见发热")


def build_nodes(*records, aliases=None):
    """Return the nodes by name, without SYMPTOM's."""
    with GraphStore(aliases) as graph:
        graph.add(records)
        return {node.name: node for node in graph.nodes() if node.name != SYMPTOM.text}


def build_aliases(*records, aliases=None):
    return {name: set(n.aliases) for name, n in build_nodes(*records, aliases=aliases).items()}


def test_names_of_one_concept_share_a_node_and_its_edges():
    first = make_record(make_disease("慢阻肺", "J44"), record_id="a")
    second = make_record(make_disease("COPD", "J44"), "慢阻肺", record_id="b")
    with GraphStore() as graph:
        graph.add([first])
        assert [edge.mentions for edge in graph.edges()] == [1]
        graph.add([second])
        (disease, symptom), (edge,) = graph.nodes(), graph.edges()
        assert disease[1:] == ("疾病", "标准J44", ("慢阻肺", "COPD"), "J44")
        assert (edge.subject, edge.object, edge.mentions) == (disease.id, symptom.id, 3)
        assert list(graph.sources(edge)) == ["a", "b"]


def test_unlinked_standard_name_joins_its_concept():
    assert build_aliases(make_record("标准J44", make_disease("COPD", "J44"))) == {
        "标准J44": {"COPD"}
    }


def test_name_with_several_types_takes_the_most_frequent():
    labels = ["症状", "疾病", "疾病", "", "", ""]
    nodes = build_nodes(*(make_record(make_disease("贫血", label=label)) for label in labels))
    assert [node.label for node in nodes.values()] == ["疾病"]


def test_abbreviation_with_one_definition_merges_in_other_documents():
    records = make_record("GERD"), make_definition("胃食管反流病", "GERD")
    assert build_aliases(*records) == {"胃食管反流病": {"GERD"}}


def test_abbreviation_with_two_definitions_merges_only_within_each_document():
    definitions = make_definition("多发性硬化", "MS"), make_definition("二尖瓣狭窄", "MS")
    expected = {"多发性硬化": {"MS"}, "二尖瓣狭窄": {"MS"}, "MS": set()}
    assert build_aliases(*definitions, make_record("MS")) == expected


def test_confident_synonyms_merge_and_leave_no_edge():
    records = [make_record("GERD", "GERD"), make_synonym("GERD", "胃食管反流病")]
    assert build_aliases(*records) == {"胃食管反流病": {"GERD"}}
    with GraphStore() as graph:
        graph.add(records)
        assert [edge.predicate for edge in graph.edges()] == ["临床表现"]


def test_subject_takes_several_synonyms():
    records = make_synonym("川崎病", "KD"), make_synonym("川崎病", "MCLS")
    assert build_aliases(*records) == {"川崎病": {"KD", "MCLS"}}


@pytest.mark.parametrize(
    "record",
    [
        make_synonym("胃炎", "胃癌", score=0.5),
        make_synonym("胃炎", make_disease("胃癌")._replace(assertion="negated")),
        make_synonym("胃炎", make_disease("胃镜", label="检查")),
        make_synonym(make_disease("胃炎", "K29"), make_disease("胃癌", "C16")),
    ],
    ids=["low score", "negated", "two types", "two codes"],
)
def test_low_confidence_synonym_does_not_merge(record):
    assert len(build_nodes(record)) == 2


@pytest.mark.parametrize("score", [0.8, 1.0])
@pytest.mark.parametrize("first", ["胃食管反流病", "GERD"])
@pytest.mark.parametrize("second", ["消化性溃疡", "PU"])
@pytest.mark.parametrize("relate", [make_synonym, make_definition])
def test_one_wrong_synonym_does_not_chain_two_diseases(relate, first, second, score):
    correct = relate("胃食管反流病", "GERD"), relate("消化性溃疡", "PU")
    groups = build_aliases(*correct, make_synonym(first, second, score))
    assert all(len(aliases) <= 1 for aliases in groups.values())


def test_synonym_of_two_diseases_merges_with_neither():
    assert len(build_nodes(make_synonym("多发性硬化", "MS"), make_synonym("二尖瓣狭窄", "MS"))) == 3


def test_aliases_override_concepts_and_definitions():
    records = (
        make_record(make_disease("多发性硬化", "G35"), make_disease("MS", "G35")),
        make_definition("代谢综合征", "MS"),
    )
    nodes = build_nodes(*records, aliases={"ms": "二尖瓣狭窄"})
    assert {name: (node.aliases, node.code) for name, node in nodes.items()} == {
        "标准G35": (("多发性硬化",), "G35"),
        "二尖瓣狭窄": (("MS",), ""),
        "代谢综合征": ((), ""),
    }


def test_alias_renames_a_concept_and_keeps_its_code():
    record = make_record(make_disease("COPD", "J44"))
    assert build_nodes(record, aliases={"标准J44": "慢阻肺"})["慢阻肺"].code == "J44"


def test_names_that_are_their_own_aliases_are_not_merged():
    aliases = {"胃炎": "胃炎", "胃癌": "胃癌"}
    assert len(build_nodes(make_synonym("胃炎", "胃癌"), aliases=aliases)) == 2


@pytest.mark.parametrize(
    ("text", "short_form", "is_defined"),
    [
        ("慢性阻塞性肺病（COPD）", "copd", True),
        ("慢性阻塞性肺病 (chronic obstructive pulmonary disease, COPD)", "COPD", True),
        ("慢性阻塞性肺病（以下简称“老慢支”）", "老慢支", True),
        ("慢性阻塞性肺病（慢阻肺）", "慢阻肺", True),
        ("COPD（慢性阻塞性肺病）", "COPD", True),
        ("慢性阻塞性肺病（肺病）", "肺病", False),
        ("慢性阻塞性肺病（III）", "III", False),
        ("慢性阻塞性肺病（T2N0M0）", "T2N0M0", False),
        ("慢性阻塞性肺病（哮喘，ACO）", "ACO", False),
        ("慢性阻塞性肺病（COPD），慢性阻塞性肺病伴感染（COPD）", "COPD", False),
    ],
)
def test_definitions_are_distinguished_from_other_parentheses(text, short_form, is_defined):
    names = ["慢性阻塞性肺病", "慢性阻塞性肺病伴感染", short_form]
    abbreviations = Abbreviations(Record(text, entities=tuple(map(make_disease, names))))
    long_form = abbreviations.get_long_form(make_disease(short_form))
    assert (long_form and long_form.text) == ("慢性阻塞性肺病" if is_defined else None)
    assert abbreviations.get_long_form(make_disease(short_form, label="检查")) is None


def test_entity_that_includes_its_abbreviation_merges_with_both_parts():
    record = make_record("川崎病（KD）", "KD", "川崎病", text="川崎病（KD）")
    assert build_aliases(record) == {"川崎病": {"川崎病（KD）", "KD"}}
