"""Passthrough fields, text fields and scores."""

import json

import pytest

from spacy_cmrel.errors import InputError
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.formats.spo import read_schema
from tests.examples import write_jsonl

TRIPLET = {"subject": "肺炎", "predicate": "表现", "object": "发热"}


@pytest.mark.parametrize("format", ["jsonl", "cblue", "csv", "doccano", "label-studio", "spacy"])
def test_other_fields_survive_conversion(cmrel, tmp_path, format):
    fields = {"科室": "呼吸", "version": "7"}
    row = {"text": "肺炎有发热", "triplets": [TRIPLET], **fields}
    cmrel("convert", write_jsonl(tmp_path / "in.jsonl", [row]), tmp_path / "out", "--to", format)
    assert [record.passthrough_fields for record in read_corpus(tmp_path / "out")] == [fields]


def test_nan_in_a_passthrough_field_is_written_as_null(cmrel, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id": NaN, "text": "a", "age": [NaN]}')
    output = cmrel("convert", tmp_path / "in.jsonl", "-").out
    assert json.loads(output) == {"text": "a", "entities": [], "age": [None]}


def test_integer_id_stored_as_a_float_has_no_decimals(tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", [{"id": 10.0, "text": "a"}, {"id": 1.5, "text": "b"}])
    assert [record.id for record in read_corpus(path)] == ["10", "1.5"]


def test_text_field_names_the_text_of_a_json_corpus(tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", [{"正文": "肺炎有发热", "spo_list": [TRIPLET]}])
    (record,) = read_corpus(path, text_field="正文")
    assert (record.text, len(record.triplets), record.passthrough_fields) == ("肺炎有发热", 1, {})
    with pytest.raises(InputError, match="line 1: 'body' is missing"):
        list(read_corpus(path, text_field="body"))


@pytest.mark.parametrize("score", [float("nan"), float("inf"), 7, -0.1])
def test_score_outside_the_unit_interval_is_refused(tmp_path, score):
    row = {"text": "肺炎有发热", "triplets": [{**TRIPLET, "score": score}]}
    (tmp_path / "a.jsonl").write_text(json.dumps(row))
    table = f"text,subject,predicate,object,score\n肺炎有发热,肺炎,表现,发热,{score}"
    (tmp_path / "a.csv").write_text(table, "utf-8")
    for name in ("a.jsonl", "a.csv"):
        with pytest.raises(InputError, match=rf"line \d: 'score' must be .*1\]; got {score}"):
            list(read_corpus(tmp_path / name))


def test_schema_file_may_start_with_a_comment(tmp_path):
    row = '{"subject_type": "疾病", "predicate": "病因", "object_type": "其他"}'
    (tmp_path / "schema.json").write_text(f"# 说明\n[\n{row}\n,{row}]", "utf-8")
    assert read_schema(tmp_path / "schema.json").signatures == [("疾病", "病因", "其他")]
