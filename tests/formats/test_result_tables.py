"""The triplet table and the entity table, as CSV and as DataFrames."""

import csv
import io
import random

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.vocab import Vocab

from spacy_cmrel import Concept, to_dataframe
from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.errors import Diagnostics, InputError
from spacy_cmrel.formats import entity_table, triplet_table
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.formats.sentences import MAX_SENTENCE_LENGTH, get_sentence
from spacy_cmrel.text.normalization import normalize_text
from spacy_cmrel.tokens.extensions import store_record
from spacy_cmrel.tokens.tokenizer import CharTokenizer

NOTE = "既往史：否认糖尿病。\n左膝持续胀痛，无放射。布洛芬0.3g bid，阿司匹林0.1g。"


def locate(text, mention, label, **fields):
    return EntityAnnotation(mention, label, **fields).resolve_offsets(text)


def build_note(**fields):
    pain, drug = locate(NOTE, "痛", "症状"), locate(NOTE, "布洛芬", "药物")
    links = [
        (pain, "部位", locate(NOTE, "左膝", "部位")),
        (pain, "描述", locate(NOTE, "胀", "描述")),
        (pain, "描述", locate(NOTE, "持续", "描述")),
        (pain, "描述", locate(NOTE, "放射", "描述", assertion="negated")),
        (drug, "剂量", locate(NOTE, "0.3g", "剂量")),
        (drug, "频次", locate(NOTE, "bid", "频次")),
        (locate(NOTE, "阿司匹林", "药物"), "剂量", locate(NOTE, "0.1g", "剂量")),
    ]
    disease = locate(NOTE, "糖尿病", "疾病", assertion="negated", cue="否认", historical=True)
    disease = disease._replace(section="既往史", concept=Concept("E14", "糖尿病", 0.95))
    return Record(NOTE, tuple(TripletAnnotation(*link) for link in links), (disease,), **fields)


def build_chapter(filler, record_id="1"):
    text = f"# 痛风\n{filler}\n## 治疗\n\n宜用别嘌醇。也可用\t非布司他。"
    disease = locate(text, "痛风", "疾病")
    drugs = (locate(text, name, "药物", section="治疗") for name in ("别嘌醇", "非布司他"))
    return Record(
        text, tuple(TripletAnnotation(disease, "药物治疗", d) for d in drugs), id=record_id
    )


def write_rows(table, *records, diagnostics=None):
    table.write(records, stream := io.StringIO(newline=""), diagnostics or Diagnostics())
    return list(csv.DictReader(io.StringIO(stream.getvalue().removeprefix("\ufeff"), newline="")))


def read_rows(rows, directory):
    with (directory / "a.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return sorted(map(summarize, read_corpus(directory / "a.csv")))


def summarize(record):
    return record.id, record.text, sorted((t.object.span, t.text_key) for t in record.triplets)


def test_each_triplet_row_has_its_sentence_and_section():
    record = build_chapter("很常见。" * 300)
    rows = write_rows(triplet_table, record)
    assert [(row["section"], row["sentence"], row["text"]) for row in rows] == [
        ("治疗", "宜用别嘌醇。", record.text),
        ("治疗", "也可用 非布司他。", ""),
    ]


@given(
    st.text("甲。 \n\u200bａ", max_size=20), st.text("甲。 \n", max_size=20), st.integers(0, 900)
)
def test_sentence_contains_its_entity_and_is_bounded(prefix, suffix, padding):
    text = f"{prefix}{'乙' * padding}痛风{'乙' * padding}{suffix}"
    sentence = get_sentence(normalize_text(text), locate(text, "痛风", "疾病"))
    assert "痛风" in sentence and len(sentence) <= MAX_SENTENCE_LENGTH + 40
    assert "。" not in sentence.rstrip("。")


@pytest.mark.parametrize(
    "filler",
    ["", "很常见。" * 300, "=" * 70_000, "𬌗" * 17_000],
    ids=["short", "long", "huge", "astral"],
)
def test_csv_fits_excel_and_reads_back_in_any_row_order(tmp_path, filler):
    records = [
        build_chapter(filler),
        build_chapter(filler + "甲", "2"),
        Record(filler + "乙", id="3"),
    ]
    rows = write_rows(triplet_table, *records)
    assert max(len(cell.encode("utf-16-le")) for row in rows for cell in row.values()) <= 2 * 32_767
    assert read_rows(rows, tmp_path) == list(map(summarize, records))
    random.Random(0).shuffle(rows)
    assert read_rows(rows, tmp_path) == list(map(summarize, records))


def test_split_texts_with_the_same_id_read_back(tmp_path):
    records = [build_chapter("甲" * 40_000 + ending) for ending in "丙乙"]
    assert read_rows(write_rows(triplet_table, *records), tmp_path) == list(map(summarize, records))


def test_csv_without_the_review_columns_reads_back(tmp_path):
    record = build_chapter("很常见。" * 300)
    rows = write_rows(triplet_table, record)
    for row in rows:
        del row["section"], row["sentence"], row["text_start"]
    assert read_rows(rows, tmp_path) == [summarize(record)]


@pytest.mark.parametrize(
    ("length", "index", "cause"),
    [(2000, 0, "no row .* has its text"), (40_000, 1, "text_start is")],
)
def test_deleted_text_row_is_reported(tmp_path, length, index, cause):
    rows = write_rows(triplet_table, build_chapter("甲" * length))
    del rows[index]
    with pytest.raises(InputError, match=cause):
        read_rows(rows, tmp_path)


def test_entity_rows_have_their_own_attributes():
    rows = write_rows(entity_table, build_note(id="007"), Record("无事。", id="008"))
    names = ["text", *entity_table.ATTRIBUTE_PREDICATES]
    assert [{name: row[name] for name in names if row[name]} for row in rows] == [
        {"text": "糖尿病"},
        {"text": "左膝"},
        {"text": "痛", "部位": "左膝", "描述": "持续、胀"},
        {"text": "放射"},
        {"text": "布洛芬", "剂量": "0.3g", "频次": "bid"},
        {"text": "阿司匹林", "剂量": "0.1g"},
    ]
    assert [cell for cell in rows[0].values() if cell] == [
        *("007", "糖尿病", "疾病", "既往史", "negated", "否认", "True"),
        *("E14", "糖尿病", "0.95", "6", "9", "既往史：否认糖尿病。"),
    ]


@pytest.mark.parametrize("table", [triplet_table, entity_table])
def test_passthrough_fields_stay_text_and_never_replace_a_column(table):
    fields = {"section": "=1+1", "科室": ["骨科"], "附件": "甲" * 40_000}
    diagnostics = Diagnostics()
    for row in write_rows(table, build_note(passthrough_fields=fields), diagnostics=diagnostics):
        assert (row["input_section"], row["科室"]) == ("'=1+1", '["骨科"]')
        assert len(row["附件"]) < 32_767
    assert "truncated" in next(diagnostics.format_lines())


def test_dataframe_has_the_rows_of_either_table():
    store_record(doc := CharTokenizer(Vocab())(NOTE), build_note())
    frame = to_dataframe([(doc, "007")], rows="entities")
    drugs = frame.query("label == '药物' and assertion == 'present' and not historical")
    assert drugs[["id", "text", "剂量"]].values.tolist() == [
        ["007", "布洛芬", "0.3g"],
        ["007", "阿司匹林", "0.1g"],
    ]
    assert pandas.isna(frame["剂量"][0])
    assert list(to_dataframe([], rows="entities")) == list(frame) == entity_table.COLUMNS
    assert to_dataframe(doc)[["predicate", "text"]].values.tolist()[0] == ["部位", NOTE]
    with pytest.raises(InputError, match="rows must be .* got 'spans'"):
        to_dataframe(doc, rows="spans")


def test_field_that_only_a_later_record_has_gets_a_column():
    rows = write_rows(
        triplet_table, Record("甲"), Record("乙", passthrough_fields={"科室": "骨科"})
    )
    assert [row["科室"] for row in rows] == ["", "骨科"]
