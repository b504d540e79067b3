"""No file in a directory or an archive is skipped silently."""

import json
import os
import zipfile

import pytest

from spacy_cmrel.errors import Diagnostics, InputError
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.formats.inputs import Inputs
from tests.formats.reading import read_inputs


@pytest.fixture
def notes(tmp_path):
    for name, text in [("notes/a.txt", "发热"), ("elsewhere/b.txt", "咳嗽")]:
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path / "notes"


def write_archive(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_linked_directory_is_read_once_and_cycles_end(notes):
    for name, target in [("first", "../elsewhere"), ("second", "../elsewhere"), ("cycle", ".")]:
        (notes / name).symlink_to(target)
    records, errors = read_inputs(notes)
    assert ([record.text for record in records], errors) == (["发热", "咳嗽"], [])


def test_unreadable_directory_and_broken_link_are_errors(notes, monkeypatch):
    (notes / "locked").mkdir()
    (notes / "moved").symlink_to("../absent")
    scandir = os.scandir

    def deny_locked(path):  # file permissions would not stop the superuser
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny_locked)
    records, errors = read_inputs(notes)
    assert [record.text for record in records] == ["发热"]
    assert errors == [
        f"{notes / 'moved'}: a broken link, or a file that cannot be accessed.",
        f"{notes / 'locked'}: the directory cannot be read (Permission denied).",
    ]
    errors_by_file = []
    list(Inputs(Inputs([notes]).files).read(errors_by_file.append))
    assert list(map(str, errors_by_file)) == errors


def test_file_name_in_gbk_gives_a_readable_id(tmp_path):
    try:
        (tmp_path / os.fsdecode("出院记录.txt".encode("gbk"))).write_text("发热", "utf-8")
    except OSError, UnicodeError:
        pytest.skip("the file system requires Unicode names")
    (record,), _ = read_inputs(tmp_path)
    assert record.id == str(tmp_path / "出院记录.txt")


def test_corpus_directory_reports_files_of_other_kinds(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "a", "triplets": []}')
    (tmp_path / "b.xls").write_text("")
    diagnostics = Diagnostics()
    assert len(list(read_corpus(tmp_path, diagnostics=diagnostics))) == 1
    assert list(diagnostics.format_lines())[1] == f"  {tmp_path / 'b.xls'}: .xls"


def test_archive_with_several_splits_is_read_by_member(tmp_path):
    members = {f"set/x_{name}.json": json.dumps({"text": name}) for name in ("train", "dev")}
    path = write_archive(tmp_path / "set.zip", {**members, "set/README.txt": "about"})
    with pytest.raises(InputError, match="both training and evaluation .*set/x_train.json"):
        list(read_corpus(path))
    assert [record.text for record in read_corpus(path / "set/x_dev.json")] == ["dev"]
    with pytest.raises(InputError, match="x_test.json: no such file in the archive"):
        list(read_corpus(path / "set/x_test.json"))


def test_truncated_archive_is_refused(tmp_path):
    path = write_archive(tmp_path / "a.zip", {"a.txt": "发热"})
    path.write_bytes(path.read_bytes()[:-30])
    assert read_inputs(path) == (
        [],
        [f"{path}: not a zip archive, or one that is damaged or has a password."],
    )


def test_doccano_archive_gives_each_document_from_its_annotator(tmp_path):
    def build_export(annotated_id):
        entity = {"id": 1, "label": "症状", "start_offset": 0, "end_offset": 2}
        return "\n".join(
            json.dumps(
                {"id": i, "text": text, "entities": [entity] * (i == annotated_id), "relations": []}
            )
            for i, text in enumerate(["发热", "咳嗽"])
        )

    members = {"admin.jsonl": build_export(0), "nurse.jsonl": build_export(1)}
    records = read_corpus(write_archive(tmp_path / "export.zip", members))
    assert [[entity.text for entity in r.entities] for r in records] == [["发热"], ["咳嗽"]]
