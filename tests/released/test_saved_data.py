"""What commit 06b297a saved must open, whole, and give the output that it gave there.

The archives are pipelines of format version 2, with a random one-layer encoder overfitted to
`tests.examples.CORPUS`, and an SVM of the acupuncture sample. `docs.spacy` has Doc data of
version 1. Never regenerate them: a later format gets fixtures of its own.
"""

import json
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

FIXTURE_DIRECTORY = Path(__file__).parent
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text("utf-8"))


def get_entity_fields(entity):
    return [entity.text, entity.label, entity.start_char, entity.end_char, entity.assertion]


def assert_matches(doc, expected, tolerance):
    assert doc.text == expected["text"]
    assert [get_entity_fields(entity) for entity in doc._.entities] == expected["entities"]
    assert [
        [
            get_entity_fields(triplet.subject),
            triplet.predicate,
            get_entity_fields(triplet.object),
            pytest.approx(triplet.score, abs=tolerance),
        ]
        for triplet in doc._.triplets
    ] == expected["triplets"]


@pytest.mark.parametrize("name", ["quick", "paper", "casrel", "tplinker", "int8", "svm"])
def test_released_pipeline_gives_its_released_output(name, tmp_path):
    shutil.unpack_archive(FIXTURE_DIRECTORY / f"{name}.zip", tmp_path / "released")
    nlp = spacy.load(tmp_path / "released")
    nlp.to_disk(tmp_path / "saved_again")
    assert any(expected["triplets"] for expected in EXPECTED[name])
    tolerance = 0.02 if name == "int8" else 0.001  # int8 rounding differs between processors
    for pipeline in (nlp, spacy.load(tmp_path / "saved_again")):
        for expected in EXPECTED[name]:
            assert_matches(pipeline(expected["text"]), expected, tolerance)


def test_released_docbin_keeps_its_annotations():
    import spacy_cmrel  # noqa: F401 (registers the extensions)

    docs = DocBin().from_disk(FIXTURE_DIRECTORY / "docs.spacy").get_docs(spacy.blank("zh").vocab)
    for doc, expected in zip(docs, EXPECTED["docs"], strict=True):
        assert_matches(doc, expected, tolerance=0)
