"""Reading and writing the export formats of brat, doccano and Label Studio."""

import pytest

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.annotations.schema import Schema
from spacy_cmrel.errors import Diagnostics, InputError
from spacy_cmrel.formats import brat
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.output import write_corpus
from tests.examples import write_jsonl
from tests.formats.reading import read_inputs

PNEUMONIA = EntityAnnotation("肺炎", "疾病", (0, 2), historical=True)
FEVER = EntityAnnotation("发热", "症状", (3, 5), "negated")
RECORD = Record("肺炎无发热", (TripletAnnotation(PNEUMONIA, "临床表现", FEVER),), id="a")


def test_empty_ann_file_is_unlabelled_unless_listed(tmp_path):
    records = [Record("出院", id="reviewed"), Record("入院", labelled=False, id="unopened")]
    write_corpus(records, tmp_path / "brat", "brat")
    diagnostics = Diagnostics()
    assert list(read_corpus(tmp_path / "brat", diagnostics=diagnostics)) == records
    assert diagnostics.counts == {brat.EMPTY_FILES: 1}


def test_visual_conf_is_found_in_a_parent_and_its_abbreviations_are_ignored(tmp_path):
    write_corpus([RECORD], tmp_path / "brat", "brat")
    names = (tmp_path / "brat/visual.conf").read_text("utf-8")
    (tmp_path / "brat/visual.conf").unlink()
    with pytest.raises(InputError, match="no visual.conf .* names cmrel_1"):
        list(read_corpus(tmp_path / "brat"))
    (tmp_path / "visual.conf").write_text(names.replace("临床表现", "临床表现 | 表现"), "utf-8")
    assert [record.triplets for record in read_corpus(tmp_path / "brat")] == [RECORD.triplets]


def test_brat_configuration_declares_the_whole_schema(tmp_path):
    schema = Schema([("Disease", "Cause", "Virus")])
    brat.write([RECORD], tmp_path / "brat", Diagnostics(), schema)
    names = (tmp_path / "brat/annotation.conf").read_text().split()
    assert {"Disease", "Cause", "Virus", "cmrel_3"} <= set(names)


@pytest.mark.parametrize(
    ("attribute", "assertion", "is_reported"),
    [
        ("A1\tNegation T1", "negated", False),
        ("M1\tSpeculation T1", "uncertain", False),
        ("A1\tNegation T1 False", "present", False),
        ("A1\tSeverity T1 High", "present", True),
    ],
)
def test_brat_attribute_sets_the_assertion_or_is_reported(
    tmp_path, attribute, assertion, is_reported
):
    (tmp_path / "a.txt").write_text("无发热", "utf-8")
    (tmp_path / "a.ann").write_text(f"{attribute}\nT1\tSymptom 1 3\t发热\n", "utf-8")
    diagnostics = Diagnostics()
    (record,) = read_corpus(tmp_path, diagnostics=diagnostics)
    assert (record.entities[0].assertion, bool(diagnostics.counts)) == (assertion, is_reported)


@pytest.mark.parametrize(
    ("text", "offsets", "expected"),
    [
        ("肺炎\r\n\r\n常有：咳嗽。", (9, 11), ["咳嗽"]),
        ("肺炎\r\n\r\n常有发热", (4, 6), ["常有"]),
        ("肺炎\r\n\r\n常有发热咳嗽", (8, 10), None),
    ],
    ids=["crlf-is-two", "crlf-is-one", "ambiguous"],
)
def test_doccano_offsets_after_crlf_are_resolved_only_if_unambiguous(
    tmp_path, text, offsets, expected
):
    entity = {"id": 1, "label": "症状", "start_offset": offsets[0], "end_offset": offsets[1]}
    row = {"text": text, "entities": [entity], "relations": []}
    (record,) = read_corpus(write_jsonl(tmp_path / "a.jsonl", [row]))
    assert ([e.text for e in record.entities] if record.labelled else None) == expected


def test_doccano_output_has_no_crlf_and_keeps_offsets(tmp_path):
    fever = EntityAnnotation("发热", "症状", (6, 8))
    write_corpus(
        [Record("肺炎\r\n常有发热咳嗽", entities=(fever,))], tmp_path / "a.jsonl", "doccano"
    )
    (record,) = read_corpus(tmp_path / "a.jsonl")
    assert (record.text, record.entities) == ("肺炎 \n常有发热咳嗽", (fever,))


def test_label_studio_text_is_the_field_that_has_the_regions(tmp_path):
    value = {"start": 0, "end": 2, "text": "肺炎", "labels": ["疾病"]}
    region = {"id": "a", "type": "labels", "to_name": "text", "value": value}
    data = {"科室": "呼吸与危重症医学科", "content": "肺炎"}
    path = write_jsonl(
        tmp_path / "a.json", [[{"data": data, "annotations": [{"result": [region]}]}]]
    )
    (record,) = read_corpus(path)
    assert (record.text, record.passthrough_fields) == ("肺炎", {"科室": data["科室"]})
    (record,), _ = read_inputs(path, text_field="content", id_field="科室")
    assert record == Record("肺炎", id=data["科室"])
