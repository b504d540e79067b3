"""CHIP-CDEE, Yidu-S4K, DiaKG and CMeEE, on invented texts."""

import json
import zipfile

import pytest

from spacy_cmrel.annotations.record import EntityAnnotation
from spacy_cmrel.errors import InputError
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.formats.inputs import Inputs


def write_json(path, data):
    path.write_text(json.dumps(data, ensure_ascii=False, indent=2), "utf-8")
    return path


def build_event(name, tendency="", descriptors=(), sites=()):
    return {
        "core_name": name,
        "tendency": tendency,
        "character": descriptors,
        "anatomy_list": sites,
    }


def test_chip_cdee_gives_findings_with_sites_descriptors_and_assertions(tmp_path):
    events = [
        build_event("疼痛", "", ["持续性"], ["左膝"]),
        build_event("发热", "否定"),
        build_event("积液", "不确定 "),
    ]
    row = {"id": 7, "text": "左膝持续性疼痛，无发热，可疑积液。", "event": events}
    (record,) = read_corpus(write_json(tmp_path / "train.json", [row]))
    assert (record.id, record.labelled) == ("7", True)
    assert [(e.text, e.label, e.assertion) for e in record.entities] == [
        ("疼痛", "症状", "present"),
        ("发热", "症状", "negated"),
        ("积液", "症状", "uncertain"),
    ]
    assert [(*t.text_key, t.object.label) for t in record.triplets] == [
        ("疼痛", "部位", "左膝", "部位"),
        ("疼痛", "描述", "持续性", "描述"),
    ]


def test_chip_cdee_refuses_unknown_tendency(tmp_path):
    row = {"text": "发热", "event": [build_event("发热", "也许")]}
    with pytest.raises(InputError, match="line 2: 'tendency' must be .*; got '也许'"):
        list(read_corpus(write_json(tmp_path / "train.json", [row])))


def test_yidu_archive_gives_labelled_entities_with_distinct_ids(tmp_path):
    entity = {"label_type": "药物", "overlap": 0, "start_pos": 2, "end_pos": 5}
    line = json.dumps({"originalText": "口服布洛芬。", "entities": [entity]}, ensure_ascii=False)
    with zipfile.ZipFile(tmp_path / "yidu.zip", "w") as archive:
        archive.writestr("yidu/part1.txt", f"\ufeff{line}\r\n{line}\r\n\r\n")
        archive.writestr("__MACOSX/yidu/._part1.txt", b"\0\5\26\7")
    records = list(read_corpus(tmp_path / "yidu.zip"))
    assert [(r.id, r.labelled) for r in records] == [("yidu/part1:1", True), ("yidu/part1:2", True)]
    assert records[0].entities == (EntityAnnotation("布洛芬", "药物", (2, 5)),)
    assert [r.text for r in Inputs([tmp_path / "yidu.zip"]).read()] == ["口服布洛芬。"] * 2


@pytest.mark.parametrize("end", [3, 4], ids=["inclusive", "exclusive"])
def test_cmeee_end_offset_is_read_in_both_versions(tmp_path, end):
    entity = {"start_idx": 2, "end_idx": end, "type": "dis", "entity": "肺炎"}
    row = {"text": "小儿肺炎", "entities": [entity]}
    (record,) = read_corpus(write_json(tmp_path / "dev.json", [row]))
    assert (record.id, record.labelled) == ("dev:1", True)
    assert record.entities == (EntityAnnotation("肺炎", "dis", (2, 4)),)


def test_diakg_offsets_are_relative_to_the_whole_document(tmp_path):
    entities = [
        {"entity_id": i, "entity": text, "entity_type": label, "start_idx": start, "end_idx": end}
        for i, text, label, start, end in [
            ("T0", "甲药", "Drug", 0, 2),
            ("T1", "5mg", "Amount", 2, 5),
        ]
    ]
    relation = {"relation_type": "Amount_Drug", "head_entity_id": "T1", "tail_entity_id": "T0"}
    sentence = {"start_idx": 3, "entities": entities, "relations": [relation]}
    paragraphs = [
        {"paragraph": "甲药", "sentences": []},
        {"paragraph": "用法。甲药5mg。", "sentences": [sentence]},
    ]
    path = write_json(tmp_path / "4.json", {"doc_id": "4", "paragraphs": paragraphs})
    (record,) = read_corpus(path)
    assert (record.id, record.text) == ("4", "甲药\n用法。甲药5mg。")
    assert [(t.subject.span, t.predicate, t.object.span) for t in record.triplets] == [
        ((8, 11), "Amount_Drug", (6, 8))
    ]


def test_own_json_with_only_entities_stays_unlabelled(tmp_path):
    row = {"text": "肺炎", "entities": [{"text": "肺炎", "start_char": 0, "end_char": 2}]}
    (record,) = read_corpus(write_json(tmp_path / "own.json", [row]))
    assert (record.labelled, len(record.entities)) == (False, 1)
