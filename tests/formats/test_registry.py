"""One row of the format table is enough for every command."""

import json

import pytest

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.errors import InputError
from spacy_cmrel.formats import registry
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.formats.inputs import Inputs
from spacy_cmrel.formats.registry import Format
from tests.examples import build_tiny_overrides, parse_jsonl

CONTENT = "肺炎可见发热。|肺炎|临床表现|发热\n哮喘可见喘息。|哮喘|临床表现|喘息\n"


def read_pipes(source):
    for line in source.read_lines():
        text, subject, predicate, object_ = line.strip().split("|")
        entities = EntityAnnotation(subject, "疾病"), EntityAnnotation(object_, "症状")
        yield Record(text, (TripletAnnotation(entities[0], predicate, entities[1]),))


def write_pipes(records, stream, diagnostics):
    for record in records:
        stream.writelines("|".join([record.text, *t.text_key]) + "\n" for t in record.triplets)


@pytest.fixture
def add_format(monkeypatch):
    return lambda format: monkeypatch.setattr(registry, "FORMATS", [*registry.FORMATS, format])


@pytest.fixture
def pipes_directory(add_format, tmp_path):
    add_format(Format("pipes", (".pipes",), read=read_pipes, write=write_pipes))
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/a.pipes").write_text(CONTENT, "utf-8")
    return tmp_path / "corpus"


def test_new_format_is_read_as_corpus_and_as_texts(pipes_directory):
    assert [r.triplets[0].object.text for r in read_corpus(pipes_directory)] == ["发热", "喘息"]
    assert [(r.text, r.triplets) for r in Inputs([pipes_directory]).read()] == [
        ("肺炎可见发热。", ()),
        ("哮喘可见喘息。", ()),
    ]


def test_new_format_is_converted_by_its_suffix(cmrel, pipes_directory, tmp_path):
    cmrel("convert", pipes_directory, tmp_path / "copy.pipes")
    assert (tmp_path / "copy.pipes").read_text("utf-8") == CONTENT


@pytest.mark.slow
def test_new_format_is_trained_on_evaluated_and_extracted(
    cmrel, encoder, pipes_directory, tmp_path
):
    data = "--train", pipes_directory, "--dev", pipes_directory, "--output", tmp_path / "run"
    cmrel("train", "quick", *data, *build_tiny_overrides(encoder, epochs=1), "--vars.heads", 4)
    model = tmp_path / "run/model-best"
    assert "临床表现" in json.loads((model / "meta.json").read_text("utf-8"))["labels"]["cmrel"]
    assert "2 documents, 2 triplets" in cmrel("evaluate", pipes_directory, "--model", model).err
    documents = parse_jsonl(cmrel("extract", model, pipes_directory).out)
    assert [document["text"] for document in documents] == ["肺炎可见发热。", "哮喘可见喘息。"]


def test_binary_document_format_gives_texts_but_is_not_a_corpus(add_format, tmp_path):
    def read_binary(source):
        with source.open() as file:
            yield Record(file.read()[5:].decode())

    add_format(Format("binary", (".bin",), read=read_binary, annotated=False))
    (tmp_path / "a.bin").write_bytes(b"PK\x03\x04\xff" + "发热".encode())
    assert [record.text for record in Inputs([tmp_path]).read()] == ["发热"]
    with pytest.raises(InputError, match="a.bin: not a corpus"):
        list(read_corpus(tmp_path / "a.bin"))


def test_write_only_format_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="format must be one of .*; got 'csv'"):
        list(read_corpus(tmp_path, "csv"))
