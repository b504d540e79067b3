"""The formats of labelling tools, and tables."""

import csv
import json
from datetime import datetime

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.errors import Diagnostics, InputError
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.output import write_corpus
from tests.examples import parse_jsonl, write_jsonl

TEXT = "😀😀肺炎有发热，无发热"
PNEUMONIA, FEVER = EntityAnnotation("肺炎", "病", (2, 4)), EntityAnnotation("发热", "症", (5, 7))
TABLE = [
    ["007", '肺炎,有"发热";和咳嗽', "肺炎", "表现", "发热"],
    ["007", '肺炎,有"发热";和咳嗽', "肺炎", "表现", "咳嗽"],
    ["008", "今日\n出院", "", "", ""],
]
EXPECTED_DOCUMENTS = [
    ("007", TABLE[0][1], [("肺炎", "表现", "发热"), ("肺炎", "表现", "咳嗽")]),
    ("008", "今日\n出院", []),
]
ENGLISH_HEADER = ["id", "text", "subject", "predicate", "object"]


def read_with_diagnostics(path):
    diagnostics = Diagnostics()
    return list(read_corpus(path, diagnostics=diagnostics)), "\n".join(diagnostics.format_lines())


def summarize_corpus(path):
    return [(r.id, r.text, [t.text_key for t in r.triplets]) for r in read_corpus(path)]


def test_doccano_counts_utf16_units(tmp_path):
    entities = [
        {"id": 8, "label": "病", "start_offset": 4, "end_offset": 6},
        {"id": 9, "label": "症", "start_offset": 7.0, "end_offset": "9"},
    ]
    relations = [{"id": 1, "from_id": 8, "to_id": to, "type": "有"} for to in (9, 10)]
    row = {"id": 3, "text": TEXT, "entities": entities, "relations": relations, "Comments": []}
    (record,), diagnostics = read_with_diagnostics(write_jsonl(tmp_path / "d.jsonl", [row]))
    assert (record.id, record.triplets) == ("3", (TripletAnnotation(PNEUMONIA, "有", FEVER),))
    assert "missing entity, not used: 1" in diagnostics


def build_task(shift=0, text=TEXT, **relation):
    def build_region(name, entity):
        value = {
            "start": entity.span[0] + shift,
            "end": entity.span[1] + shift,
            "text": entity.text,
            "labels": [entity.label],
        }
        return {
            "id": name,
            "type": "labels",
            "from_name": "label",
            "to_name": "body",
            "value": value,
        }

    link = {
        "type": "relation",
        "from_id": "a",
        "to_id": "b",
        "direction": "right",
        "labels": ["有"],
        **relation,
    }
    annotations = [{"result": [link, build_region("a", PNEUMONIA), build_region("b", FEVER)]}]
    return {
        "id": 41,
        "data": {"body": text},
        "annotations": [*annotations, {"result": [], "was_cancelled": True}],
    }


@pytest.mark.parametrize(
    ("changes", "pairs", "message"),
    [
        ({}, [(PNEUMONIA, FEVER)], ""),
        ({"direction": "left"}, [(FEVER, PNEUMONIA)], ""),
        ({"direction": "bi"}, [(PNEUMONIA, FEVER), (FEVER, PNEUMONIA)], ""),
        ({"labels": []}, [], "task 41: 肺炎 → 发热"),
        ({"labels": None}, [], "task 41: 肺炎 → 发热"),
        ({"shift": 2}, [(PNEUMONIA, FEVER)], "repaired: 2"),
    ],
)
def test_label_studio_follows_directions_and_reports_repairs(tmp_path, changes, pairs, message):
    (record,), diagnostics = read_with_diagnostics(
        write_jsonl(tmp_path / "l.json", [[build_task(**changes)]])
    )
    assert record.triplets == tuple(TripletAnnotation(s, "有", o) for s, o in pairs)
    assert message in diagnostics if message else not diagnostics


def test_label_studio_writes_a_line_break_as_two_characters(tmp_path):
    saved = build_task(text="😀😀肺炎有发\n热")
    saved["annotations"][0]["result"][2]["value"].update(end=8, text="发\\n热")
    (record,), diagnostics = read_with_diagnostics(write_jsonl(tmp_path / "l.json", [[saved]]))
    assert (record.triplets[0].object.text, diagnostics) == ("发\n热", "")


def test_unreviewed_predictions_are_not_gold(tmp_path):
    unchecked = {**build_task(), "predictions": build_task()["annotations"], "annotations": []}
    (record,), _ = read_with_diagnostics(write_jsonl(tmp_path / "l.json", [[unchecked]]))
    assert (record.labelled, record.triplets) == (False, ())


def test_prodigy_keeps_only_accepted_tasks(tmp_path):
    spans = [
        {"start": entity.span[0], "end": entity.span[1], "label": entity.label}
        for entity in (PNEUMONIA, FEVER)
    ]
    row = {
        "text": TEXT,
        "spans": spans,
        "relations": [{"head_span": spans[0], "child_span": spans[1], "label": "有"}],
    }
    records, _ = read_with_diagnostics(
        write_jsonl(tmp_path / "p.jsonl", [{**row, "answer": a} for a in ("accept", "reject")])
    )
    assert [(r.labelled, r.triplets) for r in records] == [
        (True, (TripletAnnotation(PNEUMONIA, "有", FEVER),)),
        (False, ()),
    ]


def test_triple_list_takes_labels_from_three_part_predicates(tmp_path):
    row = {"text": TEXT, "triple_list": [["肺炎", "病/有/症", "发热"], ["肺炎", "/a/b", "发热"]]}
    (record,), _ = read_with_diagnostics(write_jsonl(tmp_path / "t.json", [[row]]))
    assert [(t.subject.label, t.predicate, t.object.label) for t in record.triplets] == [
        ("病", "有", "症"),
        ("", "/a/b", ""),
    ]


def write_csv(path, rows, encoding="utf-8", **options):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **options).writerows(rows)
    return path


@pytest.mark.parametrize(
    "header",
    [
        ENGLISH_HEADER,
        [f" {n.title()} " for n in ENGLISH_HEADER],
        ["编号", "文本", "头实体", "关系", "尾实体"],
    ],
)
@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8-sig"), (";", "gb18030"), ("\t", "utf-16")]
)
def test_csv_saved_by_excel_is_read_in_any_dialect(tmp_path, header, separator, encoding):
    rows = [["标注结果, 第一批", "", ""], [], [*header, ""], TABLE[0], [""] * 6, *TABLE[1:]]
    assert (
        summarize_corpus(write_csv(tmp_path / "t.csv", rows, encoding, delimiter=separator))
        == EXPECTED_DOCUMENTS
    )


def test_workbook_corpus_fills_merged_cells_and_formats_numbers(tmp_path):
    workbook = Workbook()
    workbook.active.append(["说明"])
    sheet = workbook.create_sheet()
    for row in (
        ["标注结果"],
        ENGLISH_HEADER,
        [7, *TABLE[0][1:]],
        *TABLE[1:],
        [datetime(2020, 1, 2), "死亡率5%", "死亡率", "是", 0.05],
    ):
        sheet.append(row)
    sheet["A3"].number_format, sheet["E6"].number_format = "000", "0%"
    sheet.merge_cells("B3:B4")
    workbook.save(tmp_path / "t.xlsx")
    assert summarize_corpus(tmp_path / "t.xlsx") == [
        *EXPECTED_DOCUMENTS,
        ("2020-01-02", "死亡率5%", [("死亡率", "是", "5%")]),
    ]


def test_spaces_after_separators_and_around_a_text_change_nothing(tmp_path):
    lines = [", ".join(ENGLISH_HEADER), '1, "甲,乙 ", 甲, 有, 乙', '1, "甲,乙", 乙, 有, 甲']
    (tmp_path / "t.csv").write_text("\n".join(lines), "utf-8")
    assert summarize_corpus(tmp_path / "t.csv") == [
        ("1", "甲,乙", [("甲", "有", "乙"), ("乙", "有", "甲")])
    ]


def test_a_table_without_its_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 1: not a corpus. A table needs the columns"):
        summarize_corpus(write_csv(tmp_path / "t.csv", [ENGLISH_HEADER[:-1], TABLE[0][:-1]]))


def test_row_numbers_do_not_split_a_document(tmp_path):
    rows = [ENGLISH_HEADER, *([n, *row[1:]] for n, row in enumerate(TABLE))]
    assert [triplets for *_, triplets in summarize_corpus(write_csv(tmp_path / "t.csv", rows))] == [
        r[2] for r in EXPECTED_DOCUMENTS
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,甲,乙,甲,有,乙", "line 3: more cells"),
        ('1,"甲乙,甲,有,乙', "line 3: a quote"),
        ("1,甲乙,甲,,乙", "line 3: the predicate is empty"),
        ("1,,丙,有,丁", "line 3: the text is empty"),
    ],
)
def test_an_ambiguous_row_is_refused(tmp_path, line, cause):
    (tmp_path / "t.csv").write_text(
        f"{','.join(ENGLISH_HEADER)}\n0,甲乙,甲,有,乙\n{line}\n", "utf-8"
    )
    with pytest.raises(InputError, match=cause):
        summarize_corpus(tmp_path / "t.csv")


@st.composite
def generate_corpora(draw):
    def generate_record(record_id):
        text = draw(st.text("肺炎 \n\r\t\u2028😀\"'\\[{a=,;", max_size=8)) + record_id
        visible_indices = [i for i, char in enumerate(text) if not char.isspace()]

        def generate_entity():
            start, last = sorted(draw(st.sampled_from(visible_indices)) for _ in range(2))
            return EntityAnnotation(
                text[start : last + 1], draw(st.sampled_from(["病", "症", "B"])), (start, last + 1)
            )

        triplets = {
            TripletAnnotation(
                generate_entity(), draw(st.sampled_from(["有", "p", "=1"])), generate_entity()
            )
            for _ in range(draw(st.integers(0, 3)))
        }
        return Record(text, tuple(sorted(triplets)), id=record_id)

    return [generate_record("007"), generate_record("甲")]


@pytest.mark.parametrize(
    "format", ["spacy", "jsonl", "csv", "brat", "doccano", "label-studio", "cblue"]
)
@settings(max_examples=20)
@given(records=generate_corpora())
def test_written_corpus_is_read_back_unchanged(tmp_path_factory, format, records):
    path = tmp_path_factory.mktemp("trip") / "corpus"
    if format == "doccano":  # whose writer replaces CRLF
        assume(not any("\r\n" in record.text for record in records))
    write_corpus(records, path, format)
    for restored, record in zip(read_corpus(path), records, strict=True):
        assert restored.text == record.text
        assert {triplet.text_key for triplet in restored.triplets} == {
            triplet.text_key for triplet in record.triplets
        }
        if format != "cblue":
            assert (restored.id, set(restored.triplets)) == (record.id, set(record.triplets))


@pytest.mark.parametrize("format", ["csv", "brat"])
def test_assertions_and_long_texts_survive_a_round_trip(tmp_path, format):
    triplets = (
        TripletAnnotation(PNEUMONIA, "有", FEVER),
        TripletAnnotation(PNEUMONIA, "有", EntityAnnotation("发热", "症", (9, 11), "negated")),
    )
    write_corpus([Record(TEXT + "。" * 2000, triplets)], tmp_path / "out", format)
    assert [record.triplets for record in read_corpus(tmp_path / "out")] == [triplets]


def test_outputs_meet_the_labelling_tools_constraints(cmrel, corpus, tmp_path):
    cmrel("convert", corpus, tmp_path / "d.jsonl", "--to", "doccano")
    ids = [
        e["id"]
        for row in parse_jsonl((tmp_path / "d.jsonl").read_text("utf-8"))
        for e in row["entities"]
    ]
    assert ids == list(range(1, len(ids) + 1))
    tasks = json.loads(cmrel("convert", corpus, "-", "--to", "label-studio").out)
    assert [
        r["labels"] for r in tasks[3]["predictions"][0]["result"] if r["type"] == "relation"
    ] == [["影像学检查", "筛查"]]
    cmrel("convert", corpus, tmp_path / "brat", "--to", "brat")
    assert (tmp_path / "brat/annotation.conf").read_bytes().isascii()
    assert "already" in cmrel("convert", corpus, tmp_path / "brat", "--to", "brat", fails=True).err


def test_the_assertion_of_a_whole_triplet_is_read(tmp_path):
    triplet = {"subject": "甲", "predicate": "有", "object": "乙", "assertion": "negated"}
    write_jsonl(tmp_path / "a.jsonl", [{"text": "甲无乙", "triplets": [triplet]}])
    write_csv(tmp_path / "b.csv", [["text", *triplet], ["甲无乙", *triplet.values()]])
    assert [record.triplets[0].assertion for record in read_corpus(tmp_path)] == ["negated"] * 2
