"""`cmrel extract`."""

import csv
import os
import stat

import pytest

from spacy_cmrel.inference.output import get_destinations
from tests.examples import CORPUS, format_jsonl, parse_jsonl, write_jsonl

TEXT = "脑瘤须做MRI"


def test_writes_the_documented_line(cmrel, model, tmp_path):
    source = write_jsonl(tmp_path / "notes.jsonl", [{"id": "007", "text": TEXT, "name": "某患者"}])
    (line,) = parse_jsonl(cmrel("extract", model, source).out)
    subject = {
        "text": "脑瘤",
        "label": "疾病",
        "start_char": 0,
        "end_char": 2,
        "assertion": "present",
    }
    object_ = {
        "text": "MRI",
        "label": "检查",
        "start_char": 4,
        "end_char": 7,
        "assertion": "present",
    }
    triplet = {
        "subject": subject,
        "predicate": "影像学检查",
        "object": object_,
        "assertion": "present",
    }
    triplet["score"] = pytest.approx(1, abs=0.1)
    assert line == {
        "id": "007",
        "text": TEXT,
        "entities": [subject, object_],
        "triplets": [triplet],
    }


def test_other_fields_are_copied_only_when_named(cmrel, model, tmp_path):
    source = write_jsonl(
        tmp_path / "notes.jsonl", [{"号": 7, "正文": TEXT, "科室": "神外", "name": "某"}]
    )
    fields = ("--text-field", "正文", "--id-field", "号")
    (line,) = parse_jsonl(cmrel("extract", model, source, *fields, "--keep", "科室").out)
    assert (line["id"], line["科室"], "name" in line) == ("7", "神外", False)
    assert "病区" in cmrel("extract", model, source, *fields, "--keep", "病区", fails=True).err


def test_reads_texts_lines_and_directories_in_order(cmrel, model, tmp_path):
    directory, text = tmp_path / "我的 数据", f"{TEXT}\r\n\r\n无事。\r\n"
    write_jsonl(directory / "b.jsonl", [{"text": ""}, {"text": TEXT}])
    (directory / "a.TXT").write_bytes(text.encode("gb18030"))
    (directory / ".hidden.txt").write_text("x")
    documents = parse_jsonl(cmrel("extract", model, directory).out)
    assert [line["text"] for line in documents] == [text, "", TEXT]
    assert [line["id"] for line in documents[1:]] == [
        f"{directory / 'b.jsonl'}:{n}" for n in (1, 2)
    ]
    lines = parse_jsonl(cmrel("extract", model, directory / "a.TXT", "--lines").out)
    assert [(line["text"], line["id"][-7:]) for line in lines] == [
        (TEXT, "a.TXT:1"),
        ("无事。", "a.TXT:3"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("env", [{"LC_ALL": "C", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "gbk"}])
def test_standard_streams_are_utf8_on_any_console(python, model, env):
    standard_input = format_jsonl([{"text": TEXT}, {"text": "😀"}]).encode()
    lines = parse_jsonl(
        python("-m", "spacy_cmrel", "extract", model, "-", input=standard_input, env=env).out
    )
    assert [(line["text"], len(line["triplets"])) for line in lines] == [(TEXT, 1), ("😀", 0)]


def test_output_reads_back_as_a_corpus(cmrel, model, corpus, tmp_path):
    cmrel("extract", model, corpus, "--output", tmp_path / "out.jsonl")
    assert [
        line["text"] for line in parse_jsonl((tmp_path / "out.jsonl").read_text("utf-8"))
    ] == list(CORPUS)
    assert (
        "| 100.00 | 100.00 | 100.00 |"
        in cmrel("evaluate", corpus, "--predictions", tmp_path / "out.jsonl").out
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"text": "甲', "line 2: not valid JSON"),
        ("\udcff", "line 2: not text"),
        ('{"body": "甲"}', "line 2: 'text' is missing"),
        ('{"text": 3}', "line 2: 'text' must be a string"),
        ('{"text": "\\ud83d"}', "line 2: 'text' holds half of a surrogate"),
        ('{"text": "%s"}' % ("a" * 1_000_001), "line 2: the text has 1,000,001 characters"),
    ],
    ids=range(6),
)
def test_invalid_record_is_reported_and_the_others_are_written(
    cmrel, model, tmp_path, content, cause
):
    source, output, valid_line = (
        tmp_path / "in.jsonl",
        tmp_path / "out.jsonl",
        format_jsonl([{"text": TEXT}]),
    )
    source.write_bytes(f"{valid_line}{content}\n{valid_line}".encode("utf-8", "surrogateescape"))
    assert (
        f"{source}, {cause}" in cmrel("extract", model, source, "--output", output, fails=True).err
    )
    assert [line["id"][-2:] for line in parse_jsonl(output.read_text("utf-8"))] == [":1", ":3"]


@pytest.mark.parametrize("name", ["in.jsonl", "in.rtf", "in.csv", "in.xlsx"])
def test_unreadable_file_keeps_the_previous_output(cmrel, model, tmp_path, name):
    source, output = tmp_path / name, write_jsonl(tmp_path / "out.jsonl", ["earlier"])
    source.write_bytes(b"%PDF-1.7\n1 0 obj\n")
    assert (
        f"{source}, line 1" in cmrel("extract", model, source, "--output", output, fails=True).err
    )
    assert output.read_text() == '"earlier"\n'
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (f"导出\n\n编号;姓名;Text\n007;某;{TEXT}\n;;\n", [], ("007", TEXT)),
        (
            f"住院号\t病情\n007\t{TEXT}\n",
            ["--text-field", "病情", "--id-field", "住院号"],
            ("007", TEXT),
        ),
        ("文本\n甲,乙;丙\n", [], ("in.csv:2", "甲,乙;丙")),
    ],
)
def test_reads_tables_and_keeps_ids_as_typed(
    cmrel, model, tmp_path, monkeypatch, content, options, expected
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(content, "gb18030")
    (line,) = parse_jsonl(cmrel("extract", model, "in.csv", *options).out)
    assert (line["id"], line["text"], len(line)) == (*expected, 4)


def test_rejects_a_missing_model_and_an_output_that_is_an_input(cmrel, model, corpus, tmp_path):
    assert "neither" in cmrel("extract", tmp_path, corpus, fails=True).err
    assert "among the inputs" in cmrel("extract", model, corpus, "--output", corpus, fails=True).err


def test_table_saved_as_text_yields_only_its_text_column(cmrel, model, tmp_path):
    (tmp_path / "in.txt").write_text('姓名\t正文\n某\t"三凹征"阳性\n某\t"甲\n某\t乙\n', "utf-16")
    lines = parse_jsonl(cmrel("extract", model, tmp_path / "in.txt", "--text-field", "正文").out)
    assert [line["text"] for line in lines] == ['"三凹征"阳性', '"甲', "乙"]


def test_unbalanced_quote_skips_only_its_row(cmrel, model, tmp_path):
    (tmp_path / "in.csv").write_text('id,text\n1,"甲\n2,乙\n3,丙\n', "utf-8")
    result = cmrel("extract", model, tmp_path / "in.csv", fails=True)
    assert "line 2: a quote" in result.err
    assert [line["id"] for line in parse_jsonl(result.out)] == ["2", "3"]


def test_directory_excludes_redirected_output_and_reports_other_file_types(cmrel, model, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"text": TEXT}])
    (tmp_path / "b.png").touch()
    standard_output = os.dup(1)
    try:
        with write_jsonl(tmp_path / "out.jsonl", [{"text": "输出"}]).open("a") as redirected:
            os.dup2(redirected.fileno(), 1)
            result = cmrel("extract", model, tmp_path)
    finally:
        os.dup2(standard_output, 1)
        os.close(standard_output)
    assert [line["text"] for line in parse_jsonl(result.out)] == [TEXT]
    assert "not read: 1 (.png)" in result.err


def test_encoding_decodes_a_file_that_detection_cannot(cmrel, model, tmp_path):
    (tmp_path / "in.txt").write_text("腦瘤", "big5")
    (line,) = parse_jsonl(cmrel("extract", model, tmp_path / "in.txt", "--encoding", "big5").out)
    assert line["text"] == "腦瘤"


def test_output_must_not_be_the_aliases_file(cmrel, model, corpus, tmp_path):
    (aliases := tmp_path / "aliases.csv").write_text("alias,name\n甲,乙\n", "utf-8")
    args = ("--to", "html", "--aliases", aliases, "--output", aliases)
    assert "among the inputs" in cmrel("extract", model, corpus, *args, fails=True).err


def test_entity_table_has_ids_assertions_and_passthrough_fields(cmrel, model, tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [{"id": "a", "text": TEXT, "科室": "神外"}])
    output = cmrel("extract", model, source, "--to", "entities", "--keep", "科室").out
    rows = csv.DictReader(output.removeprefix("\ufeff").splitlines())
    assert [(row["id"], row["text"], row["assertion"], row["科室"]) for row in rows] == [
        ("a", "脑瘤", "present", "神外"),
        ("a", "MRI", "present", "神外"),
    ]


@pytest.mark.parametrize("output_format", get_destinations())
def test_output_is_private_and_is_not_read_again_as_input(cmrel, model, tmp_path, output_format):
    write_jsonl(tmp_path / "notes.jsonl", [{"id": "a", "text": TEXT}, {"id": "b", "text": TEXT}])
    suffixes = {"csv": ".csv", "entities": ".csv", "spacy": ".spacy", "html": ".html"}
    output = tmp_path / f"out{suffixes.get(output_format, '.json')}"
    cmrel("extract", model, tmp_path, "--to", output_format, "--output", output)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (output, *output.rglob("*"))]
    assert os.name == "nt" or set(modes) <= {0o600, 0o700}
    result = cmrel("extract", model, tmp_path)
    assert [line["id"] for line in parse_jsonl(result.out)] == ["a", "b"]
    assert "not read" in result.err


def test_corpus_with_other_texts_and_named_output_are_read(cmrel, model, tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": TEXT}])
    write_jsonl(tmp_path / "b.jsonl", [{"text": "无事。", "spo_list": []}])
    cmrel("extract", model, source, "--output", output := tmp_path / "out" / "c.jsonl")
    for inputs, expected in [
        ([tmp_path], [TEXT, "无事。"]),
        ([source, output], [TEXT, TEXT]),
        ([output.parent], [TEXT]),
    ]:
        assert [
            line["text"] for line in parse_jsonl(cmrel("extract", model, *inputs).out)
        ] == expected


@pytest.mark.slow
def test_brat_output_declares_predicates_that_were_not_predicted(cmrel, released, tmp_path):
    (tmp_path / "note.txt").write_text("肺炎可见发热和咳嗽。", "utf-8")
    cmrel(
        "extract",
        released("quick"),
        tmp_path / "note.txt",
        "--to",
        "brat",
        "--output",
        tmp_path / "brat",
    )
    assert "药物治疗" in "".join(
        path.read_text("utf-8") for path in (tmp_path / "brat").glob("*.conf")
    )
