"""`cmrel_linker` and `cmrel link`."""

import pytest
import spacy

from spacy_cmrel import Concept, Entity, Triplet
from spacy_cmrel.errors import InputError
from tests.pipeline.linker.examples import ENTRIES, SITES, WORDINGS, build_synonyms

DIAGNOSES = [
    ("J44.900", "慢性阻塞性肺疾病"),
    ("E11.900", "Ⅱ型糖尿病"),
    ("E11.900", "成人型糖尿病"),
    ("B66.801", "横川吸虫病"),
    ("M30.300", "黏膜皮肤淋巴结综合征[川崎病]"),
    ("P28.892", "喉喘鸣"),
    ("Q31.400", "喉喘鸣"),
]


def build_pipeline(vocabulary=DIAGNOSES, synonyms=None, **config):
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel_linker", config=config).initialize(vocabulary=vocabulary, synonyms=synonyms)
    return nlp


def make_doc(nlp, text, *mentions):
    """Return a Doc whose entities are the last occurrences of mentions, or else the whole text."""
    doc = nlp.make_doc(text)
    starts = {mention: text.rindex(mention) for mention in mentions or [text]}
    doc._.entities = [Entity(m, "疾病", start, start + len(m)) for m, start in starts.items()]
    return doc


def get_concepts(doc):
    return [entity.concept for entity in doc._.entities]


def link_text(nlp, text):
    return get_concepts(nlp(make_doc(nlp, text)))[0]


def write_vocabulary(path, entries):
    path.write_text("".join(f"{code},{name}\n" for code, name in entries), "utf-8")
    return path


@pytest.fixture(scope="module")
def exact_nlp():
    return build_pipeline()


@pytest.fixture(scope="module")
def learned_nlp():
    return build_pipeline(ENTRIES, build_synonyms())


@pytest.mark.parametrize("text", ["Ⅱ型糖尿病", "ii 型糖尿病", "ＩＩ型糖\n尿病", "成人型糖尿病"])
def test_exact_match_after_normalization_is_linked(exact_nlp, text):
    assert link_text(exact_nlp, text) == Concept("E11.900", "Ⅱ型糖尿病", 1.0)


@pytest.mark.parametrize("text", ["Ⅰ型糖尿病", "川崎病", "喉喘鸣", "?", " "])
def test_inexact_or_ambiguous_match_is_not_linked_without_synonyms(exact_nlp, text):
    assert link_text(exact_nlp, text) is None


def test_candidates_have_no_threshold(exact_nlp):
    linker = exact_nlp.get_pipe("cmrel_linker")
    assert [c.code for c in linker.get_candidates("川崎病", 2)] == ["M30.300", "B66.801"]
    assert {c.code for c in linker.get_candidates("喉喘鸣", 2)} == {"P28.892", "Q31.400"}
    assert linker.get_candidates("xyz", 2) == linker.get_candidates("", 2) == []


def test_few_synonyms_link_only_themselves(caplog):
    nlp = build_pipeline(synonyms=[("慢阻肺", ["J44.900"])], min_score=0)
    assert link_text(nlp, "慢阻肺").code == "J44.900"
    assert link_text(nlp, "慢阻肺病") is None
    assert "Only exact matches" in caplog.text


@pytest.mark.slow
def test_synonyms_that_resemble_nothing_link_only_themselves(caplog):
    nlp = build_pipeline(synonyms=[(chr(0x5000 + i), ["J44.900"]) for i in range(120)])
    assert link_text(nlp, chr(0x5000)).code == "J44.900"
    assert "Only exact matches" in caplog.text


def test_abbreviation_resolves_only_within_its_document(exact_nlp):
    defining = make_doc(exact_nlp, "慢性阻塞性肺疾病（COPD）。COPD", "慢性阻塞性肺疾病", "COPD")
    first, second = exact_nlp.pipe([defining, make_doc(exact_nlp, "COPD")])
    assert [concept.code for concept in get_concepts(first)] == ["J44.900"] * 2
    assert get_concepts(second) == [None]


def test_ents_are_linked_within_labels():
    nlp = build_pipeline(labels=["疾病"])
    doc = nlp.make_doc("横川吸虫病，横川吸虫病")
    doc.ents = [doc.char_span(0, 5, "疾病"), doc.char_span(6, 11, "其他")]
    assert get_concepts(nlp(doc)) == [Concept("B66.801", "横川吸虫病", 1.0), None]


def test_triplets_are_linked_and_an_existing_concept_stays(exact_nlp):
    doc, existing = exact_nlp.make_doc("横川吸虫病，Ⅱ型糖尿病"), Concept("X", "自定", 0.5)
    object_ = Entity("Ⅱ型糖尿病", "疾病", 6, 11, concept=existing)
    doc._.triplets = [Triplet(Entity("横川吸虫病", "疾病", 0, 5), "并发症", object_)]
    (triplet,) = exact_nlp(doc)._.triplets
    assert (triplet.subject.concept.code, triplet.object.concept) == ("B66.801", existing)


def test_linker_without_a_vocabulary_names_the_cause():
    with pytest.raises(InputError, match="no vocabulary"):
        spacy.blank("zh").add_pipe("cmrel_linker").get_candidates("肺炎", 1)


def test_second_link_keeps_a_linker_for_other_labels(cmrel, tmp_path):
    spacy.blank("zh").to_disk(tmp_path / "0")
    steps = [("疾病", DIAGNOSES), ("手术", ENTRIES), ("疾病", [("X1", "横川吸虫病")])]
    for index, (label, entries) in enumerate(steps):
        vocabulary = write_vocabulary(tmp_path / "codes.csv", entries)
        paths = tmp_path / str(index), tmp_path / str(index + 1)
        cmrel("link", *paths, "--vocabulary", vocabulary, "--label", label)
    nlp = spacy.load(tmp_path / "3")
    assert len(nlp.pipe_names) == 2
    assert link_text(nlp, "横川吸虫病").code == "X1"


@pytest.mark.parametrize("output", ["model", "other"])
def test_link_replaces_neither_its_model_nor_other_files(cmrel, exact_nlp, tmp_path, output):
    exact_nlp.to_disk(tmp_path / "model")
    (tmp_path / "other").mkdir()
    (tmp_path / output / "notes.txt").write_text("")
    options = "--vocabulary", write_vocabulary(tmp_path / "codes.csv", DIAGNOSES)
    cmrel("link", tmp_path / "model", tmp_path / output, *options, fails=True)
    assert (tmp_path / output / "notes.txt").exists()


@pytest.mark.slow
def test_linked_extractor_writes_concepts_and_refuses_an_unknown_label(cmrel, released, tmp_path):
    vocabulary = write_vocabulary(tmp_path / "codes.csv", [("J18.900", "肺炎")])
    command = "link", released("int8"), tmp_path / "linked", "--vocabulary", vocabulary
    assert "got 病" in cmrel(*command, "--label", "病", fails=True).err
    cmrel(*command, "--label", "疾病")
    (tmp_path / "note.txt").write_text("肺炎可见发热和咳嗽。", "utf-8")
    assert "J18.900" in cmrel("extract", tmp_path / "linked", tmp_path / "note.txt").out


@pytest.mark.slow
def test_learned_linker_links_unseen_mentions_correctly(learned_nlp):
    expected = {
        f"双侧{s}{w[0]}术": s + procedure for s in SITES for procedure, w in WORDINGS.items()
    }
    docs = learned_nlp.pipe(make_doc(learned_nlp, text) for text in expected)
    linked = {doc.text: concept.name for doc in docs if (concept := get_concepts(doc)[0])}
    assert len(linked) > len(expected) / 2
    assert linked.items() <= expected.items()


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    ["视网膜肿物摘除术", "胆囊活检术+卵巢破口缝合术", "甲状腺", "阿司匹林", "xyz", "腺" * 200],
)
def test_absent_compound_or_unrelated_mention_gets_no_concept(learned_nlp, text):
    assert link_text(learned_nlp, text) is None


@pytest.mark.slow
def test_candidates_are_sorted_and_start_with_the_link(learned_nlp):
    candidates = learned_nlp.get_pipe("cmrel_linker").get_candidates("急诊左胆囊活检术", 5)
    scores = [concept.score for concept in candidates]
    assert len(scores) == 5 and scores == sorted(scores, reverse=True)
    assert candidates[0] == link_text(learned_nlp, "急诊左胆囊活检术")


@pytest.mark.slow
def test_linker_survives_saving_and_processes(learned_nlp, tmp_path):
    def link_docs(nlp, **options):
        docs = [make_doc(nlp, f"急诊左{site}活检术") for site in SITES]
        return [get_concepts(doc) for doc in nlp.pipe(docs, batch_size=4, **options)]

    expected = link_docs(learned_nlp)
    assert any(concept for (concept,) in expected)
    assert link_docs(build_pipeline().from_bytes(learned_nlp.to_bytes())) == expected
    learned_nlp.to_disk(tmp_path / "model")
    assert link_docs(spacy.load(tmp_path / "model"), n_process=2) == expected
