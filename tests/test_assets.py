"""What the docs say of the bundled samples."""

import csv
from collections import Counter

from spacy_cmrel.annotations.schema import ACUPUNCTURE
from spacy_cmrel.errors import Diagnostics
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.pipeline.svm.terms import read_terms
from spacy_cmrel.text.normalization import normalize_text
from tests.examples import ROOT

CLINICAL_LABELS = {"疾病", "症状", "部位", "药物", "手术", "检查", "检验"}
ASSERTIONS = {"present", "negated", "uncertain", "hypothetical", "family", "allergy"}


def read_sample(name, schema=None):
    """Return the train and dev records of a sample, which must need no repair."""
    diagnostics = Diagnostics()
    splits = [
        list(read_corpus(ROOT / f"assets/{name}/{split}.jsonl", None, schema, diagnostics))
        for split in ("train", "dev")
    ]
    assert list(diagnostics.format_lines()) == []
    return splits


def get_diseases(records):
    return {e.text for record in records for e in record.iter_entities() if e.label == "疾病"}


def test_medical_sample_has_no_disease_in_both_train_and_dev():
    train, dev = read_sample("sample")
    records = train + dev
    assert len({record.text for record in records}) == len(records) == 900
    assert len({triplet.predicate for record in records for triplet in record.triplets}) == 21
    assert sum(not record.triplets for record in records) == 227
    assert len(get_diseases(train)) >= 60
    for split, other_split in ((train, dev), (dev, train)):
        diseases = get_diseases(split)
        assert [name for name in diseases for record in other_split if name in record.text] == []


def test_acupuncture_terms_are_distinct_and_cover_every_label():
    train, dev = read_sample("acupuncture", ACUPUNCTURE)
    assert sum(len(normalize_text(record.text).sentence_ends) for record in train + dev) >= 300
    directory = ROOT / "assets/acupuncture/terms"
    assert len(read_terms(directory / "Acupoint.standard.txt")) == 361
    terms = read_terms(directory)
    assert len({term["pattern"] for term in terms}) == len(terms)
    assert {term["label"] for term in terms} == {*ACUPUNCTURE.labels, "IGNORE"}


def test_clinical_sample_has_every_label_and_assertion_in_both_splits():
    train, dev = read_sample("clinical")
    assert len(train) >= 150
    assert len({record.text for record in train + dev}) == len(train) + len(dev)
    for split in (train, dev):
        entities = [entity for record in split for entity in record.entities]
        label_counts = Counter(entity.label for entity in entities)
        assert set(label_counts) == CLINICAL_LABELS
        assert min(label_counts.values()) >= 10
        assert {entity.assertion for entity in entities} == ASSERTIONS
        assert {triplet.predicate for record in split for triplet in record.triplets} == {"部位"}


def test_clinical_notes_have_distinct_patients_and_share_no_long_sentence_with_the_sample():
    with (ROOT / "assets/clinical/notes.csv").open(encoding="utf-8", newline="") as stream:
        notes = list(csv.DictReader(stream, strict=True))
    assert all(list(note) == ["patient_id", "department", "text"] for note in notes)
    assert len({note["patient_id"] for note in notes}) == len(notes) == 10
    sample_text = "\n".join(record.text for split in read_sample("clinical") for record in split)
    sentences = [sentence for note in notes for sentence in note["text"].split("。")]
    assert [s for s in sentences if len(s) > 10 and s in sample_text] == []
