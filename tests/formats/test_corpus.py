"""Reading and writing corpora."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_cmrel.annotations.schema import ACUPUNCTURE
from spacy_cmrel.errors import Diagnostics
from spacy_cmrel.formats import inline
from spacy_cmrel.formats.corpus import read_corpus
from tests.examples import CORPUS, build_cmeie_rows, format_jsonl, get_text_keys, write_jsonl

ROWS = build_cmeie_rows()
CLEAN = format_jsonl(ROWS)


def read_triplet_keys(path):
    return {
        record.text: [triplet.text_key for triplet in record.triplets]
        for record in read_corpus(path)
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\n" + CLEAN.replace("\n", "\r\n \r\n"),
        CLEAN.replace("\n", "\r"),
        json.dumps(ROWS),
        json.dumps(ROWS, ensure_ascii=False, indent=2),
        "\n".join(json.dumps(row, ensure_ascii=False, indent=2) for row in ROWS),
    ],
    ids=range(7),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content, encoding):
    (tmp_path / "corpus.json").write_bytes(content.encode(encoding))
    assert read_triplet_keys(tmp_path / "corpus.json") == CORPUS


def test_duie_objects_are_strings_or_slots(tmp_path):
    first = {
        "predicate": "作者",
        "subject": "山路",
        "subject_type": "书",
        "object": "甲",
        "object_type": "人",
    }
    second = {"predicate": "饰演", "subject": "甲", "object": {"@value": "乙", "inWork": "山路"}}
    second["object_type"] = {"@value": "人", "inWork": "剧"}
    (record,) = read_corpus(
        write_jsonl(tmp_path / "d.json", [{"text": "甲写山路演乙", "spo_list": [first, second]}])
    )
    assert [(*triplet.text_key, triplet.object.label) for triplet in record.triplets] == [
        ("山路", "作者", "甲", "人"),
        ("甲", "饰演", "乙", "人"),
        ("甲", "饰演_inWork", "山路", "剧"),
    ]


def test_no_triplets_means_unlabelled_and_an_empty_list_means_no_triplet(cmrel, tmp_path):
    source = write_jsonl(tmp_path / "c.jsonl", [{"text": "甲"}, {"text": "乙", "triplets": []}])
    assert "1 documents unlabelled" in cmrel("convert", source, tmp_path / "c.spacy").err
    assert [record.labelled for record in read_corpus(tmp_path / "c.spacy")] == [False, True]


def test_a_converted_corpus_is_a_plain_docbin_and_so_is_the_users_own(cmrel, corpus, tmp_path):
    import spacy
    from spacy.tokens import DocBin

    from spacy_cmrel import Entity, Triplet

    nlp, path = spacy.blank("zh"), tmp_path / "c.spacy"
    assert "10 documents, 13 triplets, 5 predicates" in cmrel("convert", corpus.parent, path).err
    docs = list(DocBin(store_user_data=True).from_disk(path).get_docs(nlp.vocab))
    assert {doc.text: get_text_keys(doc) for doc in docs} == {
        text: sorted(keys) for text, keys in CORPUS.items()
    }
    custom_doc = nlp("甲 乙")
    custom_doc._.triplets = [Triplet(Entity("甲", "A", 0, 1), "有", Entity("乙", "B", 2, 3))]
    DocBin(docs=[custom_doc], store_user_data=True).to_disk(path)
    assert read_triplet_keys(path) == {"甲 乙": [("甲", "有", "乙")]}


def test_misaligned_offsets_are_repaired_and_reported(cmrel, tmp_path):
    fever = {"text": "发热", "start_char": 8, "end_char": 10}  # counted in UTF-16 units
    row = {
        "text": "😀😀😀发热发热",
        "triplets": [{"subject": "😀", "predicate": "有", "object": fever}],
    }
    result = cmrel("convert", write_jsonl(tmp_path / "c.jsonl", [row]), tmp_path / "out.jsonl")
    assert "repaired: 1" in result.err
    assert next(read_corpus(tmp_path / "out.jsonl")).triplets[0].object.span == (5, 7)


def test_a_schema_fills_in_types_and_reports_what_is_outside_it(cmrel, tmp_path):
    schema = write_jsonl(
        tmp_path / "s.json", [{"subject_type": "病", "predicate": "有", "object_type": "症"}]
    )
    triplets = [{"subject": "甲", "predicate": p, "object": "乙"} for p in ("有", "无")]
    source = write_jsonl(tmp_path / "c.jsonl", [{"text": "甲乙", "triplets": triplets}])
    assert (
        "outside the schema, kept: 1"
        in cmrel("convert", source, tmp_path / "c.spacy", "--schema", schema).err
    )
    (record,) = read_corpus(tmp_path / "c.spacy")
    assert [(t.subject.label, t.object.label) for t in record.triplets] == [("病", "症"), ("", "")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode()[:-6], ", line 10: not valid JSON"),
        (CLEAN.encode()[:-21], ", line 10: not text in UTF-8"),
        (CLEAN.encode("gb18030")[:-20], ", line 10: not text in GB18030"),
        (json.dumps(ROWS).encode()[:-1], ", line 1: the JSON array never closes"),
        (b'[\n{"text": "a"},\n{"text": "b", "spo_list": [{}]}]', ", line 3: 'subject' is missing"),
        (b'{"text": "a", "triplets": "none"}', ", line 1: 'triplets' must be a list"),
        (b'{"text": "a"}\n7', ", line 2: expected an object"),
        (b"\x89PNG\r\n\x1a\n\xff\xff\xff", ", line 1: not"),
        ("只是一段话。".encode(), ", line 1: not valid JSON"),
        (b"\x78\x9c\x00", ": not a DocBin"),
        (b"\n", ": the corpus is empty"),
    ],
    ids=range(11),
)
def test_invalid_file_is_reported_and_no_output_is_written(cmrel, tmp_path, content, cause):
    source = tmp_path / "bad.json"
    source.write_bytes(content)
    for output in ("out.spacy", "out.jsonl"):
        assert f"{source}{cause}" in cmrel("convert", source, tmp_path / output, fails=True).err
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(("ending", "ending_length"), [("\n", 1), ("\r\n", 1), ("\r\n", 2)])
def test_brat_joins_fragments_and_reports_dangling_relations(tmp_path, ending, ending_length):
    start = 3 + ending_length
    lines = [
        f"T1\tDisease 2 3;{start} {start + 2}\t糖 尿病",
        f"T2\tDrug {start + 3} {start + 6}\t胰岛素",
        "A1\tNegated T1",
        "#1\tAnnotatorNotes T1\t备注",
        "N1\tReference T1 Wiki:1\t糖尿病",
        "R1\tTreats Arg1:T2 Arg2:T1\t",
        "R2\tTreats Arg1:T2 Arg2:T9",
    ]
    (tmp_path / "a.txt").write_bytes(f"治疗糖{ending}尿病用胰岛素。".encode())
    (tmp_path / "a.ann").write_bytes(ending.join(lines).encode())
    diagnostics = Diagnostics()
    (record,) = read_corpus(tmp_path, diagnostics=diagnostics)
    (triplet,) = record.get_resolved_triplets()
    assert (triplet.subject.text, triplet.predicate, "".join(triplet.object.text.split())) == (
        "胰岛素",
        "Treats",
        "糖尿病",
    )
    assert list(diagnostics.format_lines()) == [
        "Relations to a missing entity, not used: 1",
        f"  {tmp_path / 'a.ann'}, line 7: T9",
    ]


def test_inline_markup_relates_what_the_schema_allows_inside_a_tag(tmp_path):
    line = (
        "< Relation AM ><Acupoint>合谷</Acupoint>、<acupoint>太冲</ACUPOINT>"
        "行< Method > 电针 < /Method >"
        "< /Relation AM >治<Disease>头痛</Disease>(P<0.05)"
    )
    (tmp_path / "a.txt").write_text(f"没有实体。\n\n{line}\n", "utf-8")
    assert read_triplet_keys(tmp_path / "a.txt") == {
        "没有实体。": [],
        "合谷、太冲行 电针 治头痛(P<0.05)": [("合谷", "AM", "电针"), ("太冲", "AM", "电针")],
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<Method>针", "never closed"),
        ("针</Method>", "closes nothing"),
        ("<Metod>针</Metod>", "not in the schema"),
    ],
)
def test_bad_inline_markup_is_named(cmrel, tmp_path, line, cause):
    (tmp_path / "a.txt").write_text(f"<Drug>当归</Drug>\n{line}", "utf-8")
    error = cmrel("convert", tmp_path / "a.txt", tmp_path / "out.spacy", fails=True).err
    assert "line 2" in error and cause in error


FILLER = st.text("针灸 😀。<0", max_size=4)
TERM = st.text("针灸😀a", min_size=1, max_size=3)


@given(FILLER, TERM, FILLER, TERM, FILLER)
def test_inline_offsets_follow_the_text_without_its_tags(a, drug, b, method, c):
    line = f"{a}<Relation DRM><Drug>{drug}</Drug>{b}<Method>{method}</Method></Relation DRM>{c}"
    record = inline.parse_line(line, "", ACUPUNCTURE, Diagnostics())
    assert record.text == a + drug + b + method + c
    (triplet,) = record.get_resolved_triplets()
    assert (triplet.subject.span[0], triplet.object.span[0]) == (len(a), len(a + drug + b))
    assert triplet.text_key == (drug, "DRM", method)
