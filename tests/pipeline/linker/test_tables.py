"""Vocabularies and coded mentions, as users save them."""

import json

import pytest
from openpyxl import Workbook

from spacy_cmrel.errors import InputError
from spacy_cmrel.pipeline.linker.tables import read_synonyms, read_vocabulary
from spacy_cmrel.pipeline.linker.vocabulary import NOT_IN_VOCABULARY, Vocabulary

ENTRIES = [("A00.901", "霍乱"), ("A01.003+G01*", "伤寒脑膜炎"), ("00.0100", "血管超声,头部")]
SYNONYMS = [("吐泻病", ["霍乱"]), ("霍乱伴伤寒", ["霍乱", "伤寒"])]


def write_table(path, rows):
    if path.suffix == ".xlsx":
        workbook = Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    else:
        separator, encoding = (",", "utf-8-sig") if path.suffix == ".csv" else ("\t", "gb18030")
        lines = [separator.join(f'"{cell}"' for cell in row) for row in rows]
        path.write_text("\r\n".join(lines), encoding)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".xlsx"])
@pytest.mark.parametrize(
    ("preamble", "build_row"),
    [
        ([], lambda code, name: [code, name]),
        ([["疾病分类与代码"]], lambda code, name: ["1", code, name, "PY"]),
        ([["Name", "Code"]], lambda code, name: [name, code]),
        ([["疾病分类"], ["序号", "疾病诊断编码", "疾病诊断名称"]], lambda *row: ["1", *row]),
        ([["附加编码", "主要编码", "疾病名称"]], lambda code, name: ["B95", code, name]),
        ([["类目代码", "类目名称", "诊断代码", "诊断名称"]], lambda *row: ["A00", "传染病", *row]),
    ],
    ids=["no header", "row numbers", "English", "title", "additional code", "categories"],
)
def test_vocabulary_layouts_give_the_same_entries(tmp_path, suffix, preamble, build_row):
    rows = preamble + [build_row(*entry) for entry in ENTRIES]
    assert read_vocabulary(write_table(tmp_path / f"codes{suffix}", rows)) == ENTRIES


def test_vocabulary_of_one_row_is_read(tmp_path):
    assert read_vocabulary(write_table(tmp_path / "codes.csv", ENTRIES[:1])) == ENTRIES[:1]


def test_rows_without_a_code_are_reported(tmp_path, caplog):
    path = write_table(tmp_path / "codes.csv", [("编码", "名称"), ("", "第一章"), *ENTRIES])
    assert read_vocabulary(path) == ENTRIES
    assert "line 2" in caplog.text


def test_table_without_codes_is_refused(tmp_path):
    with pytest.raises(InputError, match="code and a name"):
        read_vocabulary(write_table(tmp_path / "names.csv", [["霍乱"], ["伤寒"]]))


@pytest.mark.parametrize("header", [[], [("原始词", "标准词")], [("mention", "code")]])
def test_synonym_table_splits_several_answers(tmp_path, header):
    rows = header + [(mention, "##".join(answer)) for mention, answer in SYNONYMS]
    assert read_synonyms(write_table(tmp_path / "s.csv", rows), Vocabulary(ENTRIES)) == SYNONYMS


def test_chip_cdn_json_is_read(tmp_path):
    items = [{"text": text, "normalized_result": "##".join(answer)} for text, answer in SYNONYMS]
    (tmp_path / "s.json").write_text(json.dumps(items, indent=2), "utf-8")
    assert read_synonyms(tmp_path / "s.json", Vocabulary(ENTRIES)) == SYNONYMS


def test_synonyms_of_another_vocabulary_are_refused(tmp_path):
    path = write_table(tmp_path / "s.csv", [("原始词", "标准词"), ("切阑尾", "阑尾切除术")])
    with pytest.raises(InputError, match="in the vocabulary"):
        read_synonyms(path, Vocabulary(ENTRIES))


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        (["C58", "C58.x", "C58xx01"], ["C58xx01"]),
        (["A17.0+", "A17.003+G01*"], ["A17.003+G01*"]),
        (["M897000/3", "C22.201"], ["C22.201"]),
        (["P28.892", "Q31.4"], ["P28.892", "Q31.4"]),
    ],
)
def test_repeated_name_takes_its_most_specific_primary_codes(codes, expected):
    assert Vocabulary((code, "某病") for code in codes).codes == expected


def test_mention_takes_its_commonest_answer_only_if_its_rows_agree():
    rows = [("甲", ["霍乱"])] * 9 + [("甲", ["00.0100"]), ("乙", ["a00.901"]), ("乙", ["无此病"])]
    assert Vocabulary(ENTRIES).resolve_synonyms(rows) == {"甲": (0,), "乙": (NOT_IN_VOCABULARY, 0)}
