"""A text file is decoded correctly, or refused with its cause."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_cmrel.errors import InputError
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.storage.decoding import detect_encoding
from tests.formats.reading import read_inputs

NOTE = "患者男，58岁。发热三天，伴咳嗽、咳痰，口服阿莫西林后好转。\r\n无胸痛。\r\n"
TRADITIONAL_NOTE = "患者男，58歲。發熱三天，伴咳嗽、咳痰，口服阿莫西林後好轉。\r\n無胸痛。\r\n"


def read_bytes(directory, content, name="note.txt", **options):
    (directory / name).write_bytes(content)
    records, errors = read_inputs(directory / name, **options)
    return [record.text for record in records], errors


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le"])
def test_unambiguous_encoding_is_detected(tmp_path, encoding):
    assert read_bytes(tmp_path, NOTE.encode(encoding)) == ([NOTE], [])


@given(st.text("肺炎发热。😀 \r\n\ta1+-~{}", max_size=30))
def test_valid_utf8_is_never_detected_as_another_encoding(text):
    assert detect_encoding(io.BytesIO(text.encode()), "note.txt") == "utf-8"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TRADITIONAL_NOTE.encode("big5"), "line 1: the encoding seems to be Big5"),
        ("头痛".encode("gbk"), "line 1: the encoding is ambiguous"),
        ("哮喘常有喘息。".encode()[:-1], "line 1: not text in UTF-8"),
        ("哮喘喘息\n".encode() + NOTE.encode("gbk") * 20, "line 1: text in UTF-8, in a file"),
        (NOTE.encode() * 20 + "哮喘常有喘息".encode("gbk"), "line 41: not text in UTF-8"),
    ],
    ids=["big5", "short", "cut", "mostly-gbk", "mostly-utf8"],
)
def test_ambiguous_or_damaged_text_is_refused(tmp_path, content, cause):
    texts, (error,) = read_bytes(tmp_path, content)
    assert texts == []
    assert f"note.txt, {cause}" in error


@pytest.mark.parametrize(("text", "encoding"), [(TRADITIONAL_NOTE, "big5"), ("头痛", "gbk")])
def test_explicit_encoding_reads_what_detection_refuses(tmp_path, text, encoding):
    assert read_bytes(tmp_path, text.encode(encoding), encoding=encoding) == ([text], [])


def test_convert_takes_an_encoding_and_a_text_field(cmrel, tmp_path):
    table = "病歷,subject,predicate,object\n肺炎常有發熱,肺炎,表現,發熱\n"
    (tmp_path / "in.csv").write_bytes(table.encode("big5"))
    options = "--encoding", "big5", "--text-field", "病歷"
    cmrel("convert", tmp_path / "in.csv", tmp_path / "out.ndjson", *options)
    (record,) = read_corpus(tmp_path / "out.ndjson", "jsonl")
    assert (record.text, record.triplets[0].text_key) == ("肺炎常有發熱", ("肺炎", "表現", "發熱"))


def test_unknown_encoding_is_refused(tmp_path):
    with pytest.raises(InputError, match="encoding must be .*; got 'rot13'"):
        read_bytes(tmp_path, b"a", encoding="rot13")


def test_only_the_first_byte_order_mark_is_removed(tmp_path):
    assert read_bytes(tmp_path, "\ufeff发热\n\ufeff咳嗽".encode()) == (["发热\n\ufeff咳嗽"], [])


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", '{"text": "发热"}\n'), ("a.csv", "text,id\n发热,1\n")]
)
def test_concatenated_files_with_byte_order_marks_are_read(tmp_path, name, content):
    assert read_bytes(tmp_path, content.encode("utf-8-sig") * 2, name) == (["发热"] * 2, [])
