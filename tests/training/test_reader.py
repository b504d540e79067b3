"""The corpus reader, the batcher and the run's fingerprint."""

from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.training import Example

from spacy_cmrel import Entity, Triplet
from spacy_cmrel.annotations.schema import Schema
from spacy_cmrel.pipeline.extractor.targets import get_training_windows
from spacy_cmrel.training import reader
from spacy_cmrel.training.config import build_corpus_overrides, load_config
from spacy_cmrel.training.reader import make_corpus_reader
from spacy_cmrel.training.run_directory import compute_fingerprint
from spacy_cmrel.training.schedule import make_length_batcher
from tests.examples import ROOT, build_cmeie_rows, write_jsonl

NLP = spacy.blank("zh")
SCHEMA = Schema([("疾病", "药物治疗", "药物")])


def get_windows(reference):
    return get_training_windows(reference, SCHEMA, size=320, max_width=48)


def test_triplet_across_two_sentences_under_a_heading_is_trained_on(tmp_path):
    text = "# 肺炎\n本病很常见。痛风也常见。宜用别嘌醇。\n"
    path = write_jsonl(
        tmp_path / "train.jsonl", build_cmeie_rows({text: [("痛风", "药物治疗", "别嘌醇")]})
    )
    windows = [
        w for eg in make_corpus_reader(path, window=320)(NLP) for w in get_windows(eg.reference)
    ]
    pairs = [
        (text[slice(*triplet.subject[0])], text[slice(*triplet.object[0])])
        for text, targets in windows
        for triplet in targets.triplets
    ]
    assert ("痛风", "别嘌醇") in pairs


def test_windows_are_computed_once_until_the_annotations_change():
    doc = NLP("痛风宜用别嘌醇。")
    doc._.triplets = []
    assert get_windows(doc) is get_windows(doc) and not get_windows(doc)[0].targets.triplets
    doc._.triplets = [
        Triplet(Entity("痛风", "疾病", 0, 2), "药物治疗", Entity("别嘌醇", "药物", 4, 7))
    ]
    assert len(get_windows(doc)[0].targets.triplets) == 1


def test_negative_examples_reach_their_ratio_beyond_the_bundled_number(tmp_path):
    rows = build_cmeie_rows({"痛风宜用别嘌醇。": [("痛风", "药物治疗", "别嘌醇")]}) * 150
    examples = make_corpus_reader(write_jsonl(tmp_path / "train.jsonl", rows), no_fact_share=0.75)(
        NLP
    )
    assert sum(not example.reference._.triplets for example in examples) == 450


def test_benchmark_sentences_are_not_among_the_negative_examples():
    paths = (
        directory / "negative_examples.txt"
        for directory in (ROOT / "benchmarks", Path(reader.__file__).parent)
    )
    benchmark, training = (set(path.read_text("utf-8").split()) for path in paths)
    assert len(benchmark) > 150 and benchmark.isdisjoint(training)


@given(st.lists(st.integers(1, 90), max_size=20), st.integers(1, 6), st.integers(8, 200))
def test_batches_have_each_example_once_within_both_limits(lengths, size, max_tokens):
    examples = [Example(doc := NLP.make_doc("肺" * length), doc) for length in lengths]
    batches = make_length_batcher(size, max_tokens)(examples)
    assert sorted(id(example) for batch in batches for example in batch) == sorted(
        map(id, examples)
    )
    for batch in batches:
        assert len(batch) <= size
        assert len(batch) == 1 or len(batch) * (max(map(len, batch)) + 2) <= max_tokens


@pytest.mark.parametrize("change", ["rename_terms", "edit_schema"])
def test_fingerprint_covers_the_term_labels_and_the_schema_file(corpus, tmp_path, change):
    (terms := tmp_path / "terms").mkdir()
    (terms / "Drug.txt").write_text("别嘌醇\n", "utf-8")
    row = {"subject_type": "疾病", "predicate": "药物治疗", "object_type": "药物"}
    schema = write_jsonl(tmp_path / "schema.json", [row])
    overrides = build_corpus_overrides([corpus], [corpus], None) | {"vars.schema": str(schema)}
    config = load_config("svm", overrides, terms)
    fingerprint = compute_fingerprint(config)
    assert compute_fingerprint(config) == fingerprint
    if change == "rename_terms":
        (terms / "Drug.txt").rename(terms / "Method.txt")
    else:
        write_jsonl(schema, [row | {"predicate": "预防"}])
    assert compute_fingerprint(config) != fingerprint
