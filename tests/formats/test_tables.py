"""Tables of texts: no cell is lost, shifted or changed silently."""

import csv
import zipfile
from datetime import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from openpyxl.styles import Font

from spacy_cmrel.formats.number_formats import format_number
from tests.formats.reading import read_inputs


def build_workbook(*rows):
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def read_table(path, **options):
    records, errors = read_inputs(path, **options)
    return [(r.id, r.text, *r.passthrough_fields.values()) for r in records], errors


def read_workbook(directory, workbook, replacements=(), **options):
    """Save workbook, apply replacements to its XML, and read it."""
    workbook.save(directory / "saved.xlsx")
    with (
        zipfile.ZipFile(directory / "saved.xlsx") as saved,
        zipfile.ZipFile(directory / "a.xlsx", "w") as edited,
    ):
        parts = {name: saved.read(name).decode().replace(" />", "/>") for name in saved.namelist()}
        for old, new in replacements:
            assert any(old in xml for xml in parts.values())
            parts = {name: xml.replace(old, new) for name, xml in parts.items()}
        for name, xml in parts.items():
            edited.writestr(name, xml.replace("<v/>", "<v></v>"))
    return read_table(directory / "a.xlsx", **options)


def read_delimited(directory, content, name="a.csv", **options):
    (directory / name).write_text(content, "utf-8", newline="")
    return read_table(directory / name, **options)


def test_hidden_sheet_is_read(tmp_path):
    workbook = build_workbook(["id", "text"], [1, "发热"])
    hidden = workbook.copy_worksheet(workbook.active)
    hidden.sheet_state, hidden["A2"] = "hidden", 2
    assert read_workbook(tmp_path, workbook) == ([("1", "发热"), ("2", "发热")], [])


def test_formula_with_no_saved_value_is_an_error_only_in_a_used_column(tmp_path):
    workbook = build_workbook(
        ["id", "text", "length"], [1, "发热", "=LEN(B2)"], [2, "=B2"], ["#REF!", "咳嗽"]
    )
    rows, errors = read_workbook(tmp_path, workbook)
    assert rows == [("1", "发热")]
    assert "line 3: the column 'text' has a formula with no saved value" in errors[0]
    assert "line 4: the column 'id' has #REF!" in errors[1]


def test_formula_gives_its_saved_value(tmp_path):
    workbook = build_workbook(["id", "text"], [1, "=C2"])
    saved_value = '<c r="B2"><f>C2</f>', '<c r="B2" t="str"><f>C2</f><v>发热</v><extLst>'
    replacements = [saved_value, ("</c></row></sheetData>", "</extLst></c></row></sheetData>")]
    assert read_workbook(tmp_path, workbook, replacements) == ([("1", "发热")], [])


def test_merged_cell_applies_to_each_of_its_rows(tmp_path):
    workbook = build_workbook(
        ["id", "text", "科室"], [1, "发热", "内科"], [None, "咳嗽"], [2, "头痛"], [], [3, "腹痛"]
    )
    for cells in ("A2:A3", "C2:C3", "A4:A5", "B4:B5"):
        workbook.active.merge_cells(cells)
    assert read_workbook(tmp_path, workbook, keep=["科室"]) == (
        [("1", "发热", "内科"), ("1", "咳嗽", "内科"), ("2", "头痛", ""), ("3", "腹痛", "")],
        [],
    )


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (42, '"ZY"000000', "ZY000042"),
        (120034, "0000-0000", "0012-0034"),
        (13812345678, r"000\-0000", "1381234-5678"),
        (123456789012345, "0.00E+00", "123456789012345"),
        (0.0525, "0.0%", "5.3%"),
        (1.5, "0.0#_ ;[Red]-0.0", "1.5"),
        (1234, "#,##0", "1234"),
        (-2.5, "General", "-2.5"),
        (datetime(2020, 1, 2), 'yyyy"年"m"月"d"日"', "2020-01-02"),
        (datetime(2020, 1, 2, 8, 30), "m/d/yy h:mm", "2020-01-02 08:30:00"),
    ],
)
def test_number_is_read_as_displayed_without_losing_digits(
    tmp_path, value, number_format, expected
):
    workbook = build_workbook(["id", "text"], [value, "发热"])
    workbook.active["A2"].number_format = number_format
    assert read_workbook(tmp_path, workbook) == ([(expected, "发热")], [])


@given(st.integers(0, 10**15), st.integers(1, 12))
def test_zero_padded_format_matches_zfill(number, width):
    assert format_number(Decimal(number), "0" * width) == str(number).zfill(width)


def test_styles_and_formula_escapes_do_not_change_the_text(tmp_path):
    workbook = build_workbook(["id", "text"], [1, "'-发热_x000D_\n咳嗽"])
    workbook.active["XFD2"].font = Font(bold=True)
    empty_fill = "<fill><patternFill/></fill>", "<fill/>"
    assert read_workbook(tmp_path, workbook, [empty_fill]) == ([("1", "-发热\r\n咳嗽")], [])


def test_workbook_cell_beyond_the_header_is_an_error(tmp_path):
    rows, (error,) = read_workbook(tmp_path, build_workbook(["id", "text"], [1, "发热", "咳嗽"]))
    assert (rows, "line 2: more cells" in error) == ([], True)


def test_header_may_have_a_line_break(tmp_path):
    content = '出院记录\nid,"入院\n日期",text\n1,2020-01-01,发热\n'
    expected = [("1", "发热", "2020-01-01")]
    assert read_delimited(tmp_path, content, keep=["入院日期"]) == (expected, [])


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("id,text\n1,发热。\n咳嗽。\n", 3),
        ("text,id\n发热。\n咳嗽。,1\n", 2),
        ("id,text,科室\n1,发热。\n咳嗽。,内科\n", 3),
    ],
)
def test_unquoted_line_break_is_an_error(tmp_path, content, line):
    rows, (error,) = read_delimited(tmp_path, content)
    assert [row[0] for row in rows] == ["1"]
    assert f"line {line}: only" in error


def test_omitted_trailing_cells_are_empty(tmp_path):
    content = "id,text,备注\n1,发热。\n2,咳嗽。\n"
    assert read_delimited(tmp_path, content) == ([("1", "发热。"), ("2", "咳嗽。")], [])


def test_stray_quotes_do_not_join_rows(tmp_path):
    content = 'id\ttext\nA1\t"发热\nA2\t咳嗽\nA10\t结节2"\n'
    expected = [("A1", '"发热'), ("A2", "咳嗽"), ("A10", '结节2"')]
    assert read_delimited(tmp_path, content, "a.tsv") == (expected, [])
    rows, (error,) = read_delimited(tmp_path, content.replace("\t", ","))
    assert (rows, "line 2: a quote" in error) == (expected[1:], True)
    rows, (error,) = read_delimited(tmp_path, 'id\ttext\n甲\t"发热\n乙\t结节2"\n', "a.tsv")
    assert (rows, "lines 2 to 3 are either rows or one quoted cell" in error) == ([], True)


@given(st.lists(st.text('发热。,"\r\n ', max_size=8), min_size=1, max_size=4))
def test_correctly_quoted_csv_is_read_exactly(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("quoted") / "a.csv"
    rows = [(str(number), text) for number, text in enumerate(texts)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *rows])
    assert read_table(path) == (rows, [])
